// Which segments the statusline has, in which rows and order, and with which characters.

import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { readSetting, type Setting, switchSetting } from "../../core/settings.ts";

const SESSION = ["model", "folder", "git", "sessions", "account", "cache"] as const;
const METERS = ["context", "5h", "week", "models"] as const;
/** Each of these takes whole rows. */
const LISTS = ["others", "codex", "fleet"] as const;
const NOTICES = ["mapping", "config", "damage", "overnight", "move", "plan", "spend", "update"] as const;

export const SEGMENTS = [...SESSION, ...METERS, ...LISTS, ...NOTICES];

export type SessionSegment = (typeof SESSION | typeof METERS)[number];
export type Segment = (typeof SEGMENTS)[number];
export type Layout = Segment[][];

// The short presets keep the notices that say why a prompt is held, a setting is ignored, data is lost or the account has changed.
export const PRESETS: Record<string, string> = {
  "one-line": "model folder git account context 5h week models cache mapping config damage move",
  "two-lines": `${SESSION.join(" ")} mapping config damage move / ${METERS.join(" ")}`,
  full: [SESSION, METERS, LISTS, NOTICES].map((row) => row.join(" ")).join(" / "),
};

/** Takes a preset's name, or segments with a slash between rows. Gives nothing if a word is neither. */
export function parseLayout(text: string): Layout | undefined {
  const name = text.trim().toLowerCase();
  const words = ((Object.hasOwn(PRESETS, name) && PRESETS[name]) || name).match(/[/\n]|[^\s,/]+/g) ?? [];
  const rows: Layout = [[]];
  for (const word of words) {
    if (word === "/" || word === "\n") rows.push([]);
    else if (isOneOf(LISTS, word)) rows.push([word], []);
    else if (isOneOf(SEGMENTS, word)) rows.at(-1)?.push(word);
    else return undefined;
  }
  const filled = rows.filter((row) => row.length > 0);
  return filled[0] && filled;
}

export function isList(segment: Segment | undefined): boolean {
  return isOneOf(LISTS, segment);
}

function isOneOf<Name extends string>(names: readonly Name[], word: string | undefined): word is Name {
  return names.includes(word as Name);
}

export const STATUSLINE_LAYOUT: Setting<string> = {
  key: "statusline.layout",
  description: "A preset, or the segments in your order with a slash between rows. Try them with: statusline preview",
  default: "full",
  range: `${Object.keys(PRESETS).join(" or ")}, or any of ${SEGMENTS.join(", ")}`,
  schema: v.pipe(
    v.string(),
    v.check((text) => parseLayout(text) !== undefined),
  ),
};

export function readLayout(ctx: Context): Layout | undefined {
  return parseLayout(readSetting(ctx, STATUSLINE_LAYOUT));
}

export const STATUSLINE_ASCII = switchSetting({
  key: "statusline.ascii",
  description: "Draw the statusline without symbols and emoji, for a font that lacks them",
  default: false,
});

const ASCII: Record<string, string> = {
  "█": "#",
  "░": "-",
  "↳": ">",
  "↻": "reset",
  "⚠": "!",
  "·": "-",
  "…": "~",
  "×": "x",
  "→": "->",
  "⇄": "moved",
};

/** Replaces overkit's symbols and drops emoji. The letters of a name stay as they are. */
export function inAscii(text: string): string {
  return text.replace(/\P{ASCII}/gu, (symbol) => ASCII[symbol] ?? symbol).replace(/\p{Extended_Pictographic} ?/gu, "");
}
