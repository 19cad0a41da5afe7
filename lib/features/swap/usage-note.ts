// Tells the model when its account is near a limit.
import { type Account, accountName } from "../../accounts/logins/account.ts";
import { hasMoreRoom, headroom } from "../../accounts/routing/choose.ts";
import { readPayer } from "../../accounts/usage/payer.ts";
import { readMetered } from "../../accounts/usage/record.ts";
import { currentWindows, isSameReset, limitName, type Window } from "../../accounts/usage/usage.ts";
import type { HookInput, HookReply } from "../../clients/claude/hook-protocol.ts";
import { isSameLimit, type Limit } from "../../clients/claude/limits.ts";
import type { Context } from "../../core/context.ts";
import { deleteNote, readNote, writeNote } from "../../core/notes.ts";
import { readSetting } from "../../core/settings.ts";
import { formatPercent } from "../../core/text.ts";
import { formatDuration } from "../../core/time.ts";
import { describeNoRoom, findRoom } from "./room.ts";
import { TELL_MODEL } from "./settings.ts";

const TOPIC = "usage-told";

/** One line for the model when its account crosses a mark, one when it is clear again, and otherwise nothing. */
export default async function noteUsage(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  // Compaction drops the line from the context, so the next prompt says it again.
  if (input.source === "compact") deleteNote(ctx, TOPIC, input.session_id);
  // A typed command may be answered with no model call, and the line would be lost.
  if (input.hook_event_name !== "UserPromptSubmit" || input.prompt?.startsWith("/")) return undefined;
  const payer = readPayer(ctx);
  if (!payer) return undefined;
  const { account, usage } = payer;
  const windows = currentWindows(usage, ctx.now());
  const before = readNote<Told>(ctx, TOPIC, input.session_id);
  const news = usageNews(account.id, windows, before);
  if (news.crossed.length === 0 && Bun.deepEquals(news.told.marks, before?.marks ?? [])) return undefined;
  const context = usageLine(ctx, account, news);
  if (context === undefined && news.crossed.length > 0) return undefined;
  writeNote(ctx, TOPIC, input.session_id, news.told);
  return context === undefined ? undefined : { context };
}

const MARKS: Record<Limit["kind"], number[]> = {
  model: [75, 90, 100],
  weekly: [85, 95, 100],
  five_hour: [90, 100],
};

/** The highest mark of each limit that a session has been told of, as its `percent`. */
export type Told = { account: string; marks: Limit[] };

type News = { told: Told; crossed: Window[]; hasCleared: boolean };

// Sources disagree by a point or two, which must not count as dropping below a mark and crossing it again.
const RELIEF_POINTS = 5;

export function usageNews(account: string, windows: Window[], before: Told | undefined): News {
  const earlier = before?.account === account ? before.marks : [];
  const crossed: Window[] = [];
  const marks = windows.flatMap((window): Limit[] => {
    const { kind, model, resetsAt } = window;
    const known = earlier.find((mark) => isSameLimit(mark, window) && stillStands(mark, window));
    const percent = MARKS[kind].findLast((mark) => window.percent >= mark) ?? 0;
    if (percent <= (known?.percent ?? 0)) return known ? [known] : [];
    crossed.push(window);
    return [{ kind, model, percent, resetsAt }];
  });
  // With no figures, nothing is known to have cleared.
  if (before && windows.length === 0) return { told: before, crossed, hasCleared: false };
  return { told: { account, marks }, crossed, hasCleared: marks.length === 0 && Boolean(before?.marks.length) };
}

function stillStands(mark: Limit, window: Window): boolean {
  const isUndated = mark.resetsAt === undefined || window.resetsAt === undefined;
  const isRelieved = window.percent < Math.min(...MARKS[window.kind]) - RELIEF_POINTS;
  return (isUndated || isSameReset(mark.resetsAt, window.resetsAt)) && !isRelieved;
}

/** The news in words, unless there is none or the user has turned it off. */
function usageLine(ctx: Context, account: Account, news: News): string | undefined {
  if (!readSetting(ctx, TELL_MODEL)) return undefined;
  const subject = `[overkit usage] The account ${accountName(account)}`;
  if (news.hasCleared) return `${subject} is clear of its limits, so the earlier usage note no longer applies.`;
  if (news.crossed.length === 0) return undefined;
  const limits = news.crossed.map((window) => describeLimit(window, ctx.now())).join(" and ");
  return `${subject} has used ${limits}. ${elsewhere(ctx, account, news.crossed)}`;
}

function describeLimit(window: Window, now: number): string {
  const resets = window.resetsAt === undefined ? "" : ` (resets in ${formatDuration(window.resetsAt - now)})`;
  return `${formatPercent(window.percent)} of its ${limitName(window)} limit${resets}`;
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
  return `The account ${accountName(best.account)} has ${formatPercent(headroom(best, need) ?? 0)} left, should the user want to switch.`;
}
