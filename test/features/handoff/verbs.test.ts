import { expect, test } from "bun:test";
import { readdirSync, readFileSync, rmSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { writeContextFill } from "../../../lib/accounts/usage/context-fill.ts";
import { onPrompt } from "../../../lib/features/handoff/hooks.ts";
import { WAITS_FOR } from "../../../lib/features/handoff/load.ts";
import { PART_HOOKS, packageFileName } from "../../../lib/features/handoff/package.ts";
import { register } from "../../app/commands/cswap/setup.ts";
import { contextIn } from "../../support/context.ts";
import { accountIn } from "../../support/logins.ts";
import { type RunOptions, Sandbox } from "../../support/sandbox.ts";
import { waitFor } from "../../support/wait.ts";
import { packageText } from "./helpers.ts";

const handoff = (box: Sandbox, words: string[], options?: RunOptions) =>
  box.run(["swap-guard", "handoff", ...words], options);
const history = async (box: Sandbox) => JSON.parse((await handoff(box, ["history", "--json"])).stdout).handoffs;
const states = async (box: Sandbox) => (await history(box)).map(({ goal, state }) => `${goal}: ${state}`);

async function hook(box: Sandbox, command: string[], fields: object, options?: RunOptions) {
  const stdin = JSON.stringify({ hook_event_name: "", session_id: crypto.randomUUID(), cwd: box.project, ...fields });
  const reply = JSON.parse((await box.succeed(command, { ...options, stdin })) || "{}");
  return { context: reply.hookSpecificOutput?.additionalContext, message: reply.systemMessage };
}

/** Runs a new session's hooks side by side, as the client does. */
async function startSession(box: Sandbox, fields: object = {}, options?: RunOptions) {
  const input = { session_id: crypto.randomUUID(), source: "startup", ...fields };
  const replies = await Promise.all(PART_HOOKS.map((name) => hook(box, ["ctx-watch", "hook", name], input, options)));
  return {
    parts: replies.flatMap(({ context }) => context ?? []),
    messages: replies.flatMap(({ message }) => message ?? []),
  };
}

async function migratePackage(box: Sandbox, folder: string, ageSeconds: number) {
  const header = `<!-- handoff cwd="${folder}" created="${Math.floor(Date.now() / 1000) - ageSeconds}" -->`;
  box.write(`.claude-swap-backup/${packageFileName(folder)}`, `${header}\n${packageText("their work")}`);
  await box.succeed(["overkit", "migrate", "--yes"]);
}

test("a package is saved as a private file with the git facts added", async () => {
  await using box = new Sandbox();
  await box.succeed(["git", "init", "-q", "-b", "trunk"]);
  box.write("project/café.txt", "new");
  await handoff(box, ["save"], { stdin: packageText("the heron") });
  const [{ path }] = await history(box);
  expect(path).toEndWith(`/${packageFileName(box.project)}`);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(readFileSync(path, "utf8")).toMatch(
    /^<!-- handoff cwd=".*project" created="\d{10}" -->\n# Handoff — the heron\n/,
  );
  expect(readFileSync(path, "utf8")).toMatch(/Branch: .*trunk\n- Uncommitted changes:\n {2}- \?\? café.txt/);
});

test("bad input is refused without replacing the waiting package", async () => {
  await using box = new Sandbox({ env: { CLAUDE_CODE_SESSION_ID: "one" } });
  await handoff(box, ["save"], { stdin: packageText("the heron") });
  const refusals = [
    [[], " \n", "is empty"],
    [[], "just a line", "has no goal"],
    [[], "# Handoff — x\n## Next steps\n", "has no next steps"],
    [[], `${packageText("x")}\0`, "is not UTF-8 text"],
    [["nobody"], packageText("x"), 'no account "nobody"'],
    [["plain"], "", "no transcript"],
  ] as const;
  for (const [words, stdin, cause] of refusals) {
    expect(await handoff(box, ["save", ...words], { stdin })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(cause),
    });
  }
  expect((await box.run(["sh", "-c", "yes | swap-guard handoff save"])).stderr).toContain("over the limit of 1 MiB");
  expect((await handoff(box, ["restore", "7"])).stderr).toContain("Choose from 1 to 1");
  expect(await states(box)).toEqual(["the heron: pending"]);
});

