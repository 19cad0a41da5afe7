import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { codexAccountAt, saveCodexAccount } from "../../../lib/accounts/codex/accounts.ts";
import { withLogin } from "../../../lib/accounts/codex/readings.ts";
import { updateUsage } from "../../../lib/accounts/usage/record.ts";
import { loginFile } from "../../../lib/clients/codex/homes.ts";
import { fileStamp } from "../../../lib/core/files.ts";
import { changeMachines } from "../../../lib/services/remote/machines.ts";
import { codexWith, homeOf } from "../../accounts/codex/setup.ts";
import { openClaude } from "../../support/claude.ts";
import { CodexTerminal, logInToCodex, signInAs } from "../../support/codex.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { register } from "../commands/cswap/setup.ts";
import { install } from "../install/helpers.ts";
import { commandOf, doctor, examined, followAdvice, named } from "./helpers.ts";

test("a session from before the install is reported until it reloads", async () => {
  await using box = new Sandbox();
  box.tools.remove("codex");
  await register(box, "work");
  const claude = await openClaude(box, { columns: 160, rows: 60 });
  await install(box);
  expect(named((await doctor(box)).problems, new RegExp(`pid ${claude.pid}`)).fix).toBe("Type there: /reload-plugins");
  await claude.submit("/reload-plugins");
  await claude.waitForScreen("Reloaded");
  expect((await doctor(box)).problems).toEqual([]);

  rmSync(box.path(".claude/ULTRACODE.md"));
  await claude.submit("/swap doctor fix");
  expect(await claude.waitForScreen(/No problems|\d+ problems?\./)).toMatch(
    /Fixed: Model routing, missing.*No problems/s,
  );
  expect(box.exists(".claude/ULTRACODE.md")).toBe(true);
  expect(box.service.requests("turn")).toEqual([]);
});

test("doctor finds each fault of a Codex home", async () => {
  await using box = new Sandbox();
  const service = await codexWith(box, "work");
  await install(box);
  box.write(".codex/AGENTS.override.md", "Mine.");
  box.write(".codex-accounts/.active", "gone\n");
  rmSync(box.path(homeOf("work"), "AGENTS.md"));
  box.write(`${homeOf("work")}/AGENTS.md`, "Its own.");
  const work = { name: "work", home: box.path(homeOf("work")) };
  const rejectLogin = () => {
    const ctx = contextIn(box);
    saveCodexAccount(ctx, withLogin(codexAccountAt(ctx, work), { state: "rejected" }, fileStamp(loginFile(work))));
    updateUsage(ctx, codexAccountAt(ctx, work).id, (usage) => ({
      ...usage,
      probe: { startedAt: Date.now(), failures: 0 },
    }));
  };
  const startCodex = (problem) => new CodexTerminal(box, service, ["bash", "-c", commandOf(problem)]);
  rejectLogin();
  const login = box.readJson(".codex/auth.json");
  const lapsed = `e30.${Buffer.from('{"exp":1000}').toString("base64url")}.x`;
  box.mergeJson(".codex/auth.json", { tokens: { ...login.tokens, access_token: lapsed } });

  const { problems } = await doctor(box, ["--fix"]);
  expect(service.paths).toEqual([]);
  box.writeJson(".codex/auth.json", login);
  await followAdvice(box, named(problems, /AGENTS\.override\.md hides/));
  await followAdvice(box, named(problems, /"gone", no longer exists/));
  await followAdvice(box, named(problems, /work\/AGENTS\.md is not a link/));
  expect(named(problems, /Codex login of work was rejected/).fix).toBe("Run: codex-swap login work");
  await box.succeed(["codex-swap", "login", "work", "--yes", "--", ...signInAs(service, "work")]);
  for (const name of ["primary", "work"]) {
    const codex = startCodex(named(problems, new RegExp(`account ${name}, overkit's hooks are not trusted`)));
    await codex.trustHooks();
    await codex.quit();
  }
  expect((await doctor(box)).problems).toEqual([]);

  const expectNoProblems = async () => expect(await examined(box, "Codex")).toEqual([]);
  const config = box.read(".codex/config.toml");
  const withConfig = (text: string) => {
    box.write(".codex/config.toml", text);
    return examined(box, "Codex");
  };
  const primaryHash = /(?<=\/\.codex\/hooks\.json.*\n)trusted_hash = "sha256:.{4}/g;
  const altered = await withConfig(config.replaceAll(primaryHash, 'trusted_hash = "sha256:0000'));
  const reviewing = startCodex(named(altered, /primary, overkit's hooks have changed since you trusted them/));
  await reviewing.trustHooks();
  await reviewing.quit();
  await expectNoProblems();

  const switchedOff = await withConfig(config.replace(new RegExp(primaryHash.source), "enabled = false\n$&"));
  const enabling = startCodex(named(switchedOff, /primary, overkit's hooks are switched off/));
  await enabling.switchOnHook("PostModelRequest");
  await enabling.waitUntil(() => box.read(".codex/config.toml").includes("enabled = true"));
  await expectNoProblems();

  rmSync(loginFile(work));
  const broken = await withConfig(`model = 5\n${config}`);
  expect(named(broken, /cannot read its config: .*\.codex\/config/).repairable).toBe(false);
  const signIn = commandOf(named(await withConfig(config), /Codex login of work is missing/));
  await box.succeed(["bash", "-c", `${signIn} -- ${signInAs(service, "work").join(" ")}`]);

  const hooks = box.read(".codex/hooks.json");
  box.write(".codex/hooks.json", `// mine\n${hooks}`);
  expect(named(await examined(box, "Codex"), /Codex runs no hook/).problem).toContain("it has a comment");
  box.write(".codex/hooks.json", "{}");
  await followAdvice(box, named(await examined(box, "Codex"), /does not find overkit's hooks on primary/));
  await expectNoProblems();

  rejectLogin();
  named(await examined(box, "Codex"), /Codex login of work was rejected/);
  logInToCodex(box, service, "work", homeOf("work"));
  await expectNoProblems();
});

test("a machine that is offline is named, but not in the JSON", async () => {
  await using box = new Sandbox();
  box.tools.standIn("ssh", "echo 'ssh: connect to host port 22: Connection refused' >&2; exit 255");
  await changeMachines(contextIn(box), () => ["ann@tower"]);
  expect((await box.run(["overkit", "doctor"])).stdout).toMatch(
    /tower cannot be reached.*\n +Check .*: ssh ann@tower true/,
  );
  const { problems, text } = await doctor(box);
  expect(named(problems, /cannot be reached/).fix).toEndWith(": ssh [machine 1] true");
  expect(text).not.toContain("tower");
});
