import { updateGlobalConfig, withApiKey } from "../clients/claude/global-config.ts";
import { liveSessions, userSessions } from "../clients/claude/sessions.ts";
import { deleteStore } from "../clients/claude/store.ts";
import type { Context } from "../core/context.ts";
import { KitError } from "../core/errors.ts";
import { plural } from "../core/text.ts";
import { SECOND } from "../core/time.ts";
import { pollUntil } from "../core/wait.ts";
import { type Account, accountName, homeOf } from "./logins/account.ts";
import { exclusively } from "./logins/exclusive.ts";
import { deleteLabel } from "./logins/labels.ts";
import { ACCOUNTS, readRoster, writeLive } from "./logins/roster.ts";
import { settleExclusively } from "./logins/settle.ts";
import { deleteSpare } from "./logins/spares.ts";
import { saveStamp } from "./logins/stamp.ts";
import { inTransaction } from "./logins/state.ts";
import { updateJoins } from "./routing/pools.ts";
import { deleteUsage } from "./usage/record.ts";

const PROBE_WAIT = 30 * SECOND;

/**
 * Unregisters an account and deletes overkit's copies of its login, without revoking it. The default profile and an
 * adopted folder keep what they hold, and so do the other files in a home.
 */
export async function removeAccount(ctx: Context, account: Account): Promise<void> {
  await requireNoPinnedSession(ctx, account);
  const { accounts } = readRoster(ctx);
  await exclusively(ctx, async (lock) => {
    // Another account's login may be sitting in this home.
    const settled = lock(account.adopted ? [] : [homeOf(account)]) && (await settleExclusively(ctx, lock));
    if (!settled) return undefined;
    if (settled.survey.shared.error) throw settled.survey.shared.error;
    inTransaction(ctx, () => {
      if (readRoster(ctx).live?.id === account.id) writeLive(ctx, { since: ctx.now() });
      ACCOUNTS.delete(ctx, "id = ?", account.id);
      deleteUsage(ctx, account.id);
      saveStamp(ctx, undefined);
      deleteLabel(ctx, account.id);
    });
    await deleteSpare(ctx, account.id);
    if (account.adopted) return true;
    await deleteStore(ctx, homeOf(account));
    if (account.kind === "apiKey") updateGlobalConfig(homeOf(account), (config) => withApiKey(config, undefined));
    return true;
  });
  await updateJoins(ctx, accounts);
}

export async function requireNoPinnedSession(ctx: Context, account: Account): Promise<void> {
  if (account.adopted) return;
  const home = homeOf(account);
  // A usage probe ends by itself, and would otherwise write to the home after its login has been deleted.
  await pollUntil(() => liveSessions(home).length === 0 || userSessions(ctx, home).length > 0, PROBE_WAIT);
  const pinned = userSessions(ctx, home).length;
  if (pinned > 0) {
    const message = `${accountName(account)} has ${plural(pinned, "pinned session")}, which would be signed out.`;
    throw new KitError("ValidationError", message, "End the work there and try again.");
  }
}
