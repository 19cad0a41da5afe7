// What the tests of subagents share.
import type { Sandbox } from "../../support/sandbox.ts";

export const bash = (command: string) => ({ tools: [{ name: "Bash", input: { command } }] });

export const isSubagent = ({ text }: { text: string }) => text.includes("You are a background subagent");

export async function resultOf(box: Sandbox, name: string) {
  return JSON.parse((await box.run(["ccherd", "result", name, "--wait", "--json"])).stdout);
}

export async function agentsOf(box: Sandbox) {
  return JSON.parse(await box.succeed(["ccherd", "agents", "--json"])).agents;
}
