import { type Account, accountName } from "../../../accounts/logins/account.ts";
import { hasMoreRoom, headroom } from "../../../accounts/routing/choose.ts";
import { readMetered } from "../../../accounts/usage/record.ts";
import { limitName, type Window } from "../../../accounts/usage/usage.ts";
import type { Context } from "../../../core/context.ts";
import { readSetting } from "../../../core/settings.ts";
import { formatDuration } from "../../../core/time.ts";
import { describeNoRoom, findRoom } from "../room.ts";
import type { News } from "./pressure.ts";
import { TELL_MODEL } from "./settings.ts";

/** The news in words, unless there is none or the user has turned it off. */
export function usageLine(ctx: Context, account: Account, news: News): string | undefined {
  if (!readSetting(ctx, TELL_MODEL)) return undefined;
  const subject = `[overkit usage] The account ${accountName(account)}`;
  if (news.hasCleared) return `${subject} is clear of its limits, so the earlier usage note no longer applies.`;
  if (news.crossed.length === 0) return undefined;
  const limits = news.crossed.map((window) => describeLimit(window, ctx.now())).join(" and ");
  return `${subject} has used ${limits}. ${elsewhere(ctx, account, news.crossed)}`;
}

function describeLimit(window: Window, now: number): string {
  const resets = window.resetsAt === undefined ? "" : ` (resets in ${formatDuration(window.resetsAt - now)})`;
  return `${Math.floor(window.percent)}% of its ${limitName(window)} limit${resets}`;
}

function elsewhere(ctx: Context, account: Account, crossed: Window[]): string {
  const model = crossed.flatMap((window) => window.model ?? []).join(",") || undefined;
  const choice = findRoom(ctx, account, model);
  const ownRoom = Math.max(0, 100 - Math.max(...crossed.map((window) => window.percent)));
  if (!choice.account && ownRoom === 0) return `For the user: ${describeNoRoom(ctx, choice, model)}`;
  const best = choice.account && readMetered(ctx, choice.account);
  const need = { now: ctx.now(), model };
  if (!best || !hasMoreRoom(best, readMetered(ctx, account), need))
    return "No other account is known to have more room.";
  return `The account ${accountName(best.account)} has ${Math.round(headroom(best, need) ?? 0)}% left, should the user want to switch.`;
}
