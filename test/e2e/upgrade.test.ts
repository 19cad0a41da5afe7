// One home is set up and used by the released 0.1.0, and then upgraded under an open session. The tests run in order.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { join } from "node:path";
import { version } from "../../package.json";
import { packageText } from "../features/handoff/helpers.ts";
import { bash, play, trustedRepo, write } from "../features/overnight/helpers.ts";
import { compiledKit } from "../support/build.ts";
import { askOnce, ClaudeTerminal, openClaude } from "../support/claude.ts";
import { logInToCodex, setUpCodex, signInAs } from "../support/codex.ts";
import { Keyring } from "../support/keyring.ts";
import { logIn, trustFolder } from "../support/logins.ts";
import { releasedKit } from "../support/release.ts";
import { Sandbox } from "../support/sandbox.ts";
import { limitMidTask, Task } from "../support/task.ts";

const box = new Sandbox({ kit: false, env: { OVERKIT_SCHEDULER: "cron" } });
afterAll(() => box[Symbol.asyncDispose]());

const { service } = box;
const openAi = setUpCodex(box);
const work = service.addAccount("work", { usage: { fiveHour: 11, week: 12 } });
const personal = service.addAccount("personal", { usage: { fiveHour: 5, week: 6 } });
const studio = service.addAccount("studio", { usage: { fiveHour: 15, week: 56 } });
const acme = service.addAccount("acme", { plan: "team", usage: { fiveHour: 31, week: 32 } });

const shell = (line: string, stdin?: string) => box.succeed(["sh", "-ec", line], { stdin });
const json = async (line: string) => JSON.parse(await shell(`${line} --json`));
const queue = async (line: string) => (await json(`overnight ${line}`)).job;

const USER_FILES = {
  ".bashrc": "alias ll='ls -l'\n",
  ".claude/CLAUDE.md": "# My rules\n\nBe brief.\n",
  ".claude/settings.json": '{\n    "statusLine": { "type": "command", "command": "echo mine" }\n}\n',
  ".codex/AGENTS.md": "Write tests first.\n",
  ".codex/config.toml": box.read(".codex/config.toml"),
  ".codex/hooks.json": '{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"true"}]}]}}\n',
  [box.tools.crontab]: "0 9 * * * backup\n",
};

/** Between them, these show every kind of stored data. */
const LISTINGS = [
  "cswap list --cached",
  "cswap history",
  "cswap map",
  "cswap project list --cached",
  "codex-swap list --cached",
  "ccherd agents --all",
  "overnight list --all",
  "cd ~/hobby; swap-guard handoff history",
  "swap-guard artifacts villa",
  "swap-guard token list",
  "swap-guard spend --all",
];

const listings = async () =>
  Object.fromEntries(await Promise.all(LISTINGS.map(async (line) => [line, await json(line)])));

const settingValues = async () =>
  Object.fromEntries((await json("overkit config list")).settings.map(({ key, value }) => [key, value]));

/** Without an age, and without what the changelog says has changed: the plans' names and spend's rows of projects. */
const stableParts = (listing: unknown) =>
  JSON.parse(JSON.stringify(listing), (key, value) => {
    if (key === "usageAgeSeconds" || key === "byProject") return undefined;
    return value === "Max 5x" ? "Max" : value;
  });

let settingsBefore: object;
let claude: ClaudeTerminal;
let pinned: ClaudeTerminal;
let slowTask: Task;
const upgraded = Promise.withResolvers<void>();
let registeredHooks: string;
let before: Record<string, object>;
const jobs: Record<string, { id: string }> = {};

