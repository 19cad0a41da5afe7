import { KitError } from "../../../core/errors.ts";
import { oneLine } from "../../../core/text.ts";
import { type Layout, PRESETS, parseLayout, SEGMENTS } from "../../../views/statusline/layout.ts";

export const ASCII_FLAG = { ascii: { type: "boolean", description: "Use no symbols or emoji" } } as const;

export const SEGMENT_NAMES = `The segments are: ${SEGMENTS.join(", ")}.`;

export function requireLayout(text: string): Layout {
  const layout = parseLayout(text);
  if (layout) return layout;
  const unknown = text.split(/[\s,/]+/).find((word) => word && !SEGMENTS.some((name) => name === word.toLowerCase()));
  const problem = unknown ? `"${oneLine(unknown)}" is not a segment.` : "Name a segment.";
  throw new KitError("UsageError", problem, `${SEGMENT_NAMES} Or name one preset: ${Object.keys(PRESETS).join(", ")}.`);
}
