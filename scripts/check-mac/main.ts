import { oneLine, truncate } from "../../lib/core/text.ts";
import { version } from "../../package.json";
import { removeSandboxes, type Sandbox } from "../../test/support/sandbox.ts";
import { CHECKS, type Check } from "./checks.ts";
import { IS_MAC, openMachine } from "./machine.ts";

async function outcomeOf(check: Check, box: Sandbox): Promise<[result: string, seen: string]> {
  if (check.needsMac && !IS_MAC) return ["not run", "needs a Mac"];
  try {
    return ["ok", await check.run(box)];
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
    return ["FAILED", truncate(oneLine((error as Error).message), 200).replaceAll("|", "/")];
  }
}

// The agent and the keychain must not outlast an interrupted run.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(signal, () => removeSandboxes().finally(() => process.exit(130)));
}

try {
  const box = await openMachine(Number(process.env.OVERKIT_KEYCHAIN_CACHE_MS ?? 30_000));
  const system = IS_MAC ? `macOS ${await box.succeed(["/usr/bin/sw_vers", "-productVersion"])}` : "a simulated Mac";
  const client = (await box.succeed(["claude", "--version"])).split(" ")[0];
  const rows: string[][] = [];
  for (const check of CHECKS) {
    console.error(`${check.name}…`);
    rows.push([check.name, ...(await outcomeOf(check, box))]);
  }
  console.log(`overkit ${version} and Claude Code ${client}, on ${system.trim()} (${process.arch})\n`);
  for (const row of [["Check", "Result", "Seen"], ["---", "---", "---"], ...rows])
    console.log(`| ${row.join(" | ")} |`);
} finally {
  await removeSandboxes();
}
