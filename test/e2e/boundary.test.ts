// Work in a mapped folder, on the real client, judged by what reaches the stand-in. "home" is live, and "work" is a team seat.
import { expect, test } from "bun:test";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { installedDeskWith } from "../features/swap/account-sandbox.ts";
import { ClaudeTerminal, Conversation, openClaude } from "../support/claude.ts";
import { logIn, trustFolder } from "../support/logins.ts";
import { limitMidTask, Task } from "../support/task.ts";
import { waitFor } from "../support/wait.ts";

const SECRET = "merger-plans";
const LAUNCHER = ["swap-guard", "launch", "--"];
const WIDE = { columns: 200, rows: 60 };
const TEAM = { plan: "team", organization: "acme" };
const MODES = [{ hooks: "on" }, { hooks: "off" }];

async function office({ hooks = "on", mac = false } = {}) {
  const desk = await installedDeskWith({ home: {}, work: TEAM, seat: TEAM }, { mac });
  if (hooks === "off") rmSync(desk.path(".claude/skills/overkit-commands"), { recursive: true });
  mkdirSync(desk.path("acme/api/src"), { recursive: true });
  for (const folder of ["acme", "acme/api", "project"]) trustFolder(desk, desk.path(folder));
  await desk.succeed(["cswap", "map", "work", "~/acme"]);
  return Object.assign(desk, {
    /** The accounts that have been sent the secret since the last call, in a request of any kind. */
    told: () => [
      ...new Set(
        desk.service.log
          .splice(0)
          .filter(({ body }) => JSON.stringify(body).includes(SECRET))
          .map(({ account }) => account),
      ),
    ],
    async conversation(folder = "acme/api", ...args) {
      const id = crypto.randomUUID();
      await desk.succeed([...LAUNCHER, "-p", SECRET, "--session-id", id, ...args], { cwd: desk.path(folder) });
      return id;
    },
  });
}

test.each(MODES)(
  "no way of starting a headless run reaches the other pool, with function hooks $hooks",
  async (mode) => {
    await using desk = await office(mode);
    const script = `
      g() { git -c user.name=t -c user.email=t@example.com -c protocol.file.allow=always "$@"; }
      for repo in acme/api library clone; do g init -q $repo; g -C $repo commit -q --allow-empty -m first; done
      g -C acme/api submodule -q add "$HOME/library" vendor; g -C acme/api commit -qm vendor
      for tree in tree gone; do g -C acme/api worktree add -q "$HOME/$tree"; done
      g -C tree submodule -q update --init; g clone -q acme/api copy
      g -C clone remote add origin git@github.com:Acme/site.git`;
    await desk.succeed(["sh", "-ec", script], { cwd: desk.path("") });
    await desk.succeed(["cswap", "map", "work", "--remote", "github.com/acme/*"]);
    symlinkSync(desk.path("acme/api/src"), desk.path("link"));
    desk.writeJson("settled/.claude/settings.local.json", { permissions: { additionalDirectories: ["../acme"] } });
    desk.write(".claude/skills/forked/SKILL.md", "---\ndescription: x\ncontext: fork\n---\nDo $ARGUMENTS");
    mkdirSync(desk.path("mixed"));
    const [id, fromGone] = await Promise.all([
      desk.conversation(),
      desk.conversation("gone"),
      desk.conversation("mixed", "--add-dir", "../acme"),
    ]);
    rmSync(desk.path("gone"), { recursive: true });
    expect(desk.told()).toEqual(["work"]);

    const ways = [
      ["the folder", "acme/api/src", [SECRET]],
      ["a link to it", "link", [SECRET]],
      ["a worktree", "tree", [SECRET]],
      ["a worktree's submodule", "tree/vendor", [SECRET]],
      ["a local clone", "copy", [SECRET]],
      ["a mapped remote", "clone", [SECRET]],
      ["--add-dir", "project", [SECRET, "--add-dir", "../library", "../link"]],
      ["additionalDirectories", "settled", [SECRET]],
      ["a skill", "acme/api", [`/forked ${SECRET}`]],
      ["--continue", "mixed", ["go on", "--continue"]],
      ["a fork of --continue", "mixed", ["go on", "--continue", "--fork-session"]],
      ["--resume", "project", ["go on", "--resume", id]],
      ["--fork-session", "project", ["go on", `--resume=${id}`, "--fork-session"]],
      ["a deleted worktree's conversation", "project", ["go on", "-r", fromGone]],
      ["/compact", "project", ["/compact", "--resume", id]],
    ];
    for (const [way, folder, args] of ways) {
      const options = { cwd: desk.path(folder) };
      const { code, stdout } = await desk.run(["claude", "-p", ...args], options);
      expect({ way, told: desk.told(), hasFailed: code !== 0, stdout }).toEqual({
        way,
        told: [],
        hasFailed: true,
        stdout: expect.stringContaining("cswap run work --"),
      });
      // The launcher chooses before any hook runs, so once is enough.
      if (mode.hooks === "off") continue;
      await desk.run([...LAUNCHER, "-p", ...args], options);
      expect({ way, told: desk.told() }).toEqual({ way, told: ["work"] });
    }
    expect(await desk.run(["claude", "-p", "a hobby"])).toMatchObject({ code: 0, stdout: "Reply from home.\n" });
    expect(await desk.succeed(["cswap", "map", "--audit"])).toContain("None was served outside");
  },
  120_000,
);