beforeAll(async () => {
  for (const [path, text] of Object.entries(USER_FILES)) box.write(path, text);
  logInToCodex(box, openAi, "ann");
  logIn(box, work);
  if (process.platform === "linux") await new Keyring(box).start();
  await box.succeed([join(releasedKit(), "overkit"), "install", "--statusline"]);
  expect(await shell("overkit --version")).toContain("0.1.0");

  for (const account of [acme, personal, studio]) {
    service.browserAccount = account;
    await shell(`cswap add --login --alias ${account.name}`);
  }
  expect(await box.terminal(["swap-guard", "token", "add", "studio"]).exitCode()).toBe(0);
  box.write("employer/README.md", "");
  box.write("hobby/README.md", "");
  trustFolder(box, "employer");
  await shell(`cswap alias 1 work; cswap list; cswap switch personal; cswap switch work
    cswap map acme ~/employer; cswap map auto ~/hobby; cswap project use bb:123 personal
    overkit config set autoswitch.threshold 85; ccherd config five-hour-limit 80; codex-swap add side`);
  await box.succeed(["codex-swap", "login", "side", "--", ...signInAs(openAi, "bob")]);
  await shell("codex-swap side; codex-swap list");

  const page = box.write("site/index.html", "<h1>Villa</h1>");
  const tool_response = { url: "https://claude.ai/artifact/Ab3", path: page, title: "Villa plan" };
  const publish = { hook_event_name: "PostToolUse", session_id: "one", cwd: box.project, tool_response };
  await shell("ctx-watch hook artifact", JSON.stringify({ ...publish, tool_input: { file_path: page } }));
  await shell('ccherd spawn review "Review the parser"; ccherd result review --wait');

  await trustedRepo(box);
  await shell("overnight install");
  // The window is half a day away, so that no batch starts by itself.
  const hour = (new Date().getUTCHours() + 10) % 24;
  const nightConfig = box
    .read(".overnight/config.toml")
    .replace('"01:00"', `"${hour}:00"`)
    .replace('"07:00"', `"${(hour + 6) % 24}:00"`)
    .replace("stop_utilization = 60", "stop_utilization = 70")
    .replace('"npm test"', '"sleep"');
  box.write(".overnight/config.toml", nightConfig);
  jobs.research = await queue('add "Compare the three ORMs"');
  await shell("overnight run --force");
  jobs.done = await queue('add "Fix the sum" --repo .');
  const inTree = (job: string, file: string) => box.path(".overnight/worktrees", jobs[job]?.id ?? "", file);
  play(box, write(inTree("done", "fix.js"), "fixed\n"), write(inTree("done", "out.log"), "ignored\n"), "Fixed.");
  await shell("overnight run --force");
  jobs.halfDone = await queue('add "Write the notes" --repo .');
  play(box, write(inTree("halfDone", "notes.txt"), "First half\n"), bash("sleep 600"));
  const runner = box.start(["overnight", "run", "--force"]);
  await runner.waitUntil(() => box.exists(inTree("halfDone", "notes.txt")), "the first edit");
  runner.kill("SIGINT");
  await runner.result();
  service.script = undefined;

  claude = new ClaudeTerminal(box, ["bash", "-ic", "claude --permission-mode manual"], { rows: 60, columns: 140 });
  await claude.waitUntilIdle();
  expect((await claude.ask("Good morning")).account).toBe("work");
  for (const goal of ["the parser", "the lexer"]) await shell("cd ~/hobby; swap-guard handoff save", packageText(goal));
  pinned = await openClaude(box, { command: ["cswap", "run", "personal", "--"] });
  await pinned.ask("A pinned conversation");
  registeredHooks = box.read(".claude/skills/overkit/hooks/hooks.json");
  slowTask = new Task(service, { midway: () => upgraded.promise });
  await box.succeed(["ccherd", "spawn", "slow", slowTask.prompt, "--account", "studio"]);
  await service.waitForRequest(({ kind, prompt }) => kind === "turn" && prompt.includes(slowTask.prompt));
  [before, settingsBefore] = await Promise.all([listings(), settingValues()]);
  // Claude Code deletes old conversations, after which only the ledger knows what they cost.
  await shell(`rm -r ~/.claude/projects/*${jobs.done?.id}`);
});

