// Work in a mapped folder, on the real client, judged by what reaches the stand-in. "home" is live, and "work" is a team seat.
import { expect, test } from "bun:test";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { installedBoxWith } from "../features/swap/account-sandbox.ts";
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
  const box = await installedBoxWith({ home: {}, work: TEAM, seat: TEAM }, { mac });
  if (hooks === "off") rmSync(box.path(".claude/skills/overkit-commands"), { recursive: true });
  mkdirSync(box.path("acme/api/src"), { recursive: true });
  for (const folder of ["acme", "acme/api", "project"]) trustFolder(box, box.path(folder));
  await box.succeed(["cswap", "map", "work", "~/acme"]);
  return Object.assign(box, {
    /** The accounts that have been sent the secret since the last call, in a request of any kind. */
    told: () => [
      ...new Set(
        box.service.log
          .splice(0)
          .filter(({ body }) => JSON.stringify(body).includes(SECRET))
          .map(({ account }) => account),
      ),
    ],
    async conversation(folder = "acme/api", ...args) {
      const id = crypto.randomUUID();
      await box.succeed([...LAUNCHER, "-p", SECRET, "--session-id", id, ...args], { cwd: box.path(folder) });
      return id;
    },
  });
}

test.each(MODES)(
  "no way of starting a headless run reaches the other pool, with function hooks $hooks",
  async (mode) => {
    await using box = await office(mode);
    const script = `
      g() { git -c user.name=t -c user.email=t@example.com -c protocol.file.allow=always "$@"; }
      for repo in acme/api library clone; do g init -q $repo; g -C $repo commit -q --allow-empty -m first; done
      g -C acme/api submodule -q add "$HOME/library" vendor; g -C acme/api commit -qm vendor
      for tree in tree gone; do g -C acme/api worktree add -q "$HOME/$tree"; done
      g -C tree submodule -q update --init; g clone -q acme/api copy
      g -C clone remote add origin git@github.com:Acme/site.git`;
    await box.succeed(["sh", "-ec", script], { cwd: box.path("") });
    await box.succeed(["cswap", "map", "work", "--remote", "github.com/acme/*"]);
    symlinkSync(box.path("acme/api/src"), box.path("link"));
    box.writeJson("settled/.claude/settings.local.json", { permissions: { additionalDirectories: ["../acme"] } });
    box.write(".claude/skills/forked/SKILL.md", "---\ndescription: x\ncontext: fork\n---\nDo $ARGUMENTS");
    mkdirSync(box.path("mixed"));
    const [id, fromGone] = await Promise.all([
      box.conversation(),
      box.conversation("gone"),
      box.conversation("mixed", "--add-dir", "../acme"),
    ]);
    rmSync(box.path("gone"), { recursive: true });
    expect(box.told()).toEqual(["work"]);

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
      const options = { cwd: box.path(folder) };
      const { code, stdout } = await box.run(["claude", "-p", ...args], options);
      expect({ way, told: box.told(), hasFailed: code !== 0, stdout }).toEqual({
        way,
        told: [],
        hasFailed: true,
        stdout: expect.stringContaining("overkit run work --"),
      });
      // The launcher chooses before any hook runs, so once is enough.
      if (mode.hooks === "off") continue;
      await box.run([...LAUNCHER, "-p", ...args], options);
      expect({ way, told: box.told() }).toEqual({ way, told: ["work"] });
    }
    expect(await box.run(["claude", "-p", "a hobby"])).toMatchObject({ code: 0, stdout: "Reply from home.\n" });
    expect(await box.succeed(["cswap", "map", "--audit"])).toContain("None was served outside");
  },
);

