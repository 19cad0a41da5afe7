// Tells from what one client process said how it ended.
import { isAccountSwitchRefusal, type StreamEvent } from "../../clients/claude/headless.ts";
import { isRenewalClash, type Refusal, refusalFromMessage } from "../../clients/claude/limits.ts";
import type { Outcome } from "./job.ts";

export type Ending = { outcome: Outcome; problem?: string };

export type Observed = {
  hasStarted: boolean;
  hasReplied: boolean;
  lastWords: string;
  /** One for each turn that ended well. A message or a background task can start a turn after the answer. */
  answers: string[];
  deniedTools: string[];
  usedExtraUsage: boolean;
  failure?: Extract<StreamEvent, { type: "failure" }>;
  result?: Extract<StreamEvent, { type: "result" }>;
};

export type Verdict = Ending & { refusal?: Refusal; isRenewalClash?: boolean };

export const NOTHING_OBSERVED: Observed = {
  hasStarted: false,
  hasReplied: false,
  lastWords: "",
  answers: [],
  deniedTools: [],
  usedExtraUsage: false,
};

export function observe(seen: Observed, event: StreamEvent): Observed {
  switch (event.type) {
    case "started":
      // Background work can start a further turn, and then the earlier result is not the last word.
      return { ...seen, hasStarted: true, result: undefined };
    case "reply":
      return { ...seen, hasReplied: true, lastWords: (!event.isSubagent && event.text) || seen.lastWords };
    case "reading":
      return { ...seen, usedExtraUsage: seen.usedExtraUsage || event.isUsingExtra };
    case "failure":
      return { ...seen, failure: event };
    case "result":
      return {
        ...seen,
        result: event,
        deniedTools: [...new Set([...seen.deniedTools, ...event.deniedTools])],
        ...(!event.isError && { answers: [...seen.answers, event.text], lastWords: "" }),
      };
  }
}

/** `interruption` is why the runner ended the process, if it did. An answer that was complete by then still counts. */
export function judge(seen: Observed, exit: { code: number; stderr: string }, interruption?: Ending): Verdict {
  const { result, failure } = seen;
  if (result && !result.isError) {
    if (seen.deniedTools.length === 0) return { outcome: "done" };
    return { outcome: "denied", problem: `Permission was refused for ${seen.deniedTools.join(", ")}.` };
  }
  if (interruption) return interruption;
  const problem = result?.text || exit.stderr.trim() || `Claude Code ended with code ${exit.code} and no result.`;
  if (result?.isCap) {
    const refusal = failure?.refusal ?? refusalFromMessage(problem) ?? { kind: "other" };
    return { outcome: "capped", problem, refusal };
  }
  if (isRenewalClash(problem)) return { outcome: "crashed", problem, isRenewalClash: true };
  if (!seen.hasReplied && isAccountSwitchRefusal(problem)) return { outcome: "refused", problem };
  return { outcome: result && failure?.error === "authentication_failed" ? "logged-out" : "crashed", problem };
}
