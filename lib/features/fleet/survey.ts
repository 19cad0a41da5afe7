// Asks every machine how it is doing, and remembers the answers for when it cannot say.
import type { Context } from "../../core/context.ts";
import { deleteNote, readNote, writeNote } from "../../core/notes.ts";
import { tryAsking } from "../../services/remote/ask.ts";
import { readMachines } from "../../services/remote/machines.ts";
import { ownReadings, takeReadings } from "../../services/remote/readings.ts";
import type { Trouble } from "../../services/remote/trouble.ts";
import { type MachineState, STATUS } from "./requests/status.ts";
import { writeTally } from "./tally.ts";

export type Sighting = { at: number; version: string; state: MachineState };

/** With `trouble`, `seen` is the last answer that the machine gave. */
export type Report = { host: string; seen?: Sighting; trouble?: Trouble };

/** Also the statusline's refresh. */
export default async function surveyFleet(ctx: Context): Promise<Report[]> {
  const reports = await Promise.all(readMachines(ctx).map((host) => surveyMachine(ctx, host)));
  recount(ctx);
  return reports;
}

export async function surveyMachine(ctx: Context, host: string): Promise<Report> {
  const outcome = await tryAsking(ctx, host, STATUS, { readings: ownReadings(ctx, { refusals: false }) });
  if (!outcome.trouble) takeReadings(ctx, outcome.output.readings);
  const report: Report = outcome.trouble
    ? { host, seen: lastReport(ctx, host)?.seen, trouble: outcome.trouble }
    : { host, seen: { at: ctx.now(), version: outcome.version, state: outcome.output.state } };
  writeNote(ctx, "machine", host, report);
  return report;
}

export function forgetMachine(ctx: Context, host: string): void {
  deleteNote(ctx, "machine", host);
  recount(ctx);
}

/** Brings the statusline's row in line with the last reports. */
export function recount(ctx: Context): void {
  const reports = readMachines(ctx).map((host) => lastReport(ctx, host));
  const answers = reports.flatMap((report) => (report?.seen && !report.trouble ? [report.seen] : []));
  const sessions = answers.reduce((sum, { state }) => sum + state.sessions, 0);
  const at = Math.min(ctx.now(), ...answers.map((seen) => seen.at));
  writeTally(ctx, { at, machines: reports.length, answering: answers.length, sessions });
}

export function lastReport(ctx: Context, host: string): Report | undefined {
  return readNote<Report>(ctx, "machine", host);
}
