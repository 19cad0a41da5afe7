// Asks the client for an account's usage, which also renews its login. Only a detached worker runs this, since a
// client that is killed in mid-refresh takes the login with it.

import { readGlobalConfig, usageFetchedAt } from "../../clients/claude/global-config.ts";
import { isDatedAhead } from "../../clients/claude/login.ts";
import { defaultProfile, type Profile } from "../../clients/claude/profile.ts";
import { requestUsage } from "../../clients/claude/usage-request.ts";
import type { Context } from "../../core/context.ts";
import { quietly } from "../../core/failures.ts";
import { requireRoomForLogin } from "../../core/files.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { MINUTE } from "../../core/time.ts";
import { type Account, homeOf } from "../logins/account.ts";
import { storageKey } from "../logins/labels.ts";
import { reconcile } from "../logins/reconcile.ts";
import { type Roster, readRoster } from "../logins/roster.ts";
import { readMetered, updateUsage } from "./record.ts";
import { isProbeDue, needsRenewal } from "./refresh.ts";
import { withProbeReading } from "./usage.ts";

// Each client takes about 130 MB.
const PROBES_AT_ONCE = 4;
const TURN_WAIT = 2 * MINUTE;

/** Probes those of the accounts that are due, or waits for the process that is already doing so. */
export async function probeAccounts(ctx: Context, ids: string[], maxAge: number): Promise<void> {
  const queue = [...ids];
  const work = async (): Promise<void> => {
    for (let id = queue.shift(); id !== undefined; id = queue.shift()) {
      await quietly(ctx, "usage probe", () => probeAccount(ctx, id, maxAge));
    }
  };
  await Promise.all(Array.from({ length: PROBES_AT_ONCE }, work));
}

function probeMutexName(id: string): string {
  return `probe-${storageKey(id)}`;
}

async function probeAccount(ctx: Context, id: string, maxAge: number): Promise<void> {
  using turn = await acquireMutex(ctx, probeMutexName(id), TURN_WAIT);
  const roster = await reconcile(ctx);
  const account = roster.accounts.find((one) => one.id === id);
  const startedAt = ctx.now();
  if (!turn || !account || !isProbeDue(readMetered(ctx, account), maxAge, startedAt)) return;
  // Counted as failed until it succeeds, so that the back-off also holds when this process dies.
  updateUsage(ctx, id, (usage) => ({
    ...usage,
    probe: { ...usage.probe, startedAt, failures: (usage.probe?.failures ?? 0) + 1 },
  }));
  const profile = profileToProbe(ctx, roster, account);
  requireRoomForLogin(profile.dir);
  const report = await requestUsage(ctx, profile);
  await reconcile(ctx);
  const changedHands = profile.isDefault && readRoster(ctx).liveSince !== roster.liveSince;
  if (!report || changedHands) return;
  const readAt = Math.min(ctx.now(), usageFetchedAt(readGlobalConfig(profile)) ?? startedAt);
  updateUsage(ctx, id, (usage) => ({
    ...withProbeReading(usage, report, readAt),
    probe: { startedAt, failures: 0, succeededAt: ctx.now() },
  }));
}

// In its home a reading is the account's own whatever is switched meanwhile. But a loan cannot be renewed there.
function profileToProbe(ctx: Context, roster: Roster, account: Account): Profile {
  const mayHaveLapsed = needsRenewal(account, ctx.now()) || isDatedAhead(account.login, ctx.now());
  return account === roster.live && mayHaveLapsed ? defaultProfile(ctx) : homeOf(account);
}