test.each(MODES)("another login, or mappings that cannot be read, hold too (function hooks $hooks)", async (mode) => {
  await using desk = await office(mode);
  const cwd = desk.path("acme/api");
  const { tokens } = desk.service;
  const home = { CLAUDE_CONFIG_DIR: (await desk.succeed(["cswap", "dir", "home"])).trim() };
  await desk.succeed(["cswap", "switch", "work"]);
  const others = [
    home,
    { ANTHROPIC_API_KEY: tokens.apiKey(desk.seats.home) },
    { CLAUDE_CODE_OAUTH_TOKEN: tokens.setupToken(desk.seats.home) },
  ];
  for (const env of others) {
    expect((await desk.run(["claude", "-p", SECRET], { cwd, env })).stdout).toContain("overkit held this");
    expect(desk.told()).toEqual([]);
    await desk.succeed([...LAUNCHER, "-p", SECRET], { cwd, env });
    expect(desk.told()).toEqual(["work"]);
  }
  const helper = desk.writeJson("managed/managed-settings.d/key.json", {
    apiKeyHelper: `echo ${others[1].ANTHROPIC_API_KEY}`,
  });
  const managed = [
    "bwrap",
    "--dev-bind",
    "/",
    "/",
    "--tmpfs",
    "/etc",
    "--bind",
    desk.path("managed"),
    "/etc/claude-code",
  ];
  for (const command of [
    ["claude", "--settings", helper],
    [...managed, "claude"],
  ]) {
    const { stdout } = await desk.run([...command, "-p", SECRET], { cwd });
    expect([stdout, desk.told()]).toEqual([expect.stringContaining("(API key)"), []]);
  }
  for (const command of [
    ["cswap", "run", "home", "--", "-p", SECRET],
    ["ccherd", "spawn", "one", SECRET, "--account", "home"],
    ["overnight", "add", SECRET, "--account", "home"],
  ])
    expect((await desk.run(command, { cwd })).stderr).toContain("home is outside its pool");
  desk.write(".local/share/overkit/projects.json", "{");
  const damaged = await desk.run(["claude", "-p", SECRET], { cwd });
  expect([damaged.code > 0, damaged.stdout, desk.told()]).toEqual([true, expect.stringContaining("damaged"), []]);
});

