// In a pipe overkit adds no colour of its own, so any control character but a line end or a tab is someone else's.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { addCurrentLogin } from "../../lib/accounts/logins/add.ts";
import { HOOKS } from "../../lib/app/install/hooks.ts";
import { logFailure } from "../../lib/core/failures.ts";
import { saveSetting } from "../../lib/core/save-setting.ts";
import { MODEL } from "../../lib/features/swap/auto/settings.ts";
import { contextIn } from "../support/context.ts";
import { logIn } from "../support/logins.ts";
import type { Sandbox } from "../support/sandbox.ts";
import { addCodex, addWork, dashboardSandbox } from "../views/dashboard/sandbox.ts";

const TEXT = "mark\x1b]0;t\x07\x1b[31m\r\x08\x7f\x9b2J\u202ez";
const CONTROL = /[^\P{Cc}\n\t]|\u202e/u;
const FOLDER = `work/${TEXT}`;

/** Each shows some of the planted text, and takes --json. */
const LISTINGS = [
  "cswap list",
  "cswap status",
  "cswap history",
  "cswap map",
  "cswap config list",
  "cswap auto --once --dry-run",
  "swap-guard handoff status",
  "swap-guard handoff history",
  "swap-guard artifacts",
  "swap-guard spend --by project",
  "swap-guard spend --by model",
  "swap-guard spend --by session",
  "swap-guard spend --limits",
  "swap-guard spend --plans",
  "swap-guard whoami",
  "ctx-watch status",
  "codex-swap list",
  "codex-swap which",
  "ccherd accounts",
  "ccherd usage",
  "ccherd sessions",
  "ccherd agents --all",
  "ccherd doctor",
  "overnight list",
  "overnight status",
  "fleet list",
  "overkit doctor",
  "overkit config list",
  "overkit config get autoswitch.model",
];

const OTHERS = [
  "cswap menubar",
  "cswap project list",
  "swap-guard sessions",
  "swap-guard preflight 2",
  "ccherd result reviewer",
  "cswap switch 1",
  "cswap switch 2",
  "cswap disable 2",
  "cswap enable 2",
  "cswap unblock 2",
  "cswap alias 2 two",
  "cswap alias 2 --unset",
  "cswap alias",
  "cswap move 2 2",
  "cswap remove 2",
  "cswap unmap",
  "cswap map 2",
  "codex-swap use mark",
  "codex-swap remove mark",
  "overnight remove abc123",
  "overnight untrust",
  "swap-guard handoff cancel",
  "swap-guard handoff restore",
  ...["", "1", "2", "auto", "spend", "artifacts", "guard", "fleet", "handoff status"].map(
    (word) => `swap-guard swap ${word}`,
  ),
];

/** Each is given the text as its last argument. */
const GIVEN_TEXT = [
  "cswap",
  "cswap list",
  "cswap switch",
  "cswap alias 1",
  "cswap add-token --email",
  "cswap import",
  "cswap export",
  "cswap unmap",
  "cswap project use bb:x 1 --name",
  "swap-guard swap",
  "swap-guard artifacts find",
  "swap-guard spend --since",
  "swap-guard spend --account",
  "swap-guard spend --project",
  "swap-guard spend --session",
  "swap-guard codex-review x --schema",
  "codex-swap add",
  "ccherd kill",
  "overnight add",
  "overnight retry",
  "overnight untrust",
  "fleet add",
  "overkit config set autoswitch.model",
  "overkit update --source",
  "statusline",
];

const TYPED = [
  ...["", TEXT, "spend", "artifacts", `artifacts ${TEXT}`, "fleet", `remote ${TEXT} go`].map((text) => ["swap", text]),
  ...["status", "history", "restore \x9b2J", "\x9b2J plain"].map((text) => ["handoff", text]),
  ...["", "--repo=\x9b2J go", "--after=\x9b2J go", "--model=\x9b2J go"].map((text) => ["queue", text]),
];

let box: Sandbox;