test.each(MODES)("another login, or mappings that cannot be read, hold too (function hooks $hooks)", async (mode) => {
  await using box = await office(mode);
  const cwd = box.path("acme/api");
  const { tokens } = box.service;
  const home = { CLAUDE_CONFIG_DIR: (await box.succeed(["cswap", "dir", "home"])).trim() };
  await box.succeed(["cswap", "switch", "work"]);
  const others = [
    home,
    { ANTHROPIC_API_KEY: tokens.apiKey(box.seats.home) },
    { CLAUDE_CODE_OAUTH_TOKEN: tokens.setupToken(box.seats.home) },
  ];
  for (const env of others) {
    expect((await box.run(["claude", "-p", SECRET], { cwd, env })).stdout).toContain("overkit held this");
    expect(box.told()).toEqual([]);
    await box.succeed([...LAUNCHER, "-p", SECRET], { cwd, env });
    expect(box.told()).toEqual(["work"]);
  }
  const helper = box.writeJson("managed/managed-settings.d/key.json", {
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
    box.path("managed"),
    "/etc/claude-code",
  ];
  for (const command of [
    ["claude", "--settings", helper],
    [...managed, "claude"],
  ]) {
    const { stdout } = await box.run([...command, "-p", SECRET], { cwd });
    expect([stdout, box.told()]).toEqual([expect.stringContaining("(API key)"), []]);
  }
  for (const command of [
    ["cswap", "run", "home", "--", "-p", SECRET],
    ["ccherd", "spawn", "one", SECRET, "--account", "home"],
    ["overnight", "add", SECRET, "--account", "home"],
  ])
    expect((await box.run(command, { cwd })).stderr).toContain("home is outside its pool");
  box.write(".local/share/overkit/projects.json", "{");
  const damaged = await box.run(["claude", "-p", SECRET], { cwd });
  expect([damaged.code > 0, damaged.stdout, box.told()]).toEqual([true, expect.stringContaining("damaged"), []]);
});

test.each(MODES)(
  "an open session is held at its first prompt, and after /add-dir and /resume (function hooks $hooks)",
  async (mode) => {
    await using box = await office(mode);
    const id = await box.conversation("project", "--add-dir", "../acme");
    box.told();
    const held = async (claude, text, expected = `overkit run work -- --resume`) => {
      await claude.submit(text);
      await claude.waitForScreen(new RegExp(`overkit held this.*${expected}`, "s"));
      await claude.press("ctrl+u");
    };
    // The client would also send a first prompt off for a title.
    const fresh = await openClaude(box, { cwd: box.path("acme/api"), args: [SECRET], ...WIDE });
    await fresh.waitForScreen(/overkit held this.*overkit run work/s);
    fresh.kill("SIGTERM");
    await fresh.exitCode();

    const adding = await openClaude(box, WIDE);
    await adding.ask("a hobby");
    if (mode.hooks === "on") {
      await held(adding, "/insights");
      await adding.submit("/clear");
      await adding.waitUntil(() => adding.isIdle && !adding.screen().includes("overkit held"), "a clear screen");
      await adding.ask("a hobby");
    }
    await adding.submit(`/add-dir ${box.path("acme/api")}`);
    await adding.waitForScreen("Yes, for this session");
    await waitFor(async () => {
      await adding.press("enter");
      return /Added .* as a working directory/.test(adding.screen());
    });
    await held(adding, SECRET);

    const resuming = await openClaude(box, WIDE);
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
    expect(box.told()).toEqual([]);
  },
);

test("a fork from the picker is held until its origin is known, and the launcher reopens a picked conversation", async () => {
  await using box = await office();
  const first = await openClaude(box, { command: LAUNCHER, args: ["--add-dir", box.path("acme")] });
  await first.ask(SECRET);
  await first.exit();
  expect(box.told()).toEqual(["work"]);
  const pick = async (...argv) => {
    const claude = new ClaudeTerminal(box, [...argv, "--permission-mode", "manual", "--resume"], WIDE);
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
  expect(box.told()).toEqual(["work"]);

  const fork = await pick("claude", "--fork-session");
  await fork.waitUntilIdle();
  await fork.submit("go on");
  await fork.waitForScreen("Send the prompt again");
  await waitFor(() => {
    fork.press("enter");
    return fork.screen().includes("overkit run work");
  });
  expect(box.told()).toEqual([]);
});

test.each(MODES)(
  "a switch to another pool is deliberate, and moves no mapped work (function hooks $hooks)",
  async (mode) => {
    await using box = await office(mode);
    await box.succeed(["cswap", "switch", "work"]);
    expect(await box.succeed(["cswap", "switch"])).toContain("seat");
    const claude = await openClaude(box, { cwd: box.path("acme/api"), ...WIDE });
    await claude.ask(SECRET);
    await claude.ask("again");
    expect(claude.screen().match(/runs on seat, in the same pool/g)).toHaveLength(1);
    for (const [index, typed] of ["/swap home force", "/handoff home force", "/handoff codex"].entries()) {
      await claude.submit(typed);
      await waitFor(() => claude.screen().match(/outside its pool|does not go to Codex/g)?.length === index + 1);
      await claude.press("ctrl+u");
    }

    const refused = await box.run(["cswap", "switch", "home", "--yes"]);
    expect(refused.stderr).toMatch(/mapped work would leave its pool.*~\/acme is mapped to work.*\nExit/s);
    await claude.ask("and now");
    await claude.exit();
    expect(box.told()).toEqual(["seat"]);

    await (await openClaude(box, WIDE)).ask("a hobby");
    expect((await box.run(["cswap", "switch", "home"])).stderr).toMatch(/1 open session.*--yes/s);
    const shell = box.terminal(["cswap", "switch", "home"], WIDE);
    await shell.waitForScreen("Switch to the other pool?");
    await shell.type("y");
    await shell.waitForScreen("Switched to");
  },
);

test("a limit, or a change of login in mid-task, sends nothing to the other pool", async () => {
  await using box = await office();
  await box.succeed(["cswap", "switch", "work"]);
  const claude = new Conversation(box, { cwd: box.path("acme/api") });
  const capped = limitMidTask(box.service, box.seats.work, "week");
  await claude.ask(`${capped.prompt} ${SECRET}`);
  expect(box.told()).toEqual(["work", "seat"]);

  const signIn = () => logIn(box, box.seats.home);
  const task = new Task(box.service, { midway: signIn });
  expect((await claude.ask(task.prompt)).text).toContain("overkit held this");
  expect([box.told(), (await claude.end()).code > 0]).toEqual([["seat"], true]);
});

test("on a Mac, a prompt waits until the client has dropped the login from before a switch", async () => {
  await using box = await office({ mac: true });
  const claude = new Conversation(box, { cwd: box.path("acme/api") });
  expect((await claude.ask(SECRET)).text).toContain("outside its pool");
  await box.succeed(["cswap", "switch", "work", "--yes"]);
  await waitFor(async () => (await claude.ask(SECRET)).text === "Reply from work.");
  expect([box.told(), (await claude.end()).code]).toEqual([["work"], 0]);
});

test("on a Mac without function hooks, a token in the environment is held", async () => {
  await using box = await office({ mac: true, hooks: "off" });
  await box.succeed(["cswap", "switch", "work"]);
  const env = { CLAUDE_CODE_OAUTH_TOKEN: box.service.tokens.setupToken(box.seats.home) };
  const { stdout } = await box.run(["claude", "-p", SECRET], { cwd: box.path("acme/api"), env });
  expect([stdout, box.told()]).toEqual([expect.stringContaining("(token)"), []]);
});

test("a handoff's package keeps its pool in the next session", async () => {
  await using box = await office();
  const first = await openClaude(box, { command: ["cswap", "run", "work", "--"], args: ["--add-dir", "../acme"] });
  await first.ask(SECRET);
  await first.submit("/handoff plain");
  await first.waitForScreen("plain handoff");
  first.kill("SIGTERM");
  await first.exitCode();
  box.told();
  const next = await openClaude(box, WIDE);
  await next.submit("go on");
  await next.waitForScreen("overkit held this");
  expect(box.told()).toEqual([]);
});

test("subagents and night jobs stay in the pool, also when the folder is mapped after they were made", async () => {
  await using box = await office();
  const cwd = box.path("acme/api");
  const env = { CLAUDE_CONFIG_DIR: (await box.succeed(["cswap", "dir", "home"])).trim() };
  await box.succeed(["ccherd", "spawn", "one", SECRET], { cwd, env });
  await box.succeed(["ccherd", "result", "one", "--wait"]);
  expect(box.told()).toEqual([expect.stringMatching(/work|seat/)]);
  await box.succeed(["overnight", "add", SECRET], { cwd, env });
  await box.succeed(["overnight", "run", "--force"]);
  expect(box.told()).toEqual([expect.stringMatching(/work|seat/)]);

  await box.succeed(["ccherd", "spawn", "two", "a hobby"]);
  await box.succeed(["ccherd", "result", "two", "--wait"]);
  await box.succeed(["cswap", "map", "work"]);
  await box.run(["ccherd", "send", "two", SECRET]);
  const { stdout, stderr } = await box.run(["ccherd", "result", "two", "--wait"]);
  expect([stdout + stderr, box.told()]).toEqual([expect.stringContaining("outside its pool"), []]);
});

test("a session whose folder is deleted goes on, or stays held, as before", async () => {
  await using box = await office();
  for (const [folder, answer] of [
    ["hobby", "Reply from home."],
    ["acme/api/src", "outside its pool"],
  ]) {
    const cwd = box.path(folder);
    mkdirSync(cwd, { recursive: true });
    await using claude = new Conversation(box, { cwd });
    expect((await claude.ask("before")).text).toContain(answer);
    rmSync(cwd, { recursive: true });
    expect((await claude.ask("after")).text).toContain(answer);
  }
});

test("with only personal plans, a mapping holds nothing but a key or a team's login", async () => {
  await using box = await installedBoxWith({ home: {}, side: {} });
  const { tokens } = box.service;
  await box.succeed(["cswap", "map", "side"]);
  const ask = async (env, ...args) => (await box.run(["claude", "-p", "hello", ...args], { env })).stdout;
  expect(await ask({}, "--name", "first")).toBe("Reply from home.\n");
  expect(await ask({}, "--resume", "first", "--fork-session")).toBe("Reply from home.\n");
  const token = { CLAUDE_CODE_OAUTH_TOKEN: tokens.setupToken(box.seats.side) };
  expect(await ask(token)).toBe("Reply from side.\n");
  expect(await ask({ ...token, ANTHROPIC_API_KEY: tokens.apiKey(box.seats.side) })).toContain("overkit held this");
  await logIn(box, box.service.addAccount("third"));
  expect(await ask({})).toBe("Reply from third.\n");
  await logIn(box, box.service.addAccount("work", TEAM));
  expect(await ask({})).toContain("overkit held this");
});

test("neither a transcript kept elsewhere nor a user's hook that asks a model reaches the other pool", async () => {
  await using box = await office();
  const id = await box.conversation();
  await box.succeed(["sh", "-c", `mv ~/.claude/projects/*/${id}.jsonl ~/saved.jsonl`]);
  rmSync(box.path(".local/share/overkit/notes/conversation"), { recursive: true });
  box.told();
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: "prompt", prompt: "Is this polite? $ARGUMENTS" }] }] };
  const resume = ["-p", "go on", "--resume", "../saved.jsonl"];
  for (const [folder, args] of [
    ["project", resume],
    ["acme/api", ["-p", SECRET, "--settings", JSON.stringify({ hooks })]],
  ]) {
    const { code, stdout } = await box.run(["claude", ...args], { cwd: box.path(folder) });
    expect([code > 0, stdout, box.told()]).toEqual([true, expect.stringContaining("overkit run work --"), []]);
  }
  await box.succeed([...LAUNCHER, ...resume]);
  expect(box.told()).toEqual(["work"]);
});

test("the audit finds what a session without hooks sent", async () => {
  await using box = await office();
  const unguarded = (env) =>
    box.succeed(["claude", "-p", SECRET, "--settings", '{"disableAllHooks":true}'], {
      cwd: box.path("acme/api"),
      env,
    });
  await unguarded({ ANTHROPIC_API_KEY: box.service.tokens.apiKey(box.seats.home) });
  expect(await box.run(["cswap", "map", "--audit"])).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("unknown"),
  });
  await box.conversation();
  await unguarded({});
  expect(box.told()).toEqual(["home", "work"]);
  const audit = await box.run(["cswap", "map", "--audit"]);
  // Rows of the same quarter hour come in the order of their random session ids.
  expect(audit.stdout.match(/(?<=^~\/acme +)\w+/gm)?.sort()).toEqual(["home", "unknown"]);
  expect(audit).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/3 responses.*\n~\/acme +home +\d{4}-\d\d-\d\d [^\n]* 1 +[\w-]+\n/s),
  });
});
