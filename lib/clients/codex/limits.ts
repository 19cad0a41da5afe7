// Codex 0.177.4's rate limits, which its app server and its rollouts give under different field names.
import { isPossiblePercent } from "../../core/text.ts";
import { SECOND } from "../../core/time.ts";

/** Which of a plan's windows is "primary" differs between plans, so a window is known by its length. */
export type CodexWindow = { minutes?: number; percent: number; resetsAt?: number };

/** The plan's own limits, or a further set such as one model's, as they stood at `readAt`. */
export type Bucket = {
  id: string;
  name?: string;
  windows: CodexWindow[];
  readAt: number;
  /** Whether work past a limit is served, and paid for with credits. */
  hasCredits?: boolean;
};

export const PLAN_BUCKET = "codex";

/** None without a usable figure. Codex gives the time of the reset in seconds. */
export function windowOf(percent = Number.NaN, minutes?: number, resetsAt?: number): CodexWindow[] {
  return isPossiblePercent(percent) ? [{ percent, minutes, resetsAt: resetsAt && resetsAt * SECOND }] : [];
}