beforeAll(async () => {
  box = await dashboardSandbox(1);
  logIn(box, box.service.addAccount("odd", { email: `${TEXT}@example.com`, plan: "team", organization: TEXT }));
  await addCurrentLogin(contextIn(box));
  const cwd = box.path(FOLDER);
  addWork(box, TEXT);
  box.mergeJson(`.claude/sessions/${process.pid}.json`, { cwd, status: "waiting", waitingFor: TEXT });
  box.tools.standIn("ssh", `printf '%s' '${TEXT}' >&2; exit 1`);
  addCodex(box, "primary");
  addCodex(box, TEXT);
  box.write(".codex-accounts/.active", TEXT);
  box.write(`${FOLDER}/.keep`, "");
  const run = (argv: string[], stdin?: string) => box.succeed(argv, { cwd, stdin });
  await run(["git", "init"]);
  await run(["git", "checkout", "-b", "mark\x9b2J\u202ez"]);
  await run(["git", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-m", "Start"]);
  const message = { id: "m", model: TEXT, usage: { input_tokens: 9, output_tokens: 9 } };
  const reply = { type: "assistant", timestamp: new Date().toISOString(), sessionId: TEXT, cwd, message };
  const published = await Bun.file(`${import.meta.dir}/../fixtures/transcripts/artifact.jsonl`).text();
  const retitled = published.replace(/"title":"/g, `$&${JSON.stringify(TEXT).slice(1, -1)}`);
  box.write(".claude/projects/p/s1.jsonl", `${retitled}${JSON.stringify(reply)}\n`);
  await run(["swap-guard", "artifacts", "index"]);
  await run(["cswap", "map", "2"]);
  await saveSetting(contextIn(box), MODEL, TEXT);
  await run(["swap-guard", "handoff", "save"], `## Goal\n${TEXT}\n## Next steps\n${TEXT}`);
  await logFailure(contextIn(box), "hook stop", new Error(TEXT));
});

afterAll(() => box[Symbol.asyncDispose]());

const words = (line: string) => line.trim().split(" ");

async function outputOf(argv: string[], stdin?: object) {
  const { stdout, stderr } = await box.run(argv, { cwd: FOLDER, stdin: JSON.stringify(stdin), env: { NO_COLOR: "1" } });
  return stdout + stderr;
}

test("control characters in users' text never reach a listing", async () => {
  for (const argv of LISTINGS.flatMap((line) => [words(line), [...words(line), "--json"]])) {
    const output = await outputOf(argv);
    expect(output, argv.join(" ")).toContain("mark");
    expect(output, argv.join(" ")).not.toMatch(CONTROL);
  }
  const { sessions } = JSON.parse(await outputOf(words("ccherd sessions --json")));
  expect(sessions[0].name).toBe(TEXT);
});

test("control characters never reach the statusline or a slash command's answer", async () => {
  const session = { session_id: "s1", cwd: box.path(FOLDER), session_name: TEXT };
  const workspace = { current_dir: session.cwd };
  const drawn = await outputOf(["statusline"], { ...session, workspace, model: { display_name: TEXT } });
  expect(drawn).toContain("mark2Jz");
  expect(drawn).not.toMatch(CONTROL);
  for (const [name, command_args] of TYPED) {
    const typed = { ...session, hook_event_name: "UserPromptExpansion", command_name: `overkit:${name}`, command_args };
    const { reason } = JSON.parse(await outputOf(words("swap-guard hook typed"), typed));
    expect(reason, `/${name} ${command_args}`).not.toMatch(CONTROL);
  }
  const start = { ...session, session_id: "s9", hook_event_name: "SessionStart", source: "startup" };
  const { name } = HOOKS.find(({ executable, event }) => executable === "ctx-watch" && event === "SessionStart") ?? {};
  const { systemMessage, hookSpecificOutput } = JSON.parse(await outputOf(words(`ctx-watch hook ${name}`), start));
  expect(systemMessage).toContain("mark");
  expect(`${systemMessage}${hookSpecificOutput.sessionTitle}`).not.toMatch(CONTROL);
});

test("control characters never reach a receipt or an error", async () => {
  const given = GIVEN_TEXT.flatMap((line) => [TEXT, `${TEXT} --json`].map((text) => words(`${line} ${text}`)));
  for (const argv of [...OTHERS.map(words), ...given])
    expect(await outputOf(argv), argv.join(" ")).not.toMatch(CONTROL);
});
