import type { Context } from "../../core/context.ts";
import { readSetting, textSetting } from "../../core/settings.ts";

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
