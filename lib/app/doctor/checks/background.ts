// Checks what runs with nobody watching: the scheduler, the night queue, other machines, the failure log and
// the databases.
import type { Context } from "../../../core/context.ts";
import { describeDamage, saveDamage, unacknowledgedDamage } from "../../../core/damage.ts";
import { checkDatabase, hasDatabase } from "../../../core/database.ts";
import { failureLog, type LoggedFailure, recentFailures } from "../../../core/failures.ts";
import { readNote, writeNote } from "../../../core/notes.ts";
import { readSetting } from "../../../core/settings.ts";
import { plural, truncate } from "../../../core/text.ts";
import { DAY, formatAge, formatClock, isAhead } from "../../../core/time.ts";
import { fleetFindings } from "../../../features/fleet/overview.ts";
import { formatWindow } from "../../../features/overnight/calendar.ts";
import { readConfig } from "../../../features/overnight/config.ts";
import { countJobs } from "../../../features/overnight/queue.ts";
import { NIGHTS_ENABLED } from "../../../features/overnight/settings.ts";
import { trustedRepos } from "../../../features/overnight/trust.ts";
import type { Diagnosis, Problem } from "../../../services/installer/part.ts";
import { readMachines } from "../../../services/remote/machines.ts";
import { sandboxProblem } from "../../../services/runner/confinement.ts";
import { scheduleProblems } from "../../../services/scheduler/part.ts";
import { readLastTick, readSchedule, schedulePath, TICK_ENABLED } from "../../../services/scheduler/tick.ts";
import { DATABASES } from "../../install/data.ts";

const MOST_SHOWN = 5;

export async function examineScheduler(ctx: Context): Promise<Diagnosis> {
  if (!readSetting(ctx, TICK_ENABLED)) return { summary: `off, because ${TICK_ENABLED.key} is false`, problems: [] };
  const name = readSchedule(schedulePath(ctx))?.scheduler ?? "none, so tasks run while you use Claude Code";
  const lastTick = readLastTick(ctx)?.at;
  return {
    summary: lastTick === undefined ? name : `${name}; last tick ${formatAge(ctx.now() - lastTick)} ago`,
    problems: await scheduleProblems(ctx),
  };
}

export function examineNights(ctx: Context): Diagnosis {
  const window = formatWindow(readConfig(ctx));
  const { queued } = countJobs(ctx);
  if (readSetting(ctx, NIGHTS_ENABLED))
    return { summary: `${plural(queued, "job")} queued for ${window}`, problems: [] };
  const problem = `The night queue holds ${plural(queued, "job")}, but is turned off.`;
  return { problems: queued > 0 ? [{ problem, fix: "Run: overkit queue install" }] : [] };
}

export async function examineSandbox(ctx: Context): Promise<Diagnosis> {
  if (![...trustedRepos(ctx).values()].includes("edit")) return { problems: [] };
  const missing = await sandboxProblem(ctx);
  if (!missing) return { summary: "coding jobs are confined", problems: [] };
  return {
    problems: [{ ...missing, problem: `${missing.problem} Coding jobs can edit, but cannot run tests or checks.` }],
  };
}

export async function examineFleet(ctx: Context): Promise<Diagnosis> {
  const count = readMachines(ctx).length;
  if (count === 0) return { problems: [] };
  const problems = (await fleetFindings(ctx)).map(({ problem, fix, advice }) => ({
    problem,
    fix: advice ?? `Run: ${fix}`,
  }));
  return { summary: `${plural(count, "machine")} answering`, problems };
}

export function examineFailures(ctx: Context): Diagnosis {
  const noted = readNote<{ at: number }>(ctx, "doctor", "failures")?.at ?? 0;
  const readUpTo = isAhead(noted, ctx.now()) ? 0 : noted;
  const failures = recentFailures(ctx, Math.max(ctx.now() - DAY, readUpTo + 1)).toReversed();
  const markRead = (): void => writeNote(ctx, "doctor", "failures", { at: failures[0]?.at });
  const kinds = [...Map.groupBy(failures, ({ where, message }) => `${where}\n${message}`).values()];
  const problems = kinds.slice(0, MOST_SHOWN).map((kind): Problem => {
    const { where, at, message } = kind[0] as LoggedFailure;
    const when = `${plural(kind.length, "time")}, last at ${formatClock(at, ctx.now())}`;
    return {
      problem: `${where} failed ${when}: ${truncate(message, 300)}`,
      fix: `See ${failureLog(ctx)}. Once the cause is gone, mark them as read: overkit doctor --fix`,
      repair: markRead,
    };
  });
  return { summary: "nothing new in the last day", problems };
}

export function examineDatabases(ctx: Context): Diagnosis {
  const awaited = unacknowledgedDamage(ctx).map(({ database }) => database);
  const present = DATABASES.filter(({ name }) => awaited.includes(name) || hasDatabase(ctx, name));
  for (const spec of present) checkDatabase(ctx, spec);
  const problems = unacknowledgedDamage(ctx).map((damage) => ({
    problem: describeDamage(ctx, damage),
    fix: "Look over what it held, and then acknowledge this: overkit doctor --fix",
    repair: () => saveDamage(ctx, { ...damage, isAcknowledged: true }),
  }));
  return { summary: "intact", problems };
}
