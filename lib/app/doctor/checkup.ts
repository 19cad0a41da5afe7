// Runs doctor's checks and repairs, and reports the result for a person or as JSON.

import { version } from "../../../package.json";
import type { Context } from "../../core/context.ts";
import { describeError, unlessItFails } from "../../core/errors.ts";
import { redactSecrets } from "../../core/failures.ts";
import { versionedJson } from "../../core/json.ts";
import { oneLine, type Paint, padEnd, plural } from "../../core/text.ts";
import { isInstalled } from "../../services/installer/manifest.ts";
import type { Diagnosis, DoctorCheck, Problem } from "../../services/installer/part.ts";
import { problemFromError } from "../../services/installer/part.ts";
import { readMachines } from "../../services/remote/machines.ts";

export type CheckResult = Diagnosis & { name: string };

/** `fixed` is what was wrong before the repairs and no longer is. */
export type Checkup = { results: CheckResult[]; fixed: string[]; failedRepairs: string[] };

/** Runs every check. With `shouldRepair` it then fixes what is safe to fix, and runs them again. */
export async function checkUp(ctx: Context, checks: DoctorCheck[], shouldRepair = false): Promise<Checkup> {
  const results = await examineAll(ctx, checks);
  const repairs = new Set(problemsIn(results).flatMap(({ repair }) => repair ?? []));
  if (!shouldRepair || repairs.size === 0) return { results, fixed: [], failedRepairs: [] };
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

export async function checkAgain(ctx: Context, before: Checkup, checks: DoctorCheck[]): Promise<Checkup> {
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
  const relevant = checks.filter(({ needsInstall }) => !needsInstall || isInstalled(ctx));
  return (await Promise.all(relevant.map((check) => runCheck(ctx, check))))
    .map((result) => ({ ...result, problems: result.problems.filter(isFirstReport) }))
    .filter(({ summary, problems }) => summary !== undefined || problems.length > 0);
}

async function runCheck(ctx: Context, { name, examine }: DoctorCheck): Promise<CheckResult> {
  try {
    const { summary, problems } = await examine(ctx);
    return { name, summary: problems.length > 0 ? undefined : summary, problems };
  } catch (error) {
    return { name, problems: [problemFromError(error)] };
  }
}

const WEB_ADDRESS = /\b[a-z][a-z\d]*:\/\/[^\s"')]+/gi;
const EMAIL_ADDRESS = /[\p{L}\p{N}.%+'_-]+@[\p{L}\p{N}-]+(?:\.[\p{L}\p{N}-]+)+/gu;
const IP_ADDRESS = /\b\d{1,3}(?:\.\d{1,3}){3}\b|\b[\da-f]{4}:(?:[\da-f]{0,4}:){1,6}[\da-f]{1,4}\b/gi;

/** `fixCommand` is how the reader asks for the repairs. */
export function describeCheckup(checkup: Checkup, paint: Paint, fixCommand: string): string {
  const { results, fixed, failedRepairs } = checkup;
  const width = Math.max(...results.map(({ name }) => name.length));
  const repairs = [
    ...fixed.map((problem) => `${paint("green", "Fixed:")} ${shown(problem)}`),
    ...failedRepairs.map((cause) => `${paint("red", "A repair failed:")} ${shown(cause)}`),
  ];
  const problems = problemsIn(results);
  const repairable = problems.filter(({ repair }) => repair).length;
  const advice =
    repairable > 0 ? ` To fix ${repairable < problems.length ? `${repairable} of them` : "that"}: ${fixCommand}` : "";
  const verdict = problems.length > 0 ? `${plural(problems.length, "problem")}.${advice}` : "No problems.";
  const rows = results.flatMap((result) => rowsOf(result, paint, width));
  return [repairs.join("\n"), rows.join("\n"), verdict].filter(Boolean).join("\n\n");
}

/** For a bug report: with no secret, address, home folder or name of a machine. */
export function checkupJson(ctx: Context, { results, fixed, failedRepairs }: Checkup): string {
  // If the list is damaged, the Fleet check has said so and the report holds no machine's name to hide.
  const hosts = unlessItFails(() => readMachines(ctx)) ?? [];
  // ssh's own messages name a machine without its user.
  const names = hosts.flatMap((host, index) => [host, host.replace(/^.*@/, "")].map((name) => ({ name, index })));
  const anonymous = (text: string): string =>
    names
      .toSorted((one, other) => other.name.length - one.name.length)
      .reduce(
        (rest, { name, index }) => rest.replace(asWord(name), `[machine ${index + 1}]`),
        redactSecrets(text).replace(asWord(ctx.paths.home), "~"),
      )
      .replace(WEB_ADDRESS, "[address]")
      .replace(EMAIL_ADDRESS, "[address]")
      .replace(IP_ADDRESS, "[address]");
  return versionedJson({
    version,
    platform: `${ctx.platform}-${process.arch}`,
    ok: problemsIn(results).length === 0,
    checks: results.map(({ name, summary, problems }) => ({
      name,
      summary: summary === undefined ? null : anonymous(summary),
      problems: problems.map(({ problem, fix, repair }) => ({
        problem: anonymous(problem),
        fix: anonymous(fix),
        repairable: repair !== undefined,
      })),
    })),
    fixed: fixed.map(anonymous),
    failedRepairs: failedRepairs.map(anonymous),
  });
}

function rowsOf({ name, summary = "", problems }: CheckResult, paint: Paint, width: number): string[] {
  if (problems.length === 0) return [`${paint("green", "✓")} ${padEnd(name, width)}  ${shown(summary)}`];
  return problems.flatMap(({ problem, fix }) => [
    `${paint("red", "✗")} ${padEnd(name, width)}  ${shown(problem)}`,
    `${" ".repeat(width + 4)}${paint("cyan", shown(fix))}`,
  ]);
}

function shown(text: string): string {
  return oneLine(redactSecrets(text));
}

function asWord(text: string): RegExp {
  return new RegExp(`(?<![\\w-])${RegExp.escape(text)}(?![\\w-])`, "g");
}
