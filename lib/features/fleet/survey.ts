// Asks every machine for its status, and keeps the last answer to show while a machine is offline.

import { statSync } from "node:fs";
import { availableParallelism, freemem, hostname, loadavg, totalmem } from "node:os";
import * as v from "valibot";
import { accountName, loginState } from "../../accounts/logins/account.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { allProfiles, type Roster, readRoster } from "../../accounts/logins/roster.ts";
import { liveSessions } from "../../clients/claude/sessions.ts";
import type { Context } from "../../core/context.ts";
import { deleteNote, readNote, writeNote } from "../../core/notes.ts";
import { sum } from "../../core/sum.ts";
import { shortHash } from "../../core/text.ts";
import { darwinAvailableMemory } from "../../os/darwin.ts";
import { usesKeychain } from "../../os/keychain.ts";
import type { MachineFailure } from "../../services/remote/ask.ts";
import { tryAsking } from "../../services/remote/ask.ts";
import { readMachines } from "../../services/remote/machines.ts";
import { Amount, Count, defineRequest, Label } from "../../services/remote/protocol.ts";
import { ownReadings, Readings, takeReadings } from "../../services/remote/readings.ts";
import { writeTally } from "./tally.ts";

const AccountState = v.object({
  number: Count,
  name: Label,
  email: Label,
  live: v.boolean(),
  login: v.picklist(["ok", "expired", "rejected", "signed-out", "unreadable"]),
});

const MachineState = v.object({
  /** Identifies one user's install, whichever host name reaches it. */
  id: Label,
  sessions: Count,
  busy: Count,
  accounts: v.pipe(v.array(AccountState), v.maxLength(1000)),
  /** Set when the live login is not a registered account. */
  unregisteredEmail: v.optional(Label),
  load: Amount,
  cores: Count,
  memoryUsed: Amount,
  memoryTotal: Amount,
});

export type MachineState = v.InferOutput<typeof MachineState>;

/** Asks for a machine's status. The two machines also exchange their usage readings. */
export const STATUS = defineRequest({
  name: "status",
  input: v.object({ readings: Readings }),
  output: v.object({ state: MachineState, readings: Readings }),
  async answer(ctx, { readings }) {
    // Over ssh a Mac's keychain is usually locked, which says nothing about the logins in it.
    const roster = usesKeychain(ctx) ? readRoster(ctx) : await reconcile(ctx);
    takeReadings(ctx, readings);
    return { state: ownState(ctx, roster), readings: ownReadings(ctx, { refusals: false }) };
  },
});

function ownState(ctx: Context, roster: Roster): MachineState {
  // Headless runs register too, overkit's own probes among them.
  const sessions = allProfiles(ctx, roster)
    .flatMap(liveSessions)
    .filter(({ entrypoint }) => !entrypoint?.startsWith("sdk"));
  return {
    id: installId(ctx),
    sessions: sessions.length,
    busy: sessions.filter(({ status }) => status === "busy").length,
    accounts: roster.accounts.map((account) => ({
      number: account.number,
      name: accountName(account),
      email: account.email,
      live: account.id === roster.live?.id,
      login: loginState(account, ctx.now()),
    })),
    unregisteredEmail: roster.unregisteredEmail,
    load: loadavg()[0] ?? 0,
    cores: availableParallelism(),
    memoryUsed: totalmem() - availableMemory(ctx),
    memoryTotal: totalmem(),
  };
}

// On a Mac, `freemem` leaves out the caches, which fill most of its memory.
function availableMemory(ctx: Context): number {
  const percent = ctx.platform === "darwin" ? darwinAvailableMemory() : undefined;
  return percent === undefined ? freemem() : Math.round((totalmem() * percent) / 100);
}

// Two machines can share a host name, and a cloned disk or a network home shares the folder, so the id combines both.
function installId(ctx: Context): string {
  const folder = statSync(ctx.paths.program, { throwIfNoEntry: false });
  return shortHash([hostname(), ctx.paths.program, folder?.ino, folder?.birthtimeMs].join(), 16);
}

type LastAnswer = { at: number; version: string; state: MachineState };

/** With `trouble`, `seen` is the last answer that the machine gave. */
export type MachineReport = { host: string; seen?: LastAnswer; trouble?: MachineFailure };

/** Also the statusline's refresh. */
export async function surveyFleet(ctx: Context): Promise<MachineReport[]> {
  const reports = await Promise.all(readMachines(ctx).map((host) => surveyMachine(ctx, host)));
  updateTally(ctx);
  return reports;
}

export async function surveyMachine(ctx: Context, host: string): Promise<MachineReport> {
  const outcome = await tryAsking(ctx, host, STATUS, { readings: ownReadings(ctx, { refusals: false }) });
  if (!outcome.trouble) takeReadings(ctx, outcome.output.readings);
  const report: MachineReport = outcome.trouble
    ? { host, seen: lastReport(ctx, host)?.seen, trouble: outcome.trouble }
    : { host, seen: { at: ctx.now(), version: outcome.version, state: outcome.output.state } };
  writeNote(ctx, "machine", host, report);
  return report;
}

export function forgetMachine(ctx: Context, host: string): void {
  deleteNote(ctx, "machine", host);
  updateTally(ctx);
}

/** Brings the statusline's row in line with the last reports. */
export function updateTally(ctx: Context): void {
  const reports = readMachines(ctx).map((host) => lastReport(ctx, host));
  const answers = reports.flatMap((report) => (report?.seen && !report.trouble ? [report.seen] : []));
  const sessions = sum(answers.map(({ state }) => state.sessions));
  const at = Math.min(ctx.now(), ...answers.map((seen) => seen.at));
  writeTally(ctx, { at, machines: reports.length, answering: answers.length, sessions });
}

export function lastReport(ctx: Context, host: string): MachineReport | undefined {
  return readNote<MachineReport>(ctx, "machine", host);
}
