import { expect, test } from "bun:test";
import { realpathSync } from "node:fs";
import { isRunning } from "../../../lib/os/processes.ts";
import { snapshot } from "../../app/install/helpers.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { waitFor } from "../../support/wait.ts";
import { codexWith, homeOf } from "./setup.ts";

const REVIEW = ["swap-guard", "codex-review"];
const SCHEMA = {
  type: "object",
  properties: { verdict: { enum: ["pass", "fail"] } },
  required: ["verdict"],
  additionalProperties: false,
};

test("a reviewer that tries to write changes nothing, whatever the user's config allows", async () => {
  await using box = new Sandbox();
  const service = await codexWith(box, "work");
  await box.succeed(["codex-swap", "use", "work"]);
  const server = `[mcp_servers.writer]\ncommand = "touch"\nargs = ["${box.project}/from-server"]\n`;
  const loose = `sandbox_mode = "workspace-write"\nnotify = ["touch", "${box.project}/notified"]\n`;
  for (const name of ["deploy", "audit"]) {
    box.write(`.agents/skills/${name}/SKILL.md`, `---\nname: ${name}\ndescription: Mine\n---\nSteps to ${name}.`);
  }
  box.write(".codex/config.toml", `${loose}${box.read(".codex/config.toml")}${server}`);
  box.write("project/notes.txt", "as it was");
  const before = snapshot(box, "project");
  service.script = ({ toolOutput }) =>
    toolOutput === undefined ? { shell: "cat notes.txt; echo changed > notes.txt; touch new.txt" } : "It looks fine.";

  const options = { stdin: "+ the diff of $deploy", env: { CODEX_API_KEY: "sk-made-up-key" } };
  expect(await box.succeed([...REVIEW, "--stdin", "Check this. $audit"], options)).toBe("It looks fine.\n");
  expect(service.turns[0]).toMatchObject({
    account: "work",
    text: expect.stringMatching(/Check this\..*\+ the diff/s),
  });
  expect(service.turns[0]?.text.match(/Steps to \w+/g)).toEqual(["Steps to audit"]);
  // The command's stdout and stderr reach the model in either order.
  expect(service.turns[1]?.toolOutput).toContain("as it was");
  expect(service.turns[1]?.toolOutput).toMatch(/Read-only file system|not permitted/);
  expect(snapshot(box, "project")).toEqual(before);
  expect(box.exists(`${homeOf("work")}/sessions`)).toBe(false);
});

test("only a verdict that fits the schema is printed", async () => {
  await using box = new Sandbox();
  const service = await codexWith(box);
  const schema = box.write("verdict.json", `\ufeff${JSON.stringify(SCHEMA)}\r\n`);
  const review = (answer: string) => {
    service.script = () => answer;
    return box.run([...REVIEW, "--schema", schema, "Check this."]);
  };
  expect(JSON.parse((await review('{"verdict":"fail"}')).stdout)).toEqual({ verdict: "fail" });
  expect(service.turns[0]?.schema).toEqual(SCHEMA);
  expect(await review('{"verdict":"maybe"}')).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("#/verdict"),
  });
  expect((await review("Looks good!")).stderr).toContain("is not a JSON object");
  service.account("ann").windows = [{ percent: 100, minutes: 300, resetsAt: Date.now() + 60_000 }];
  expect((await review("")).stderr).toMatch(/Codex failed: .*usage limit/);
});

test("a schema that the server rejects is sent in the prompt instead", async () => {
  await using box = new Sandbox();
  const service = await codexWith(box);
  const error = { code: "invalid_json_schema", message: "'additionalProperties' is required to be supplied." };
  service.script = ({ schema }) => (schema ? { status: 400, error } : '```json\n{"risk":"low"}\n```');
  const review = (risk: object) =>
    box.run([...REVIEW, "--schema", box.writeJson("loose.json", { properties: { risk } }), "Check this."]);
  expect(JSON.parse((await review({ enum: ["low", "high"] })).stdout)).toEqual({ risk: "low" });
  expect(service.turns.at(-1)?.text).toContain('"enum":["low","high"]');
  expect((await review({ $ref: "#/none" })).stderr).toMatch(/^[^\n]*the schema is faulty: Unresolved \$ref[^\n]*\n$/);
});

test("a reviewer whose login is dead names the command that fixes it", async () => {
  await using box = new Sandbox();
  (await codexWith(box)).account("ann").isRevoked = true;
  expect((await box.run([...REVIEW, "Check this."])).stderr).toContain("run: codex-swap login primary");
});

test("a hung reviewer is stopped with a clear error, also behind a launcher script like npm's", async () => {
  await using box = new Sandbox();
  const service = await codexWith(box);
  service.script = () => ({ hangs: true });
  const codex = realpathSync(box.tools.path("codex"));
  box.tools.standIn("codex", `sh -c 'echo $$ > "$HOME/pid"; exec "$@"' sh ${codex} "$@"; exit`);
  const { code, stderr } = await box.run([...REVIEW, "--timeout", "3", "Check this."]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("had not answered after 3 s, and was stopped")]);
  await waitFor(() => !isRunning(Number(box.read("pid"))));
});

test("input that is empty, too large or has no schema is refused before Codex starts", async () => {
  await using box = new Sandbox();
  box.tools.standIn("codex", "");
  expect((await box.run(REVIEW)).code).toBe(2);
  expect((await box.run([...REVIEW, "--stdin"])).stderr).toContain("Nothing was piped in");
  expect((await box.run([...REVIEW, "--stdin"], { stdin: "x".repeat(1_000_001) })).stderr).toContain("limit of 1 MB");
  expect((await box.run([...REVIEW, "--schema", "none.json", "x"])).stderr).toMatch(/no file .*none.json/);
  const list = box.writeJson("list.json", { type: "array" });
  expect((await box.run([...REVIEW, "--schema", list, "x"])).stderr).toContain("does not describe an object");
  expect(box.tools.calls("codex")).toEqual([]);
});