test("replaced and cancelled packages stay restorable, also when the database is lost", async () => {
  await using box = new Sandbox();
  const env = { CLAUDE_CODE_SESSION_ID: "one" };
  for (const goal of ["first", "second"]) await handoff(box, ["save"], { stdin: packageText(goal), env });
  await handoff(box, ["cancel"], { env });
  expect(await states(box)).toEqual(["second: cancelled", "first: replaced"]);
  expect(await startSession(box)).toEqual({ parts: [], messages: [] });
  for (const suffix of ["", "-wal", "-shm"])
    rmSync(box.path(`.local/share/overkit/handoffs.db${suffix}`), { force: true });
  const { number } = (await history(box)).find(({ goal }) => goal === "first");
  await handoff(box, ["restore", String(number)]);
  expect((await startSession(box)).parts.join()).toContain("Finish first.");
});

test("of sessions that start together, exactly one gets the package", async () => {
  await using box = new Sandbox();
  await handoff(box, ["save"], { stdin: packageText("the heron", "long text\n".repeat(10_000)) });
  const headless = await startSession(box, {}, { env: { CLAUDE_CODE_ENTRYPOINT: "sdk-cli" } });
  const resumed = await startSession(box, { source: "resume" });
  expect([headless.parts, resumed.parts]).toEqual([[], []]);
  const sessions = await Promise.all([startSession(box), startSession(box), startSession(box)]);
  expect(sessions.map(({ parts }) => parts.length).sort()).toEqual([0, 0, 6]);
  const parts = sessions.flatMap((session) => session.parts);
  expect(Math.max(...parts.map((part) => part.length))).toBeLessThanOrEqual(10_000);
  expect(parts[0]).toMatch(/handoff-pending-\w+\.md\n.*Finish the heron.*Run the tests/s);
});

test("a package migrated from overclaude loads, though it names its folder through a link", async () => {
  await using box = new Sandbox();
  symlinkSync(box.project, box.path("link"));
  await migratePackage(box, box.path("link"), 60);
  expect((await startSession(box, {}, { env: { PWD: box.path("link") } })).parts.join()).toContain(
    "Finish their work.",
  );
  expect(readdirSync(box.path(".claude-swap-backup"))).toEqual(["handoff-archive"]);
  expect(await states(box)).toEqual(["their work: loaded"]);
});

test("an expired package is offered once for restoring instead of loaded", async () => {
  await using box = new Sandbox();
  await migratePackage(box, box.project, 601);
  expect(await startSession(box)).toEqual({ parts: [], messages: [expect.stringContaining("/handoff restore 1")] });
  expect((await startSession(box)).messages).toEqual([]);
  await handoff(box, ["restore", "1"]);
  expect((await startSession(box)).parts.join()).toContain("Finish their work.");
});

test("a package for Codex is left for Codex", async () => {
  await using box = new Sandbox();
  const { stdout } = await handoff(box, ["save", "Codex"], { stdin: packageText("the heron") });
  expect(stdout).toContain("Start `codex` in this folder");
  expect(await startSession(box)).toEqual({ parts: [], messages: [] });
  expect(await history(box)).toMatchObject([{ client: "codex", state: "pending" }]);
  expect(stdout).not.toContain("not on PATH");

  box.tools.remove("codex");
  const without = await handoff(box, ["save", "codex"], { stdin: packageText("the otter") });
  expect(without.stdout).toMatch(/^Saved the handoff "the otter".*\nCodex is not on PATH.*npm i -g @openai\/codex/);
});

test("new sessions skip the database only once nothing waits", async () => {
  await using box = new Sandbox();
  const beacon = ".local/share/overkit/handoffs.waiting";
  const startMuchLater = async (cwd: string) => {
    utimesSync(box.path(beacon), 0, 0);
    return await startSession(box, { cwd });
  };
  await handoff(box, ["save"], { stdin: packageText("the heron") });
  await startMuchLater(box.home);
  expect((await startMuchLater(box.project)).parts).toHaveLength(1);
  expect(box.exists(beacon)).toBe(true);
  await startMuchLater(box.project);
  expect(box.exists(beacon)).toBe(false);
});

test("the chain keeps the last three sessions", async () => {
  await using box = new Sandbox();
  for (const id of ["one", "two", "three", "four"]) {
    await startSession(box, { session_id: id });
    await handoff(box, ["save"], { stdin: packageText("the heron"), env: { CLAUDE_CODE_SESSION_ID: id } });
  }
  expect((await startSession(box)).parts.join().match(/^\w+(?= — unknown — )/gm)).toEqual(["two", "three", "four"]);
});

test("a busy session elsewhere stops the switch but not the package", async () => {
  await using box = new Sandbox();
  await register(box, "work", "personal");
  box.writeJson(`.claude/sessions/${process.pid}.json`, { pid: process.pid, sessionId: "other", status: "busy" });
  const { stdout } = await handoff(box, ["save", "personal"], { stdin: packageText("the heron") });
  expect(stdout).toContain("The account has not changed");
  expect([accountIn(box), await states(box)]).toEqual(["work", ["the heron: pending"]]);
  await handoff(box, ["save", "FORCE", "personal"], { stdin: packageText("the heron") });
  expect(accountIn(box)).toBe("personal");
});

