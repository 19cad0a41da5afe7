import { version } from "../../../package.json";
import type { Context } from "../../core/context.ts";
import { redactSecrets } from "../../core/failures.ts";
import { versionedJson } from "../../core/json.ts";
import { oneLine, type Paint, padEnd, plural } from "../../core/text.ts";
import { type CheckResult, type Checkup, problemsIn } from "./examine.ts";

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
export function checkupJson(ctx: Context, { results, fixed, failedRepairs }: Checkup, hosts: string[]): string {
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
