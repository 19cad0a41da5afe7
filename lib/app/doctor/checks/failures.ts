import type { Context } from "../../../core/context.ts";
import { type Failure, failureLog, recentFailures } from "../../../core/failures.ts";
import { readNote, writeNote } from "../../../core/notes.ts";
import { plural, truncate } from "../../../core/text.ts";
import { DAY, formatClock, isAhead } from "../../../core/time.ts";
import type { Diagnosis, Problem } from "../../../services/installer/problem.ts";

const MOST_SHOWN = 5;

export default function examineFailures(ctx: Context): Diagnosis {
  const noted = readNote<{ at: number }>(ctx, "doctor", "failures")?.at ?? 0;
  const readUpTo = isAhead(noted, ctx.now()) ? 0 : noted;
  const failures = recentFailures(ctx, Math.max(ctx.now() - DAY, readUpTo + 1)).toReversed();
  const markRead = (): void => writeNote(ctx, "doctor", "failures", { at: failures[0]?.at });
  const kinds = [...Map.groupBy(failures, ({ where, message }) => `${where}\n${message}`).values()];
  const problems = kinds.slice(0, MOST_SHOWN).map((kind): Problem => {
    const { where, at, message } = kind[0] as Failure;
    const when = `${plural(kind.length, "time")}, last at ${formatClock(at, ctx.now())}`;
    return {
      problem: `${where} failed ${when}: ${truncate(message, 300)}`,
      fix: `See ${failureLog(ctx)}. Once the cause is gone, mark them as read: overkit doctor --fix`,
      repair: markRead,
    };
  });
  return { summary: "nothing new in the last day", problems };
}
