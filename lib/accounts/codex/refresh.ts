// Renews Codex's usage from its newest rollouts, which costs nothing, and otherwise by a probe.
import { findCodex } from "../../clients/codex/client.ts";
import type { CodexHome } from "../../clients/codex/homes.ts";
import { newestRollouts, type RolloutTail, readRolloutTail } from "../../clients/codex/rollout.ts";
import type { Context } from "../../core/context.ts";
import { hasElapsed, MINUTE } from "../../core/time.ts";
import { loginState } from "../logins/account.ts";
import { readUsage, updateUsage, withUsage } from "../usage/record.ts";
import { FRESHNESS, refreshUsage } from "../usage/refresh.ts";
import type { Usage } from "../usage/usage.ts";
import { type CodexAccount, codexAccountAt, codexAccounts, saveCodexAccount } from "./accounts.ts";
import { withTurn } from "./readings.ts";

const UNUSED_AFTER = 30 * MINUTE;
const ROLLOUTS_READ = 5;

/** The periodic refresh. It probes only the accounts that no session has reported on lately. */
export default async function refreshInBackground(ctx: Context): Promise<void> {
  for (const account of codexAccounts(ctx)) readRollouts(ctx, account);
  const now = ctx.now();
  const unused = withUsage(ctx, codexAccounts(ctx))
    .filter(({ account }) => loginState(account, now) === "ok")
    .filter(({ usage }) => usage.windows.every(({ model, readAt }) => model || hasElapsed(readAt, UNUSED_AFTER, now)))
    .map(({ account }) => account);
  if (findCodex(ctx)) await refreshUsage(ctx, unused, { ...FRESHNESS.unattended, maxAge: UNUSED_AFTER });
}

/** The refresh for a user who is waiting. Read the accounts again afterwards. */
export async function refreshCodexUsage(ctx: Context, accounts: CodexAccount[]): Promise<void> {
  for (const account of accounts) readRollouts(ctx, account);
  if (findCodex(ctx)) await refreshUsage(ctx, accounts, FRESHNESS.command);
}

/** Records the last turn of a session in this home, and returns the account's usage. */
export function recordTurn(
  ctx: Context,
  home: CodexHome,
  { bucket, failure }: RolloutTail,
  isNightJob?: boolean,
): Usage {
  const account = codexAccountAt(ctx, home);
  const before = readUsage(ctx, account.id);
  // A turn from before the last sign-in or probe is out of date, and may have run on another login.
  if (!bucket || bucket.readAt <= Math.max(account.addedAt, before.probe?.succeededAt ?? 0)) return before;
  const usage = updateUsage(ctx, account.id, (known) => withTurn(known, bucket, failure === "limit"), isNightJob);
  // The server has answered a request since the last probe, so it accepts the login.
  if (account.rejected !== undefined && !Bun.deepEquals(usage, before)) {
    saveCodexAccount(ctx, { ...account, login: { ...account.login, fingerprint: undefined } });
  }
  return usage;
}

function readRollouts(ctx: Context, home: CodexHome): void {
  for (const path of newestRollouts(home, ROLLOUTS_READ)) recordTurn(ctx, home, readRolloutTail(path));
}
