// The fixes that doctor only prints: each is run as printed, and the check then finds nothing.
import { expect, test } from "bun:test";
import { realpathSync, rmSync } from "node:fs";
import { DAY } from "../../../lib/core/time.ts";
import { storeToken } from "../../../lib/features/tokens/store.ts";
import { compiledKit } from "../../support/build.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { register, registered, seat } from "../commands/cswap/setup.ts";
import { install, overkit } from "../install/helpers.ts";
import { commandOf, doctor, examined, followAdvice, named } from "./helpers.ts";

test.each([
  ["claude", "Claude Code", "@anthropic-ai/claude-code"],
  ["codex", "Codex", "@openai/codex"],
])("a %s that is missing, broken or old is replaced", async (command, name, npmName) => {
  await using box = new Sandbox();
  box.write(".codex/auth.json", "{}");
  // No registry can be reached, so these two stand-ins put the real client in place when they are asked rightly.
  const fetch = `ln -sf '${realpathSync(box.tools.path(command))}' '${box.tools.path(command)}'`;
  box.tools.standIn("npm", `case "$*" in "i -g ${npmName}" | "i -g ${npmName}@latest") ${fetch} ;; esac`);
  for (const [fault, script] of [
    ["is not on PATH", undefined],
    ["does not start", "exit 1"],
    ["0.0.1 is older", `if [ "$1" = update ]; then ${fetch}; else echo 0.0.1; fi`],
  ]) {
    if (script) box.tools.standIn(command, script);
    else box.tools.remove(command);
    await followAdvice(box, named(await examined(box, "Clients"), new RegExp(`^${name} ${fault}`)));
    expect(await examined(box, "Clients")).toEqual([]);
  }
});

test("the printed command fixes an expiring or orphaned token", async () => {
  await using box = new Sandbox();
  await register(box, "work", "personal");
  await storeToken(contextIn(box), registered(box, "work"), "file", "made-up", Date.now() + 9 * DAY);
  await storeToken(contextIn(box), registered(box, "personal"), "file", "made-up", Date.now() - DAY);
  await box.succeed(["cswap", "remove", "personal", "--yes"]);
  const problems = await examined(box, "Tokens");
  box.service.browserAccount = seat(box, "work");
  const renewal = box.terminal(["bash", "-c", commandOf(named(problems, /token of work expires in/))]);
  expect(await renewal.exitCode()).toBe(0);
  await followAdvice(box, named(problems, /token of personal expired on/));
  expect(await examined(box, "Tokens")).toEqual([]);
});

test("the printed command fixes a missing install, PATH or an overriding variable", async () => {
  await using box = new Sandbox({ kit: false });
  box.tools.remove("codex");
  const notInstalled = named((await doctor(box)).problems, /not installed/);
  await box.succeed(["bash", "-c", commandOf(notInstalled)], { env: { PATH: `${compiledKit()}:${box.env.PATH}` } });
  box.write("old/cswap", "#!/bin/sh\n", 0o755);
  const astray = { ANTHROPIC_API_KEY: "made-up", CLAUDE_CONFIG_DIR: box.path("elsewhere") };
  for (const [env, faults] of [
    [{ PATH: `${box.tools.folder}:/usr/bin:/bin` }, [/bin is not on PATH/]],
    [
      { PATH: `${box.path("old")}:${box.env.PATH}`, ...astray },
      [/^cswap runs/, /^ANTHROPIC_API_KEY/, /^CLAUDE_CONFIG_DIR/],
    ],
  ] as const) {
    const { problems } = await doctor(box, [], { env });
    const script = [...faults.map((fault) => commandOf(named(problems, fault))), "overkit doctor"].join("\n");
    expect((await box.run(["bash", "-c", script], { env })).stdout).toEndWith("No problems.\n");
  }
});

test("a printed mv asks before it overwrites", async () => {
  await using box = new Sandbox();
  box.write(".codex/auth.json", "{}");
  await install(box);
  rmSync(box.path(".local/bin/fleet"));
  const kept = { ".local/bin/fleet": ".other", ".codex/AGENTS.override.md": ".yours" };
  for (const [path, suffix] of Object.entries(kept)) {
    box.write(path, "#!/bin/sh\n", 0o755);
    box.write(path + suffix, "from last time");
  }
  const { problems } = await doctor(box);
  for (const fault of [/^fleet runs another program/, /AGENTS\.override\.md hides/]) {
    const { stderr } = await box.run(["bash", "-c", commandOf(named(problems, fault))], { stdin: "n\n" });
    expect(stderr).toContain("overwrite");
  }
  for (const [path, suffix] of Object.entries(kept)) {
    expect([box.read(path), box.read(path + suffix)]).toEqual(["#!/bin/sh\n", "from last time"]);
  }
});

test("a file that only the user can fix is reported until it is fixed", async () => {
  await using box = new Sandbox();
  box.tools.remove("codex");
  await register(box, "work", "personal");
  await install(box);
  const own = `${registered(box, "personal").home}/settings.json`;
  rmSync(own, { force: true });
  box.writeJson(own, { apiKeyHelper: "echo key", theme: "light" });
  expect(named(await examined(box, "Shared links"), /^personal has its own/).fix).toContain("Remove apiKeyHelper");
  box.writeJson(own, { theme: "light" });
  for (const [check, path] of [
    ["Settings", ".config/overkit/config.toml"],
    ["Night queue", ".overnight/config.toml"],
  ] as const) {
    box.write(path, "[cut short");
    expect(named(await examined(box, check), /config\.toml/).repairable).toBe(false);
    box.write(path, "");
  }
  expect((await overkit(box, ["doctor", "--fix"])).stdout).toEndWith("No problems.\n");
});
