// When an account may be probed. The server allows about 30 usage requests an hour for each account, shared among
// machines, and a burst blocks them for up to an hour.

import { HOUR, hasElapsed, MINUTE } from "../../core/time.ts";
import type { Account } from "../logins/account.ts";
import type { Metered } from "./record.ts";

/** At most 20 an hour. */
export const PROBE_INTERVAL = 3 * MINUTE;

const FIRST_BACKOFF = 5 * MINUTE;
const LONGEST_BACKOFF = 80 * MINUTE;
// The client renews a token that has under five minutes left.
const RENEWAL_MARGIN = 5 * MINUTE;

/** Whether a client that held the whole login would renew it before using it. */
export function needsRenewal(account: Account, now: number): boolean {
  return account.kind === "login" && (account.login.accessExpiresAt ?? 0) - now < RENEWAL_MARGIN;
}

/** The fewest failures in a row whose back-off lasts this long. */
export function failuresToWait(waitMs: number): number {
  return waitMs > 0 ? 1 + Math.max(0, Math.ceil(Math.log2(Math.min(waitMs, LONGEST_BACKOFF) / FIRST_BACKOFF))) : 0;
}

/** Whether a caller that wants figures no older than `maxAge` should have the account probed now. */
export function isProbeDue({ account, usage }: Metered, maxAge: number, now: number): boolean {
  // Setup tokens and API keys have no usage figures.
  if (account.kind !== "login" || account.login.presence !== "present") return false;
  if (!usage.probe) return true;
  const { startedAt, failures, succeededAt = 0 } = usage.probe;
  // A probe is also how a token is renewed, so each token's end earns one try ahead of the back-off.
  const isPrompt = failures === 0 || (needsRenewal(account, now) && !needsRenewal(account, startedAt));
  const pause = isPrompt ? PROBE_INTERVAL : Math.min(LONGEST_BACKOFF, FIRST_BACKOFF * 2 ** (failures - 1));
  return hasElapsed(startedAt, pause, now) && hasElapsed(succeededAt, maxAge, now);
}

/** How old figures may get before a probe. Each probe starts a client, so many accounts share a slower round. */
export function probeAges(accounts: number, isIdle: boolean): { inUse: number; others: number } {
  const others = Math.max(12, 2 * accounts) * MINUTE;
  return isIdle ? { inUse: HOUR, others: Math.max(others, 3 * HOUR) } : { inUse: 5 * MINUTE, others };
}
