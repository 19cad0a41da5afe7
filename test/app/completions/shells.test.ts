import { expect, test } from "bun:test";
import { main } from "../../../bin/overkit.ts";
import { contextIn } from "../../support/context.ts";
import { logIn } from "../../support/logins.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { register } from "../commands/cswap/setup.ts";
import { install } from "../install/helpers.ts";

const TABS = [
  ["overkit upd", "overkit update"],
  ["cswap switch pers", "cswap switch personal"],
  ["cswap switch zoe@ex", "cswap switch zoe@example.com"],
  ["swap wo", "swap work"],
  ["overnight add --acc", "overnight add --account"],
  ["ccherd spawn x --account pe", "ccherd spawn x --account personal"],
  ["cswap import back", "cswap import backup.json"],
  // Another program has this name, so overkit's `fleet add` is not offered.
  ["fleet ad", "fleet adventure.txt"],
];

test("Tab completes a command line in every supported shell", async () => {
  await using box = new Sandbox();
  await register(box, "work", "personal");
  logIn(box, box.service.addAccount("zoe"));
  await box.succeed(["cswap", "add"]);
  for (const name of ["backup.json", "adventure.txt"]) box.write(`project/${name}`, "");
  box.write(".local/bin/fleet", "#!/bin/sh\n", 0o755);
  box.write(".bashrc", "PS1='ready> '\n");
  box.write(".zshenv", "unsetopt global_rcs\n");
  box.write(".zshrc", "PS1='ready> '\n");
  box.write(
    ".config/fish/config.fish",
    "function fish_prompt; echo 'ready> '; end\nset fish_autosuggestion_enabled 0\n",
  );
  // Without this folder, fish starts reading every man page in the background.
  box.write(".local/share/fish/generated_completions/none", "");
  box.write(".cache/fish/generated_completions/none", "");
  await install(box);
  box.write(".zshrc", `${box.read(".zshrc")}[ -z "$COMPINIT" ] || { autoload -U compinit; compinit -uD; }\n`);

  for (const [shell, env] of [["bash"], ["zsh"], ["zsh", { COMPINIT: "1" }], ["fish"]] as const) {
    const terminal = box.terminal([shell, "-i"], { env });
    for (const [typed, completed] of TABS) {
      await terminal.waitForScreen(/ready>$/);
      terminal.type(`${typed}\t`);
      await terminal.waitUntil(() => terminal.screen().endsWith(`> ${completed}`), `${shell} to complete ${typed}`);
      terminal.press("ctrl+u");
    }
    expect(terminal.history()).not.toMatch(/error|not found|unknown/i);
  }
});

test("suggestions follow the command line's grammar", async () => {
  await using box = new Sandbox();
  box.write(".codex-accounts/team/auth.json", "{}");
  const complete = async (line: string) => {
    const ctx = contextIn(box);
    expect(await main(ctx, ["complete", "--", ...line.split(" ")])).toBe(0);
    return ctx.stdout.match(/^\S+/gm) ?? [];
  };
  await register(box, "personal");
  for (const line of ["swap", "swap force", "handoff restart now", "handoff save"]) {
    expect(await complete(`swap-guard ${line} pe`)).toEqual(["personal"]);
  }
  expect(await complete("codex-swap te")).toEqual(["team"]);
  expect(await complete("codex-swap use te")).toEqual(["team"]);
  expect(await complete("overkit config get autoswitch.thr")).toEqual(["autoswitch.threshold"]);
  expect(await complete("cswap config set autoswitch.thr")).toEqual(["autoswitch.threshold"]);
  expect(await complete("/some/where/swap-guard hando")).toEqual(["handoff"]);
  expect(await complete("ctx-watch ")).toEqual(["status"]);
  expect(await complete("statusline --")).toEqual(["--help"]);
  for (const line of ["cswap prob", "cswap run work -- --", "cswap nonsense ", "constructor x", "cswap"]) {
    expect(await complete(line)).toEqual([]);
  }
});
