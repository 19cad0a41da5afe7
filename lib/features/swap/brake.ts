// The client puts no limit on turns that a message starts, so a wake onto a capped account would loop without this.
import { inTransaction } from "../../accounts/logins/state.ts";
import type { Context } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { HOUR, hasElapsed } from "../../core/time.ts";

/** One session's wakes of one kind in the last hour. An `occasion` is what changed, such as a switch. */
type Wakes = { occasion: string; at: number }[];

export type Permit = { verdict: "granted" | "repeated" | "exhausted"; wakes: Wakes };

function judgeWake(earlier: Wakes, occasion: string, perHour: number, now: number): Permit {
  const wakes = earlier.filter(({ at }) => !hasElapsed(at, HOUR, now));
  if (wakes.some((wake) => wake.occasion === occasion)) return { verdict: "repeated", wakes };
  if (wakes.length + 1 > perHour) return { verdict: "exhausted", wakes };
  return { verdict: "granted", wakes: [...wakes, { occasion, at: now }] };
}

export function requestWake(
  ctx: Context,
  request: { sessionId: string; kind: "swap" | "retry"; occasion: string; perHour: number },
): Permit {
  const { sessionId, kind, occasion, perHour } = request;
  // A session's subagents fail side by side, and the transaction makes their hooks take turns.
  return inTransaction(ctx, () => {
    const earlier = readNote<{ wakes: Wakes }>(ctx, `${kind}-wakes`, sessionId)?.wakes ?? [];
    const permit = judgeWake(earlier, occasion, perHour, ctx.now());
    if (permit.verdict === "granted") writeNote(ctx, `${kind}-wakes`, sessionId, { wakes: permit.wakes });
    return permit;
  });
}