test.each(MODES)(
  "an open session is held at its first prompt, and after /add-dir and /resume (function hooks $hooks)",
  async (mode) => {
    await using desk = await office(mode);
    const id = await desk.conversation("project", "--add-dir", "../acme");
    desk.told();
    const held = async (claude, text, expected = `cswap run work -- --resume`) => {
      await claude.submit(text);
      await claude.waitForScreen(new RegExp(`overkit held this.*${expected}`, "s"));
      await claude.press("ctrl+u");
    };
    // The client would also send a first prompt off for a title.
    const fresh = await openClaude(desk, { cwd: desk.path("acme/api"), args: [SECRET], ...WIDE });
    await fresh.waitForScreen(/overkit held this.*cswap run work/s);
    fresh.kill("SIGTERM");
    await fresh.exitCode();

    const adding = await openClaude(desk, WIDE);
    await adding.ask("a hobby");
    if (mode.hooks === "on") {
      await held(adding, "/insights");
      await adding.submit("/clear");
      await adding.waitUntil(() => adding.isIdle && !adding.screen().includes("overkit held"), "a clear screen");
      await adding.ask("a hobby");
    }
    await adding.submit(`/add-dir ${desk.path("acme/api")}`);
    await adding.waitForScreen("Yes, for this session");
    await waitFor(async () => {
      await adding.press("enter");
      return /Added .* as a working directory/.test(adding.screen());
    });
    await held(adding, SECRET);

    const resuming = await openClaude(desk, WIDE);
    await resuming.submit(`/resume ${id}`);
    await resuming.waitForScreen("Prompts in this session will be held");
    await held(resuming, "go on");
    await resuming.waitForScreen("⚠ held: ~/acme is mapped to work");
    if (mode.hooks === "on") {
      for (const typed of ["/btw why", "/recap", "/rename", "/context", "/subtask go", "/compact", "!echo hi"]) {
        await resuming.submit(typed);
        await resuming.waitForScreen(new RegExp(`${typed.split(" ")[0].replace("!", "! ?")}\\s[^❯]*overkit held this`));
        await resuming.waitUntilIdle();
      }
      await resuming.submit("/swap work");
      await resuming.waitForScreen(/Not switched: work is in another pool than home.*2 open sessions.*add: force/s);
    }
    expect(desk.told()).toEqual([]);
  },
);

test("a fork from the picker is held until its origin is known, and the launcher reopens a picked conversation", async () => {
  await using desk = await office();
  const first = await openClaude(desk, { command: LAUNCHER, args: ["--add-dir", desk.path("acme")] });
  await first.ask(SECRET);
  await first.exit();
  expect(desk.told()).toEqual(["work"]);
  const pick = async (...argv) => {
    const claude = new ClaudeTerminal(desk, [...argv, "--permission-mode", "manual", "--resume"], WIDE);
    await claude.waitForScreen(/Resume session.*enter to resume/s);
    await waitFor(async () => {
      await claude.press("enter");
      return claude.screen().includes("Reply from work");
    });
    return claude;
  };
  const reopened = await pick(...LAUNCHER);
  await reopened.waitForScreen(/👤 work/);
  await reopened.ask("go on");
  await reopened.exit();
  expect(desk.told()).toEqual(["work"]);

  const fork = await pick("claude", "--fork-session");
  await fork.waitUntilIdle();
  await fork.submit("go on");
  await fork.waitForScreen("Send the prompt again");
  await waitFor(() => {
    fork.press("enter");
    return fork.screen().includes("cswap run work");
  });
  expect(desk.told()).toEqual([]);
});

