import type { Context } from "../../core/context.ts";
import { describeError, expectedError } from "../../core/errors.ts";
import type { Diagnosis, DoctorCheck, Problem } from "../../services/installer/part.ts";
import { CHECKS } from "./table.ts";

export type CheckResult = Diagnosis & { name: string };

/** `fixed` is what was wrong before the repairs and no longer is. */
export type Checkup = { results: CheckResult[]; fixed: string[]; failedRepairs: string[] };

/** Runs every check. With `repair` it then fixes what is safe to fix, and runs them again. */
export async function checkUp(
  ctx: Context,
  options: { repair?: boolean; checks?: DoctorCheck[] } = {},
): Promise<Checkup> {
  const { checks = CHECKS } = options;
  const results = await examineAll(ctx, checks);
  const repairs = new Set(problemsIn(results).flatMap(({ repair }) => repair ?? []));
  if (!options.repair || repairs.size === 0) return { results, fixed: [], failedRepairs: [] };
  const failedRepairs: string[] = [];
  for (const repair of repairs) {
    try {
      await repair(ctx);
    } catch (error) {
      failedRepairs.push(describeError(error));
    }
  }
  return await checkAgain(ctx, { results, fixed: [], failedRepairs }, checks);
}

export async function checkAgain(ctx: Context, before: Checkup, checks: DoctorCheck[] = CHECKS): Promise<Checkup> {
  const results = await examineAll(ctx, checks);
  const remaining = new Set(problemsIn(results).map(({ problem }) => problem));
  const fixed = problemsIn(before.results).flatMap(({ problem }) => (remaining.has(problem) ? [] : [problem]));
  return { ...before, results, fixed: [...before.fixed, ...fixed] };
}

export function problemsIn(results: CheckResult[]): Problem[] {
  return results.flatMap(({ problems }) => problems);
}

async function examineAll(ctx: Context, checks: DoctorCheck[]): Promise<CheckResult[]> {
  const reported = new Set<string>();
  // One broken file can stop several checks, and is named once.
  const isFirstReport = ({ problem }: Problem): boolean => {
    const wasReported = reported.has(problem);
    reported.add(problem);
    return !wasReported;
  };
  return (await Promise.all(checks.map((check) => runCheck(ctx, check))))
    .map((result) => ({ ...result, problems: result.problems.filter(isFirstReport) }))
    .filter(({ summary, problems }) => summary !== undefined || problems.length > 0);
}

async function runCheck(ctx: Context, { name, examine }: DoctorCheck): Promise<CheckResult> {
  try {
    const { summary, problems } = await examine(ctx);
    return { name, summary: problems.length > 0 ? undefined : summary, problems };
  } catch (error) {
    const expected = expectedError(error);
    const problem = expected
      ? { problem: expected.message, fix: expected.fix ?? "Fix that, and run overkit doctor again." }
      : { problem: `The check failed: ${describeError(error)}`, fix: "Report it, with: overkit doctor --json" };
    return { name, problems: [problem] };
  }
}
