import { reconcile } from "../../accounts/logins/reconcile.ts";
import { refreshUsage } from "../../accounts/usage/refresh.ts";
import type { Context } from "../../core/context.ts";
import { readSetting } from "../../core/settings.ts";
import { HOUR, SECOND } from "../../core/time.ts";
import { KEEPALIVE } from "../../services/scheduler/tick.ts";

/** A usage probe makes the client renew a lapsed token. The wait lets the same tick report a login found dead. */
export default async function keepLoginsAlive(ctx: Context): Promise<void> {
  if (!readSetting(ctx, KEEPALIVE)) return;
  const { accounts } = await reconcile(ctx);
  await refreshUsage(ctx, accounts, { maxAge: 2 * HOUR, waitMs: 30 * SECOND });
}