test.each(MODES)(
  "a switch to another pool is deliberate, and moves no mapped work (function hooks $hooks)",
  async (mode) => {
    await using desk = await office(mode);
    await desk.succeed(["cswap", "switch", "work"]);
    expect(await desk.succeed(["cswap", "switch"])).toContain("seat");
    const claude = await openClaude(desk, { cwd: desk.path("acme/api"), ...WIDE });
    await claude.ask(SECRET);
    await claude.ask("again");
    expect(claude.screen().match(/runs on seat, in the same pool/g)).toHaveLength(1);
    for (const [index, typed] of ["/swap home force", "/handoff home force", "/handoff codex"].entries()) {
      await claude.submit(typed);
      await waitFor(() => claude.screen().match(/outside its pool|does not go to Codex/g)?.length === index + 1);
      await claude.press("ctrl+u");
    }

    const refused = await desk.run(["cswap", "switch", "home", "--yes"]);
    expect(refused.stderr).toMatch(/mapped work would leave its pool.*~\/acme is mapped to work/s);
    await claude.ask("and now");
    await claude.exit();
    expect(desk.told()).toEqual(["seat"]);

    await (await openClaude(desk, WIDE)).ask("a hobby");
    expect((await desk.run(["cswap", "switch", "home"])).stderr).toMatch(/1 open session.*--yes/s);
    const shell = desk.terminal(["cswap", "switch", "home"], WIDE);
    await shell.waitForScreen("Switch to the other pool?");
    await shell.type("y");
    await shell.waitForScreen("Switched to");
  },
);

test("a limit, or a change of login in mid-task, sends nothing to the other pool", async () => {
  await using desk = await office();
  await desk.succeed(["cswap", "switch", "work"]);
  const claude = new Conversation(desk, { cwd: desk.path("acme/api") });
  const capped = limitMidTask(desk.service, desk.seats.work, "week");
  await claude.ask(`${capped.prompt} ${SECRET}`);
  expect(desk.told()).toEqual(["work", "seat"]);

  const signIn = () => logIn(desk, desk.seats.home);
  const task = new Task(desk.service, { midway: signIn });
  expect((await claude.ask(task.prompt)).text).toContain("overkit held this");
  expect([desk.told(), (await claude.end()).code > 0]).toEqual([["seat"], true]);
});

test("on a Mac, a prompt waits until the client has dropped the login from before a switch", async () => {
  await using desk = await office({ mac: true });
  const claude = new Conversation(desk, { cwd: desk.path("acme/api") });
  expect((await claude.ask(SECRET)).text).toContain("outside its pool");
  await desk.succeed(["cswap", "switch", "work", "--yes"]);
  await waitFor(async () => (await claude.ask(SECRET)).text === "Reply from work.");
  expect([desk.told(), (await claude.end()).code]).toEqual([["work"], 0]);
});

test("on a Mac without function hooks, a token in the environment is held", async () => {
  await using desk = await office({ mac: true, hooks: "off" });
  await desk.succeed(["cswap", "switch", "work"]);
  const env = { CLAUDE_CODE_OAUTH_TOKEN: desk.service.tokens.setupToken(desk.seats.home) };
  const { stdout } = await desk.run(["claude", "-p", SECRET], { cwd: desk.path("acme/api"), env });
  expect([stdout, desk.told()]).toEqual([expect.stringContaining("(token)"), []]);
});

test("a handoff's package keeps its pool in the next session", async () => {
  await using desk = await office();
  const first = await openClaude(desk, { command: ["cswap", "run", "work", "--"], args: ["--add-dir", "../acme"] });
  await first.ask(SECRET);
  await first.submit("/handoff plain");
  await first.waitForScreen("plain handoff");
  first.kill("SIGTERM");
  await first.exitCode();
  desk.told();
  const next = await openClaude(desk, WIDE);
  await next.submit("go on");
  await next.waitForScreen("overkit held this");
  expect(desk.told()).toEqual([]);
});

test("subagents and night jobs stay in the pool, also when the folder is mapped after they were made", async () => {
  await using desk = await office();
  const cwd = desk.path("acme/api");
  const env = { CLAUDE_CONFIG_DIR: (await desk.succeed(["cswap", "dir", "home"])).trim() };
  await desk.succeed(["ccherd", "spawn", "one", SECRET], { cwd, env });
  await desk.succeed(["ccherd", "result", "one", "--wait"]);
  expect(desk.told()).toEqual([expect.stringMatching(/work|seat/)]);
  await desk.succeed(["overnight", "add", SECRET], { cwd, env });
  await desk.succeed(["overnight", "run", "--force"]);
  expect(desk.told()).toEqual([expect.stringMatching(/work|seat/)]);

  await desk.succeed(["ccherd", "spawn", "two", "a hobby"]);
  await desk.succeed(["ccherd", "result", "two", "--wait"]);
  await desk.succeed(["cswap", "map", "work"]);
  await desk.run(["ccherd", "send", "two", SECRET]);
  const { stdout, stderr } = await desk.run(["ccherd", "result", "two", "--wait"]);
  expect([stdout + stderr, desk.told()]).toEqual([expect.stringContaining("outside its pool"), []]);
});

