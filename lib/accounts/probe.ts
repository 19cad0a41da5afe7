// Asks the client for an account's usage, which also renews its login. Only a detached worker runs this, since a
// client that is killed in mid-refresh takes the login with it.

import { readGlobalConfig, usageFetchedAt } from "../clients/claude/global-config.ts";
import { isDatedAhead } from "../clients/claude/login.ts";
import { defaultProfile } from "../clients/claude/profile.ts";
import { requestUsage } from "../clients/claude/usage-request.ts";
import { askAccountStatus } from "../clients/codex/app-server.ts";
import { loginFile } from "../clients/codex/homes.ts";
import type { Context } from "../core/context.ts";
import { quietly } from "../core/failures.ts";
import { fileStamp } from "../core/files.ts";
import { type CodexAccount, codexAccountById, saveCodexAccount } from "./codex/accounts.ts";
import { withBuckets, withLogin } from "./codex/readings.ts";
import { type Account, homeOf } from "./logins/account.ts";
import { recordFirstMachine } from "./logins/machine.ts";
import { reconcile } from "./logins/reconcile.ts";
import { requireSafeCodexRenewal, requireSafeRenewal } from "./logins/renewal.ts";
import { readRoster } from "./logins/roster.ts";
import { readMetered, updateUsage } from "./usage/record.ts";
import { isProbeDue, lockAccount, needsRenewal } from "./usage/refresh.ts";
import { type Usage, withProbeReading } from "./usage/usage.ts";

type UsageChange = (usage: Usage) => Usage;

// Each client takes about 130 MB.
const PROBES_AT_ONCE = 4;

/** Probes those of the accounts that are due, or waits for the process that is already doing so. */
export async function probeAccounts(ctx: Context, ids: string[], maxAge: number): Promise<void> {
  await quietly(ctx, "usage probe", () => recordFirstMachine(ctx));
  const queue = [...ids];
  const work = async (): Promise<void> => {
    for (let id = queue.shift(); id !== undefined; id = queue.shift()) {
      await quietly(ctx, "usage probe", () => probeAccount(ctx, id, maxAge));
    }
  };
  await Promise.all(Array.from({ length: PROBES_AT_ONCE }, work));
}

async function probeAccount(ctx: Context, id: string, maxAge: number): Promise<void> {
  using lock = await lockAccount(ctx, id);
  const codex = codexAccountById(ctx, id);
  const account = codex ?? (await reconcile(ctx)).accounts.find((one) => one.id === id);
  const startedAt = ctx.now();
  if (!lock || !account || !isProbeDue(readMetered(ctx, account), maxAge, startedAt)) return;
  const wasRenewal = needsRenewal(account, startedAt) || undefined;
  // The probe counts as failed until it succeeds, so that the back-off also holds if this process dies.
  updateUsage(ctx, id, (usage) => ({
    ...usage,
    probe: { ...usage.probe, startedAt, wasRenewal, failures: (usage.probe?.failures ?? 0) + 1 },
  }));
  const change = codex ? await askCodex(ctx, codex) : await askClaude(ctx, account);
  if (change)
    updateUsage(ctx, id, (usage) => ({
      ...change(usage),
      probe: { startedAt, wasRenewal, failures: 0, succeededAt: ctx.now() },
    }));
}

async function askClaude(ctx: Context, account: Account): Promise<UsageChange | undefined> {
  const startedAt = ctx.now();
  const { live, liveSince } = readRoster(ctx);
  // A reading taken in the home is this account's even if a switch happens meanwhile. But the live account's home has
  // only a loan, which cannot be renewed there.
  const mayHaveLapsed = needsRenewal(account, startedAt) || isDatedAhead(account.login, startedAt);
  const profile = account.id === live?.id && mayHaveLapsed ? defaultProfile(ctx) : homeOf(account);
  await requireSafeRenewal(ctx, profile);
  const report = await requestUsage(ctx, profile);
  const after = await reconcile(ctx);
  if (!report || (profile.isDefault && after.liveSince !== liveSince)) return undefined;
  const readAt = Math.min(ctx.now(), usageFetchedAt(readGlobalConfig(profile)) ?? startedAt);
  return (usage) => withProbeReading(usage, report, readAt);
}

async function askCodex(ctx: Context, account: CodexAccount): Promise<UsageChange | undefined> {
  const startedAt = ctx.now();
  await requireSafeCodexRenewal(ctx, account);
  const { login, buckets, isRefused, savedResets } = await askAccountStatus(ctx, account);
  saveCodexAccount(ctx, withLogin(account, login, fileStamp(loginFile(account))));
  const hasNoPlan = login !== undefined && (login.state !== "ok" || login.kind !== "chatgpt");
  if (!buckets && !hasNoPlan) return undefined;
  return (usage) => withBuckets({ ...usage, savedResets }, buckets ?? [], isRefused ? startedAt : undefined);
}
