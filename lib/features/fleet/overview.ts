// Shows the machines as a table and as JSON, and lists what is wrong with each for the table and for doctor.
import { version } from "../../../package.json";
import type { Context } from "../../core/context.ts";
import { type Screen, table } from "../../core/text.ts";
import { formatAge, isoSeconds } from "../../core/time.ts";
import { isOffline, overkitOn } from "../../services/remote/ask.ts";
import { NO_MACHINES } from "../../services/remote/machines.ts";
import { type MachineReport, type MachineState, surveyFleet } from "./survey.ts";

const HEADINGS = ["Machine", "State", "Sessions", "Load", "Memory", "Version", "Accounts"];
const NARROW = { below: 70, without: ["Memory", "Version"] };
const GIB = 1024 ** 3;

export function renderMachines(reports: MachineReport[], screen: Screen): string {
  if (reports.length === 0) return NO_MACHINES;
  const rows = [
    HEADINGS.map((heading) => screen.paint("dim", heading)),
    ...reports.map((report) => row(report, screen)),
  ];
  const warnings = reports
    .flatMap((report) => machineFindings(report, screen.now))
    .map(({ problem, fix }) => `${screen.paint("yellow", `⚠ ${problem}`)} Run: ${fix}`);
  const isShown = (_cell: string, index: number): boolean =>
    screen.columns >= NARROW.below || !NARROW.without.includes(HEADINGS[index] ?? "");
  const shown = rows.map((cells) => cells.filter(isShown));
  return [table(shown, screen.columns), warnings.join("\n")].filter(Boolean).join("\n\n");
}

export function reportJson({ host, seen, trouble }: MachineReport): object {
  return {
    host,
    online: !trouble,
    error: trouble ? { kind: trouble.kind, message: trouble.problem, fix: trouble.command } : null,
    seenAt: seen ? isoSeconds(seen.at) : null,
    version: seen?.version ?? null,
    state: seen?.state ?? null,
  };
}

function row({ host, seen, trouble }: MachineReport, { now, paint }: Screen): string[] {
  const age = seen ? `, as of ${formatAge(now - seen.at)} ago` : "";
  const state = trouble ? paint("red", `${isOffline(trouble) ? "offline" : "error"}${age}`) : paint("green", "up");
  if (!seen) return [host, state];
  const { sessions, busy, load, cores, memoryUsed, memoryTotal } = seen.state;
  const cells = [
    busy > 0 ? `${sessions} (${busy} busy)` : String(sessions),
    `${load.toFixed(1)}/${cores}`,
    `${(memoryUsed / GIB).toFixed(1)}/${Math.round(memoryTotal / GIB)} GB`,
    seen.version,
    accountsCell(seen.state),
  ];
  return [host, state, ...cells.map((cell) => (trouble ? paint("dim", cell) : cell))];
}

// The live account comes first, where a narrow terminal does not cut it off.
function accountsCell({ accounts, unregisteredEmail }: MachineState): string {
  const names = accounts
    .toSorted((one, other) => Number(other.live) - Number(one.live))
    .map(({ name, live, login }) => `${live ? "● " : ""}${name}${login === "ok" ? "" : ` (${login})`}`);
  return [...(unregisteredEmail ? [`● ${unregisteredEmail} (unregistered)`] : []), ...names].join(", ") || "none";
}

/** `fix` is a command to run on this machine. `advice` adds any other step, and ends with that command. */
export type FleetFinding = { problem: string; fix: string; advice?: string };

/** Asks every machine. With none added it runs nothing. */
export async function fleetFindings(ctx: Context): Promise<FleetFinding[]> {
  return (await surveyFleet(ctx)).flatMap((report) => machineFindings(report, ctx.now()));
}

function machineFindings({ host, seen, trouble }: MachineReport, now: number): FleetFinding[] {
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