test("a session whose folder is deleted goes on, or stays held, as before", async () => {
  await using desk = await office();
  for (const [folder, answer] of [
    ["hobby", "Reply from home."],
    ["acme/api/src", "outside its pool"],
  ]) {
    const cwd = desk.path(folder);
    mkdirSync(cwd, { recursive: true });
    await using claude = new Conversation(desk, { cwd });
    expect((await claude.ask("before")).text).toContain(answer);
    rmSync(cwd, { recursive: true });
    expect((await claude.ask("after")).text).toContain(answer);
  }
});

test("with only personal plans, a mapping holds nothing but a key or a team's login", async () => {
  await using desk = await installedDeskWith({ home: {}, side: {} });
  const { tokens } = desk.service;
  await desk.succeed(["cswap", "map", "side"]);
  const ask = async (env, ...args) => (await desk.run(["claude", "-p", "hello", ...args], { env })).stdout;
  expect(await ask({}, "--name", "first")).toBe("Reply from home.\n");
  expect(await ask({}, "--resume", "first", "--fork-session")).toBe("Reply from home.\n");
  const token = { CLAUDE_CODE_OAUTH_TOKEN: tokens.setupToken(desk.seats.side) };
  expect(await ask(token)).toBe("Reply from side.\n");
  expect(await ask({ ...token, ANTHROPIC_API_KEY: tokens.apiKey(desk.seats.side) })).toContain("overkit held this");
  await logIn(desk, desk.service.addAccount("third"));
  expect(await ask({})).toBe("Reply from third.\n");
  await logIn(desk, desk.service.addAccount("work", TEAM));
  expect(await ask({})).toContain("overkit held this");
});

test("neither a transcript kept elsewhere nor a user's hook that asks a model reaches the other pool", async () => {
  await using desk = await office();
  const id = await desk.conversation();
  await desk.succeed(["sh", "-c", `mv ~/.claude/projects/*/${id}.jsonl ~/saved.jsonl`]);
  rmSync(desk.path(".local/share/overkit/notes/conversation"), { recursive: true });
  desk.told();
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: "prompt", prompt: "Is this polite? $ARGUMENTS" }] }] };
  const resume = ["-p", "go on", "--resume", "../saved.jsonl"];
  for (const [folder, args] of [
    ["project", resume],
    ["acme/api", ["-p", SECRET, "--settings", JSON.stringify({ hooks })]],
  ]) {
    const { code, stdout } = await desk.run(["claude", ...args], { cwd: desk.path(folder) });
    expect([code > 0, stdout, desk.told()]).toEqual([true, expect.stringContaining("cswap run work --"), []]);
  }
  await desk.succeed([...LAUNCHER, ...resume]);
  expect(desk.told()).toEqual(["work"]);
});

test("the audit finds what a session without hooks sent", async () => {
  await using desk = await office();
  const unguarded = (env) =>
    desk.succeed(["claude", "-p", SECRET, "--settings", '{"disableAllHooks":true}'], {
      cwd: desk.path("acme/api"),
      env,
    });
  await unguarded({ ANTHROPIC_API_KEY: desk.service.tokens.apiKey(desk.seats.home) });
  expect(await desk.run(["cswap", "map", "--audit"])).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("unknown"),
  });
  await desk.conversation();
  await unguarded({});
  expect(desk.told()).toEqual(["home", "work"]);
  expect(await desk.run(["cswap", "map", "--audit"])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/3 responses.*\n~\/acme +home +\d{4}-\d\d-\d\d [^\n]* 1 +[\w-]+\n$/s),
  });
});
