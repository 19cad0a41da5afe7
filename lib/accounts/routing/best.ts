// The account that the views mark as the best, and that `/swap best` goes to.

import { defaultModel } from "../../clients/claude/user-settings.ts";
import type { Context } from "../../core/context.ts";
import type { Account } from "../logins/account.ts";
import { readRoster } from "../logins/roster.ts";
import { withUsage } from "../usage/record.ts";
import { hasMoreRoom, headroom, rankAccounts } from "./choose.ts";
import { poolsFor } from "./pools.ts";

/**
 * The account known to have the most room for `model`, among those that work on `from` may move to. `from` wins a tie,
 * because a move resends every conversation.
 */
export function roomiestAccount(
  ctx: Context,
  from: Account | undefined,
  model = defaultModel(ctx),
): Account | undefined {
  const need = { now: ctx.now(), model, pools: from && poolsFor(ctx, from) };
  const measured = withUsage(ctx, readRoster(ctx).accounts).filter((one) => headroom(one, need) !== undefined);
  const ranked = rankAccounts(measured, "best", need);
  const [first] = ranked;
  const current = ranked.find(({ account }) => account.id === from?.id);
  return first && current && !hasMoreRoom(first, current, need) ? current.account : first?.account;
}