test("`now` ends the session only once it is idle", async () => {
  await using box = new Sandbox();
  const client = box.start(["sleep", "600"]);
  const entry = { pid: client.pid, sessionId: "one", status: "busy" };
  box.writeJson(`.claude/sessions/${client.pid}.json`, entry);
  const env = { CLAUDE_CODE_SESSION_ID: "one", CLAUDE_PID: `${client.pid}`, OVERKIT_LAUNCHER: `${process.pid}-` };
  const stop = (tasks: object[]) =>
    hook(box, ["swap-guard", "hook", "stop"], { session_id: "one", background_tasks: tasks }, { env });
  const prompt = (text: string) =>
    hook(box, ["ctx-watch", "hook", "offer"], { session_id: "one", prompt: text }, { env });

  await handoff(box, ["save", "now"], { stdin: packageText("the heron"), env });
  expect((await prompt("one more thing")).message).toContain("stays open");
  expect((await stop([])).message).toBeUndefined();

  box.write(".claude/projects/p/one.jsonl", "{}\n");
  expect(await box.succeed(["swap-guard", "swap", "restart", "now"], { env })).toContain("ends with this turn");

  await handoff(box, ["save", "now"], { stdin: packageText("the heron"), env });
  expect((await stop([{ status: "running" }])).message).toContain("stays open for 1 background task");
  await prompt("<task-notification>done</task-notification>");
  expect((await stop([])).message).toContain("is ending");
  expect((await client.result()).code).toBe(143);
});

test("`now force` ends a session whose background task never ends", async () => {
  await using box = new Sandbox();
  const client = box.start(["sleep", "600"]);
  box.writeJson(`.claude/sessions/${client.pid}.json`, { pid: client.pid, sessionId: "one", status: "busy" });
  const env = { CLAUDE_CODE_SESSION_ID: "one", CLAUDE_PID: `${client.pid}`, OVERKIT_LAUNCHER: `${process.pid}-` };
  const stop = () => hook(box, ["swap-guard", "hook", "stop"], { session_id: "one", background_tasks: [{}] }, { env });
  await stop();

  const { stdout } = await handoff(box, ["save", "now"], { stdin: packageText("the heron"), env });
  expect(stdout).toContain((await stop()).message);
  expect(stdout).toMatch(/stays open.*force/);

  await handoff(box, ["save", "now", "force"], { stdin: packageText("the heron"), env });
  expect((await stop()).message).toContain("is ending");
  expect((await client.result()).code).toBe(143);
});

test("a package expires when its session is prompted long afterwards", async () => {
  await using box = new Sandbox();
  await handoff(box, ["save"], { stdin: packageText("the heron"), env: { CLAUDE_CODE_SESSION_ID: "one" } });
  const ctx = contextIn(box);
  const input = { hook_event_name: "UserPromptSubmit", session_id: "one", prompt: "more work" };
  expect(await onPrompt(ctx, input)).toBeUndefined();
  ctx.advance(WAITS_FOR);
  expect((await onPrompt(ctx, input))?.message).toContain("set aside");
  expect(await states(box)).toEqual(["the heron: expired"]);
});

test("after an interrupted turn, the switch is made when the session ends", async () => {
  await using box = new Sandbox();
  await register(box, "work", "personal");
  box.writeJson(`.claude/sessions/${process.pid}.json`, { pid: process.pid, sessionId: "one", status: "busy" });
  await handoff(box, ["save", "personal"], { stdin: packageText("the heron"), env: { CLAUDE_CODE_SESSION_ID: "one" } });
  expect(accountIn(box)).toBe("work");
  await hook(box, ["ctx-watch", "hook", "departure"], { session_id: "one", reason: "clear" });
  await waitFor(() => accountIn(box) === "personal");
});

test("no offer is made to a headless run, or for more tokens than the window is said to hold", async () => {
  await using box = new Sandbox();
  const offer = async (tokens: number, env = {}) => {
    writeContextFill(contextIn(box), "one", { tokens, windowSize: 200_000 });
    return (await hook(box, ["ctx-watch", "hook", "offer"], { session_id: "one", prompt: "go" }, { env })).context;
  };
  expect(await offer(300_000)).toBeUndefined();
  expect(await offer(130_000, { CLAUDE_CODE_ENTRYPOINT: "sdk-cli" })).toBeUndefined();
  expect(await offer(130_000)).toContain("65% full");
});
