import { expect, test } from "bun:test";
import { shellPart } from "../../../lib/app/install/program.ts";
import { contextIn } from "../../support/context.ts";
import { accountIn } from "../../support/logins.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { register } from "../commands/cswap/setup.ts";
import { install, link } from "./helpers.ts";

const RC_FILES = { zsh: "zdot/.zshrc", bash: ".bashrc", fish: ".config/fish/config.fish" };

test("a new zsh, bash or fish has the commands and swap, beside the user's aliases", async () => {
  await using box = new Sandbox({ kit: false });
  box.write(".zshenv", 'ZDOTDIR="$HOME/zdot"\necho noise');
  for (const path of Object.values(RC_FILES)) box.write(path, "alias claude='claude --model opus'\n");
  await install(box);
  await register(box, "ann", ...Object.keys(RC_FILES));
  expect(box.exists(".zshrc")).toBe(false);

  const env = { PATH: `${box.tools.folder}:/usr/bin:/bin` };
  for (const shell of Object.keys(RC_FILES)) {
    const terminal = box.terminal([shell, "-ic", `swap ${shell}; overkit --version; alias`], { env });
    expect(await terminal.exitCode()).toBe(0);
    expect(terminal.screen()).toMatch(/^Switched to .*\noverkit \d[\s\S]*claude --model opus/m);
    expect(terminal.screen()).not.toMatch(/error|not found/i);
    expect(accountIn(box)).toBe(shell);
  }

  for (const [shell, path] of Object.entries(RC_FILES)) {
    box.write(path, `alias swap='echo mine'\n${box.read(path).replaceAll(/(swap|<<<|>>>)\n/g, "$1\r\n")}`);
    const terminal = box.terminal([shell, "-ic", "swap; overkit --version"], { env });
    expect(await terminal.exitCode()).toBe(0);
    expect(terminal.screen()).toMatch(/^(noise\n)?mine\noverkit [\d.]+$/);
  }
});

test("on macOS, bash gets the one profile that a login shell reads", async () => {
  await using box = new Sandbox({ kit: false });
  const blocks = async () => {
    const edits = await shellPart.edits(contextIn(box, { platform: "darwin" }), {});
    return edits.filter(({ kind }) => kind === "block").map(({ path }) => path);
  };
  expect(await blocks()).toEqual([box.path(".bash_profile")]);
  const profile = box.write(".profile", "");
  expect(await blocks()).toEqual([profile]);
  link(box, ".bashrc", ".profile");
  expect(await blocks()).toHaveLength(1);
});
