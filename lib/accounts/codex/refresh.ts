// Renews the meters: from the newest rollouts, which costs nothing, and else by asking Codex.

import { askAccountStatus } from "../../clients/codex/app-server.ts";
import { findCodex } from "../../clients/codex/client.ts";
import { type CodexHome, codexHomes, loginFile } from "../../clients/codex/homes.ts";
import { PLAN_BUCKET } from "../../clients/codex/limits.ts";
import { newestRollouts, readRolloutTail } from "../../clients/codex/rollout.ts";
import type { Context } from "../../core/context.ts";
import { fileStamp, requireRoomForLogin } from "../../core/files.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { shortHash } from "../../core/text.ts";
import { hasElapsed, MINUTE, SECOND } from "../../core/time.ts";
import { within } from "../../core/wait.ts";
import { startWorker } from "../../core/workers.ts";
import { isSignedIn, type Meter, readMeter, recordBucket, writeMeter } from "./meter.ts";

export const FRESH_FOR = 3 * MINUTE;
const BACKGROUND_AGE = 30 * MINUTE;
const PROBE_WAIT = 15 * SECOND;
const ROLLOUTS_READ = 5;
const LONGEST_BACKOFF = 32;

/** The statusline's refresh. */
export default async function refreshInBackground(ctx: Context): Promise<void> {
  for (const account of codexHomes(ctx)) {
    readRollouts(ctx, account);
    const meter = readMeter(ctx, account);
    const readAt = meter.buckets.find(({ id }) => id === PLAN_BUCKET)?.readAt ?? 0;
    const isWorthAsking = isSignedIn(account, meter) && hasElapsed(readAt, BACKGROUND_AGE, ctx.now());
    if (isWorthAsking && findCodex(ctx)) await probe(ctx, account, BACKGROUND_AGE);
  }
}

/** Waits a while for fresh figures. The probes run apart from this process, so nothing cuts one short. */
export async function refreshMeters(ctx: Context, accounts: CodexHome[]): Promise<void> {
  const due = findCodex(ctx) ? accounts.filter((one) => isProbeDue(ctx, one, readMeter(ctx, one), FRESH_FOR)) : [];
  for (const account of accounts) readRollouts(ctx, account);
  const probes = due.map(
    (account) => startWorker(ctx, "codex-swap", "codex-probe", [account, FRESH_FOR], { cwd: ctx.cwd }).exited,
  );
  await within(Promise.all(probes), PROBE_WAIT);
}

/** One at a time for each account. Whoever waited for another's probe finds that it need not ask. */
export async function probe(ctx: Context, account: CodexHome, maxAge: number): Promise<void> {
  using turn = await takeTurn(ctx, account);
  if (!turn || !isProbeDue(ctx, account, readMeter(ctx, account), maxAge)) return;
  requireRoomForLogin(account.home);
  const at = ctx.now();
  const { login, buckets, isRefused } = await askAccountStatus(ctx, account);
  const before = readMeter(ctx, account);
  const hasNoPlan = login !== undefined && (login.state !== "ok" || login.kind !== "chatgpt");
  const isAnswered = buckets !== undefined || hasNoPlan;
  writeMeter(ctx, account, {
    ...before,
    ...(isAnswered && { buckets: buckets ?? [], isRefused, since: at }),
    login: login ?? before.login,
    probe: { at, stamp: fileStamp(loginFile(account)), failures: isAnswered ? 0 : (before.probe?.failures ?? 0) + 1 },
  });
}

/** Held by whatever may write this account's login: a probe, a sign-in or a removal. */
export function takeTurn(ctx: Context, { home }: CodexHome): Promise<Disposable | undefined> {
  return acquireMutex(ctx, `codex-${shortHash(home, 16)}`, MINUTE);
}

function isProbeDue(ctx: Context, account: CodexHome, { probe: last }: Meter, maxAge: number): boolean {
  if (last?.stamp !== fileStamp(loginFile(account))) return true;
  return hasElapsed(last.at, Math.max(maxAge, FRESH_FOR * Math.min(2 ** last.failures, LONGEST_BACKOFF)), ctx.now());
}

function readRollouts(ctx: Context, account: CodexHome): void {
  for (const path of newestRollouts(account, ROLLOUTS_READ)) {
    const { bucket } = readRolloutTail(path);
    if (bucket) recordBucket(ctx, account, bucket);
  }
}
