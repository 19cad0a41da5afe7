// What is wrong with a machine, for the list and for doctor.
import { version } from "../../../package.json";
import type { Context } from "../../core/context.ts";
import { formatAge } from "../../core/time.ts";
import { overkitOn } from "../../services/remote/trouble.ts";
import surveyFleet, { type Report } from "./survey.ts";

/** `fix` is a command to run on this machine. Where that alone will not do, `advice` says what else, and ends with it. */
export type Finding = { problem: string; fix: string; advice?: string };

/** Asks every machine. With none added it runs nothing. */
export async function fleetFindings(ctx: Context): Promise<Finding[]> {
  return (await surveyFleet(ctx)).flatMap((report) => machineFindings(report, ctx.now()));
}

export function machineFindings({ host, seen, trouble }: Report, now: number): Finding[] {
  if (trouble) {
    const since = seen ? ` It last answered ${formatAge(now - seen.at)} ago.` : "";
    return [{ problem: trouble.problem + since, fix: trouble.command, advice: trouble.advice }];
  }
  if (!seen) return [];
  const outdated = { problem: `${host} has overkit ${seen.version}, not ${version}.`, fix: overkitOn(host, "update") };
  const dead = seen.state.accounts.filter(({ login }) => login !== "ok" && login !== "unreadable");
  return [
    ...(Bun.semver.order(seen.version, version) < 0 ? [outdated] : []),
    ...dead.map(({ name, number, login }) => ({
      problem: `The login of ${name} on ${host} is dead (${login}).`,
      fix: `fleet login ${host} ${number}`,
    })),
  ];
}