test("the upgrade shows all that 0.1.0 showed", async () => {
  await box.succeed([join(compiledKit(), "overkit"), "install"]);
  expect(await shell("overkit --version")).toContain(version);
  const after = await listings();
  for (const line of LISTINGS) expect(after[line], line).toMatchObject(stableParts(before[line]));
  const settings = await settingValues();
  expect(settings).toMatchObject({ ...settingsBefore, "swap.resumeAfterReset": true });
  const limits = ["stop", "weekly_max"].map((name) => settings[`overnight.limits.${name}_utilization`]);
  expect(limits).toEqual([70, 100]);
  expect((await json("overnight status")).plan).toMatchObject([{ account: expect.any(String) }]);
  expect(await shell("overnight trust --list")).toContain("project");
  expect(box.read(".claude/CLAUDE.md")).toContain("@~/.claude/ULTRACODE.md");
  expect(box.read(".claude/settings.json")).toContain("overkit/bin/statusline");
  expect(box.read(box.tools.crontab).match(/# overkit tick/g)).toHaveLength(1);
  const { stdout: report } = await box.run(["overkit", "doctor"]);
  expect(new Set(report.match(/(?<=^✗ )\w+/gm))).toEqual(new Set(["Sessions", "Codex"]));
  expect(await box.succeed([join(compiledKit(), "overkit"), "install"])).toContain("Nothing to change");
});

test("a subagent that 0.1.0 is running finishes", async () => {
  studio.setUsage({ week: 58 });
  upgraded.resolve();
  expect(await shell("ccherd result slow --wait")).toContain(slowTask.report);
});

test("a pinned session that 0.1.0 launched reopens on another account", async () => {
  await pinned.submit("/swap studio");
  await pinned.waitUntil(() => /studio/.test(pinned.screen().split("\n").slice(-8).join()) && pinned.isIdle);
  expect(await pinned.ask("Moved?")).toMatchObject({ account: "studio", text: expect.stringContaining("A pinned") });
  expect(await pinned.exit()).toBe(0);
});

test("the open session takes typed commands and outlives a limit, before and after it reloads", async () => {
  await claude.submit("/swap");
  await claude.waitForScreen("acme");
  const task = limitMidTask(service, work);
  await claude.submit(task.prompt);
  await claude.waitForScreen(task.report);
  expect(task.route()).toEqual(["work 200", "work 429", "personal 200", "personal 200"]);

  await claude.waitUntilIdle();
  await claude.submit("/reload-plugins");
  await claude.waitForScreen("Reloaded");
  const next = limitMidTask(service, personal);
  await claude.submit(next.prompt);
  await claude.waitForScreen(next.report);
  expect(next.route()).toEqual(["personal 200", "personal 429", "studio 200", "studio 200"]);
});

test("0.1.0's launcher starts the session that follows a handoff, and ends quietly", async () => {
  await claude.waitUntilIdle();
  await claude.submit("/handoff plain now");
  await claude.waitForScreen("Loaded the handoff");
  await claude.waitUntilIdle();
  expect(await claude.ask("Go on")).toMatchObject({
    account: "studio",
    text: expect.stringContaining("Finished task"),
  });
  expect(await claude.exit()).toBe(0);
  expect(claude.history()).not.toContain("newer overkit");
});

test("logins, tokens, mappings, packages and subagents still work", async () => {
  const launch = { command: ["swap-guard", "launch", "--"] };
  expect((await askOnce(box, "Hello", { ...launch, cwd: "employer" })).text).toBe("Reply from acme.");
  expect(await shell("swap-guard token run studio -- claude -p Hello")).toContain("Reply from studio.");
  await shell("codex-swap run -- exec Hello");
  expect(openAi.turns.at(-1)?.account).toBe("bob");
  expect(await shell("cd ~/hobby; swap-guard handoff status")).toContain("the lexer");
  expect(await shell("ccherd result review; ccherd log review")).toContain("Reply from");
  await shell('ccherd send review "And the lexer"; ccherd result review --wait');
  expect(service.requests("turn").at(-1)?.text).toMatch(/Review the parser.*And the lexer/s);
});

test("night jobs carry on from where 0.1.0 left them, and their branches merge", async () => {
  const { research, done, halfDone } = jobs;
  expect(await shell(`overnight results ${research?.id}`)).toContain("Reply from");
  await queue(`followup ${research?.id} "And the fourth?"`);
  service.script = ({ text }) =>
    text.includes("Write the notes") && !text.includes("Copied.")
      ? { tools: [bash("cat notes.txt > more.txt && echo Copied.")] }
      : "Finished.";
  expect(await shell("overnight run --force")).toContain("2 done, 0 failed");
  expect(service.requests(({ prompt }) => prompt?.includes("And the fourth?"))[0]?.text).toContain("three ORMs");
  service.script = undefined;
  await shell("git config user.name Ada; git config user.email ada@example.com");
  for (const job of [done, halfDone]) await shell(`overnight merge ${job?.id}`);
  expect(["fix.js", "notes.txt", "more.txt"].map((file) => box.read(`project/${file}`))).toEqual([
    "fixed\n",
    "First half\n",
    "First half\n",
  ]);
  expect((await shell("git worktree list")).trim().split("\n")).toHaveLength(1);
});

test("no hook that 0.1.0 registered fails, and uninstall restores the user's files", async () => {
  for (const [hook_event_name, groups] of Object.entries<{ hooks: { command: string; args?: string[] }[] }[]>(
    JSON.parse(registeredHooks).hooks,
  )) {
    const stdin = JSON.stringify({ hook_event_name, session_id: "one", cwd: box.project });
    const env = { CLAUDE_PLUGIN_ROOT: box.path(".claude/skills/overkit") };
    for (const { command, args } of groups.flatMap(({ hooks }) => hooks)) {
      await box.succeed(args ? [command, ...args] : ["sh", "-c", command], { stdin, env });
    }
  }
  const failures = ".local/share/overkit/failures.jsonl";
  expect(box.exists(failures) && box.read(failures)).toBe(false);
  await shell("overkit uninstall");
  expect(Object.fromEntries(Object.keys(USER_FILES).map((path) => [path, box.read(path)]))).toEqual(USER_FILES);
  expect(
    [".claude/skills", ".claude/ULTRACODE.md", ".local/lib", ".agents"].filter((path) => box.exists(path)),
  ).toEqual([]);
  expect((await askOnce(box, "Still there?")).text).toBe("Reply from studio.");
});
