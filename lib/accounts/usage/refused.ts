import type { Refusal } from "../../clients/claude/limits.ts";
import { isSameLimit } from "../../clients/claude/limits.ts";
import { HOUR, MINUTE } from "../../core/time.ts";
import { activeBlocks, type Usage, withBlock } from "./usage.ts";

const UNKNOWN_RESET = HOUR;
const OVERDUE_RESET = 5 * MINUTE;

/** Blocks the account until the reset: the one the server named, else the one already known, else a guess. */
export function withRefusal(usage: Usage, { kind, model, resetsAt }: Refusal, at: number): Usage {
  const block = { kind, model, at };
  if (kind === "credits") return withBlock(usage, block);
  if (resetsAt !== undefined)
    return withBlock(usage, { ...block, until: resetsAt > at ? resetsAt : at + OVERDUE_RESET });
  if (activeBlocks(usage, at).some((known) => isSameLimit(known, block))) return usage;
  const metered = usage.windows.find((window) => isSameLimit(window, block))?.resetsAt ?? 0;
  return withBlock(usage, { ...block, until: metered > at ? metered : at + UNKNOWN_RESET });
}
