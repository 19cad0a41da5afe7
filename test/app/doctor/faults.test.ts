import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { chmodSync, realpathSync, rmSync } from "node:fs";
import { readInstructions } from "../../../lib/clients/claude/instructions.ts";
import { logFailure } from "../../../lib/core/failures.ts";
import { DAY, HOUR } from "../../../lib/core/time.ts";
import type { Edit } from "../../../lib/services/installer/edits/kinds.ts";
import { applyOnePart } from "../../../lib/services/installer/engine.ts";
import { recordTick } from "../../../lib/services/scheduler/tick.ts";
import { contextIn } from "../../support/context.ts";
import {
  accountIn,
  type Credentials,
  expireAccessToken,
  readCredentials,
  writeCredentials,
} from "../../support/logins.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { registered, seat } from "../commands/cswap/setup.ts";
import { link, PROGRAM, snapshot } from "../install/helpers.ts";
import { commandOf, doctor, examined, followAdvice, healthyMachine, named } from "./helpers.ts";

// Faults of different checks are made together, because each run of doctor starts every hook.
describe("on a real install", () => {
  let box: Sandbox;
  beforeAll(async () => {
    box = await healthyMachine();
  });
  afterAll(() => box[Symbol.asyncDispose]());

  test("checking a healthy one has no warning and no side effect", async () => {
    expireAccessToken(box);
    const ownState = /\.db(-wal|-shm)?$/;
    const before = snapshot(box, ".", ownState);
    const { code, stdout } = await box.run(["overkit", "doctor"]);
    expect(stdout).toMatch(/✓ Logins +2 accounts, work is live/);
    expect(stdout).toEndWith("No problems.\n");
    expect(code).toBe(0);
    expect(snapshot(box, ".", ownState)).toEqual(before);
    expect(readCredentials(box)?.claudeAiOauth.expiresAt).toBeLessThan(Date.now());
  });

  test("--fix restores files, executables and the scheduler entry", async () => {
    rmSync(box.path(".claude/skills/overkit/skills"), { recursive: true });
    box.write(".claude/skills/overkit/hooks/hooks.json", "{}");
    rmSync(box.path(PROGRAM, "bin/ctx-watch"));
    rmSync(box.path(PROGRAM, "bin/statusline"));
    box.write(`${PROGRAM}/bin/statusline`, "#!/bin/sh\necho damaged >&2; exit 3\n", 0o755);
    await box.succeed(["crontab", "-"], { stdin: "# nothing\n" });
    const ownSettings = `${registered(box, "personal").home}/settings.json`;
    rmSync(ownSettings, { force: true });
    box.writeJson(ownSettings, { theme: "light" });
    const retired: Edit = { kind: "file", path: box.path(PROGRAM, "retired"), content: "" };
    await applyOnePart(contextIn(box), { name: "Retired part", edits: () => [retired] });
    await logFailure(contextIn(box), "hook stop", new Error("sk-ant-oat01-canary failed for ann@example.org"));

    const { problems, text } = await doctor(box);
    const faults = [
      /^Claude Code plugin, missing/,
      /^Claude Code plugin, changed or out of date: .*hooks\.json/,
      /^Retired part, left over/,
      /^These hooks fail: .*ctx-watch/,
      /^The statusline fails\. damaged/,
      /missing from cron/,
      /^personal has its own .*settings\.json/,
      /^hook stop failed 1 time/,
    ];
    for (const fault of faults) expect(named(problems, fault).repairable).toBe(true);
    for (const secret of ["canary", "@example", box.home]) expect(text).not.toContain(secret);

    const after = await doctor(box, ["--fix"]);
    expect(after.problems).toEqual([]);
    expect(after.fixed).toHaveLength(problems.length);
    expect(realpathSync(ownSettings)).toBe(box.path(".claude/settings.json"));
  });

  test("the command that doctor prints fixes the problem", async () => {
    const gone = { mode: "fixed", account: { id: "gone", number: 9, email: "" }, pool: "", since: 0 };
    box.writeJson(".local/share/overkit/projects.json", { version: 1, projects: { [box.path("my code")]: gone } });
    await box.succeed(["overnight", "add", "why tides"]);
    box.write(".config/overkit/config.toml", "[autoswitch]\nthreshold = 5\n");
    rmSync(box.path(".local/bin/fleet"));
    box.write(".local/bin/fleet", "#!/bin/sh\n", 0o755);
    recordTick(contextIn(box, { now: () => Date.now() - HOUR }), true);

    const { problems } = await doctor(box, ["--fix"]);
    for (const fault of [
      /autoswitch\.threshold/,
      /my code is mapped to an account that is gone/,
      /night queue holds 1 job/,
      /^fleet runs another program/,
      /cron has not run overkit tick for 1h/,
    ]) {
      await followAdvice(box, named(problems, fault));
    }
    expect((await doctor(box)).problems).toEqual([]);
    expect(box.read(".local/bin/fleet.other")).toBe("#!/bin/sh\n");
  });

  test("--fix gives background tasks a client that has moved", async () => {
    const real = realpathSync(box.tools.path("claude"));
    box.tools.remove("claude");
    link(box, "moved/claude", real);
    const { fixed, problems } = await doctor(box, ["--fix"], { env: { PATH: `${box.env.PATH}:${box.path("moved")}` } });
    box.tools.link("claude", real);
    expect([fixed, problems]).toEqual([["Background tasks cannot start Claude Code."], []]);
  });

  test("--fix leaves what only the user can decide", async () => {
    const [settings, instructions] = [box.read(".claude/settings.json"), box.read(".claude/CLAUDE.md")];
    const off = { disableAllHooks: true, enabledPlugins: { "overkit@skills-dir": false } };
    box.mergeJson(".claude/settings.json", { ...off, apiKeyHelper: "echo key" });
    box.write(".claude/CLAUDE.md", `${instructions}\n@long.md\n@gone.md\n`);
    box.write(".claude/long.md", "x".repeat(41 * 1024));
    box.write("old/claude", "#!/bin/sh\necho '2.0.1 (Claude Code)'\n", 0o755);
    box.write("old/cswap", "#!/bin/sh\n", 0o755);
    const PATH = `${box.path("old")}:${box.env.PATH}`;
    const env = { PATH, ANTHROPIC_API_KEY: "sk-ant-api03-canary", CLAUDE_CONFIG_DIR: box.path("elsewhere") };

    const { problems } = await doctor(box, ["--fix"], { env });
    expect(named(problems, /"disableAllHooks"/).fix).toBe("Remove it from ~/.claude/settings.json");
    expect(named(problems, /"overkit@skills-dir"/).fix).toContain("settings.json");
    expect(named(problems, /^apiKeyHelper in ~\/.claude\/settings.json/).repairable).toBe(false);
    expect(named(problems, /^ANTHROPIC_API_KEY is set/).fix).toEndWith("unset ANTHROPIC_API_KEY");
    expect(named(problems, /^CLAUDE_CONFIG_DIR is set/).fix).toEndWith("unset CLAUDE_CONFIG_DIR");
    expect(named(problems, /past 40 KB/).fix).toContain("~/.claude/long.md, with 41 KB");
    expect(named(problems, /imports ~\/.claude\/gone.md/).repairable).toBe(false);
    expect(named(problems, /Claude Code 2\.0\.1 is older/).fix).toBe("Run: claude update");
    expect(named(problems, /^cswap runs another program, ~\/old\/cswap/).fix).toContain("export PATH=~/.local/bin");

    box.write(".claude/settings.json", settings);
    box.write(".claude/CLAUDE.md", instructions);
    chmodSync(box.path("old/claude"), 0o644);
    const bare = await doctor(box, [], { env: { PATH: "/usr/bin:/bin" } });
    expect(named(bare.problems, /^~\/.local\/bin is not on PATH/).fix).toContain("export PATH=");
    expect(named(bare.problems, /^Claude Code is not on PATH/).fix).toStartWith("Run: npm i -g");
    expect((await doctor(box)).problems).toEqual([]);
  });

  test("a dead, an expiring and an unreadable login each get their own fix", async () => {
    const { home } = registered(box, "personal");
    const [live, parked] = [readCredentials(box), readCredentials(box, home)] as [Credentials, Credentials];
    writeCredentials(box, { claudeAiOauth: { ...live.claudeAiOauth, refreshTokenExpiresAt: Date.now() + DAY } });
    writeCredentials(box, { claudeAiOauth: { ...parked.claudeAiOauth, accessToken: "", refreshToken: "" } }, home);
    const { problems } = await doctor(box, ["--fix"]);
    expect(named(problems, /^The login of work ends .*in 23h/).fix).toBe("Run: swap-guard login work");
    expect(named(problems, /^The login of personal was rejected/).fix).toBe("Run: swap-guard login personal");

    const terminal = box.terminal(["overkit", "doctor", "--fix"], { columns: 200, rows: 60 });
    for (const name of ["work", "personal"]) {
      await terminal.waitForScreen(new RegExp(`swap-guard login ${name}\\?\\s+.*Yes`));
      box.service.browserAccount = seat(box, name);
      terminal.type("y");
    }
    expect(await terminal.exitCode()).toBe(0);
    expect(terminal.history()).toMatch(/Fixed: The login of work ends.*Fixed: The login of personal was/s);

    for (const folder of [home, ".claude"]) {
      const path = box.write(`${folder}/.credentials.json`, "{");
      const unreadable = named(await examined(box, "Logins"), /is not a JSON object/);
      expect(unreadable.fix).toStartWith("Move it away, then run");
      rmSync(path);
      await box.succeed(["bash", "-c", commandOf(unreadable).replace("<account>", "personal")]);
      expect([accountIn(box), await examined(box, "Logins")]).toEqual(["personal", []]);
    }
  });
});

test("--fix does not install overkit unasked", async () => {
  await using box = new Sandbox();
  const { problems } = await doctor(box, ["--fix"]);
  expect(problems).toEqual([{ problem: "overkit is not installed.", fix: "Run: overkit install", repairable: false }]);
  expect(box.exists(PROGRAM)).toBe(false);
});

test("imports count once, also in a circle, and never from code or a mention", async () => {
  await using box = new Sandbox({ kit: false });
  const text =
    "\ufeff@a.md\r\nAsk @alice or me@x.md about `@code.md`\r\n```\r\n@fenced.md\r\n```\r\n@~/my\\ notes.md\r\n";
  box.write(".claude/a.md", "@CLAUDE.md @./lost.md");
  box.write("my notes.md", "notes");
  const { files, missing } = readInstructions(box.write(".claude/CLAUDE.md", text), box.home);
  expect(files.map(({ path }) => path)).toEqual(
    [".claude/CLAUDE.md", ".claude/a.md", "my notes.md"].map((name) => box.path(name)),
  );
  expect(missing).toEqual([{ path: box.path(".claude/lost.md"), from: box.path(".claude/a.md") }]);
});
