// The tick's tasks for logins: keep them renewed, and warn before one ends.

import { type Account, accountName, loginEndsSoon, reloginCommand } from "../../accounts/logins/account.ts";
import { copiedDataError, recordFirstMachine } from "../../accounts/logins/machine.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { deadLoginError } from "../../accounts/logins/switch.ts";
import { FRESHNESS, refreshUsage } from "../../accounts/usage/refresh.ts";
import type { Context } from "../../core/context.ts";
import { describeError } from "../../core/errors.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { readSetting } from "../../core/settings.ts";
import { DAY, formatUpcoming, hasElapsed } from "../../core/time.ts";
import { type Notification, notify } from "../../os/notify.ts";
import { KEEPALIVE, LOGIN_WARNINGS } from "./tick.ts";

/**
 * Saves what clients have renewed, and has a probe renew what is due. The wait lets the same tick report a login
 * found dead.
 */
export async function keepLoginsAlive(ctx: Context): Promise<void> {
  const { accounts } = await reconcile(ctx);
  await recordFirstMachine(ctx);
  if (readSetting(ctx, KEEPALIVE)) await refreshUsage(ctx, accounts, FRESHNESS.keepalive);
}

/** The last warning about one account. */
export type Warned = { isDead: boolean; at: number };

const TOPIC = "login-warnings";

export async function warnOfLogins(ctx: Context): Promise<void> {
  if (!readSetting(ctx, LOGIN_WARNINGS)) return;
  const copied = await copiedDataError(ctx);
  if (copied && hasElapsed(readNote<Warned>(ctx, TOPIC, "machine")?.at ?? 0, DAY, ctx.now())) {
    writeNote(ctx, TOPIC, "machine", { isDead: false, at: ctx.now() } satisfies Warned);
    await notify(ctx, { title: "Which machine keeps the logins?", body: describeError(copied) });
  }
  for (const account of (await reconcile(ctx)).accounts) {
    const warning = dueWarning(account, readNote<Warned>(ctx, TOPIC, account.id), ctx.now());
    if (!warning) continue;
    writeNote(ctx, TOPIC, account.id, warning.warned);
    await notify(ctx, warning.notification);
  }
}

/** Counts a notification that is sent from elsewhere as the day's warning. */
export function noteDeathReported(ctx: Context, account: Account): void {
  writeNote(ctx, TOPIC, account.id, { isDead: true, at: ctx.now() } satisfies Warned);
}

/** An account gets one warning a day, and another as soon as its login dies. A disabled account gets none. */
export function dueWarning(
  account: Account,
  last: Warned | undefined,
  now: number,
): { notification: Notification; warned: Warned } | undefined {
  const dead = deadLoginError(account, now);
  const warned = { isDead: dead !== undefined, at: now };
  const hasJustDied = warned.isDead && !last?.isDead;
  if (account.disabled || (last && !hasJustDied && !hasElapsed(last.at, DAY, now))) return undefined;
  const name = accountName(account);
  if (dead) return { warned, notification: { title: `${name} needs a new login`, body: describeError(dead) } };
  if (!loginEndsSoon(account, now)) return undefined;
  const ends = formatUpcoming(account.login.endsAt ?? now, now);
  const body = `It ends ${ends}, however often it is renewed. Run: ${reloginCommand(account)}`;
  return { warned, notification: { title: `The login of ${name} ends soon`, body } };
}
