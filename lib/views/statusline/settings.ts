import type { Context, Environment } from "../../core/context.ts";
import { choiceSetting, readSetting, textSetting } from "../../core/settings.ts";

export const STATUSLINE_USE = choiceSetting({
  key: "statusline.use",
  description: "Which statusline install sets up: overkit's, both (yours with overkit's rows below), or your own",
  default: "overkit",
  choices: ["overkit", "both", "own"],
});

export const STATUSLINE_COMMAND = textSetting({
  key: "statusline.command",
  description: "Your own statusline, where both are shown. Without it, the one that you had at install is used",
  default: "",
});

export const STATUSLINE_HIDE = textSetting({
  key: "statusline.hide",
  description: "Parts of the statusline to leave out, with commas between them, such as: others, sessions",
  default: "",
});

/** Tells whether the user has hidden a part, in the settings or with SWAP_HIDE_<NAME>=1. */
export function hiddenParts(ctx: Context): (name: string) => boolean {
  const names = readSetting(ctx, STATUSLINE_HIDE)
    .toLowerCase()
    .split(/[\s,]+/);
  return (name) =>
    names.includes(name) || !/^(|0|false|no|off)$/i.test(ctx.env[`SWAP_HIDE_${name.toUpperCase()}`] ?? "");
}

// Setting up the JIT takes a seventh of a render's time, and Bun 1.5 can be told to
// leave it out only through the environment.

const USE_JIT = "BUN_JSC_useJIT";

/** What goes before the executable in the command that install registers. */
export const RENDER_PREFIX = `${USE_JIT}=0`;

/** Claude Code and the spend scan run on Bun too and need the JIT, so they must not inherit the prefix. */
export function dropRenderPrefix(env: Environment): void {
  Reflect.deleteProperty(env, USE_JIT);
}
