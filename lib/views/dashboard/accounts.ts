// The Claude and Codex accounts in one form, each with the history of its week and where its pace leads.

import { codexAccounts } from "../../accounts/codex/accounts.ts";
import {
  type Account,
  accountName,
  loginEndsSoon,
  loginState,
  unregisteredNotice,
} from "../../accounts/logins/account.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { roomiestAccount } from "../../accounts/routing/best.ts";
import { INDENT, type MeterLayout, metersOf, renderCards, type View } from "../../accounts/usage/cards.ts";
import { runsOutEarly, weeklyPace } from "../../accounts/usage/pace.ts";
import { hasFiveHourLimit } from "../../accounts/usage/quota.ts";
import { readReadings, WEEKLY } from "../../accounts/usage/readings.ts";
import { type Metered, withUsage } from "../../accounts/usage/record.ts";
import {
  activeBlocks,
  currentWindows,
  isCapped,
  isUnmetered,
  type Window,
  windowLabel,
} from "../../accounts/usage/usage.ts";
import { activeName } from "../../clients/codex/homes.ts";
import type { Context } from "../../core/context.ts";
import { type Paint, pressureStyle } from "../../core/text.ts";
import { WEEK } from "../../core/time.ts";
import type { Action } from "./actions.ts";

type CardView = View & { meters: MeterLayout };
type Sample = { at: number; percent: number };
export type Week = Pick<Window, "percent" | "resetsAt" | "readAt"> & { samples: Sample[] };

export type AccountEntry = {
  /** Outlasts renaming and renumbering a Claude account. */
  key: string;
  number?: number;
  name: string;
  isLive: boolean;
  isBest?: boolean;
  /** False for a plan that has no 5-hour limit, as opposed to one whose figure is missing. */
  hasFiveHourLimit?: boolean;
  windows: Window[];
  week?: Week;
  /** What stands in the way of using it, in a few words. The card says more. */
  alert?: string;
  card: string[];
  use: Action;
  disable?: Action;
};

/** One client's accounts, read but not yet drawn. `hint` tells the user of a login that could be added. */
export type ClientAccounts = Pick<View, "liveId" | "bestId"> & { metered: Metered[]; hint?: string };

const knownSamples = new Map<string, { readAt: number; samples: Sample[] }>();

export function readClaudeAccounts(ctx: Context): ClientAccounts {
  const { accounts, live, unregisteredEmail } = readRoster(ctx);
  const bestId = accounts.length > 1 ? roomiestAccount(ctx, live)?.id : undefined;
  const firstStep = accounts.length === 0 ? "To sign in to one, run: cswap add --login" : undefined;
  const hint = unregisteredEmail === undefined ? firstStep : unregisteredNotice(unregisteredEmail);
  return { metered: withUsage(ctx, accounts), liveId: live?.id, bestId, hint };
}

export function readCodexAccounts(ctx: Context): ClientAccounts {
  const accounts = codexAccounts(ctx);
  const active = activeName(ctx, accounts);
  return { metered: withUsage(ctx, accounts), liveId: accounts.find(({ name }) => name === active)?.id };
}

export function drawAccounts(
  ctx: Context,
  { metered, liveId, bestId }: ClientAccounts,
  view: CardView,
): AccountEntry[] {
  const cards = renderCards(metered, { ...view, liveId, bestId });
  return metered.map((one, index) => {
    const { id, number, client, alias } = one.account;
    const windows = currentWindows(one.usage, view.now);
    const weekly = windowNamed(windows, "week");
    const week = weekly && { ...weekly, samples: samplesOf(ctx, id, weekly) };
    return {
      key: client === "codex" ? `codex:${alias}` : id,
      number: number || undefined,
      name: accountName(one.account),
      isLive: id === liveId,
      isBest: id === bestId,
      hasFiveHourLimit: hasFiveHourLimit(one),
      windows,
      week,
      alert: alertOf(one, view),
      card: (cards[index] ?? []).toSpliced(1 + metersOf(one.usage, view.now).length, 0, ...trendLines(week, view)),
      ...actionsOf(one.account),
    };
  });
}

export function windowNamed(windows: Window[], label: string): Window | undefined {
  return windows.find((window) => windowLabel(window) === label);
}

function actionsOf(account: Account): Pick<AccountEntry, "use" | "disable"> {
  const { client, alias = "", number, disabled } = account;
  const name = accountName(account);
  if (client === "codex")
    return { use: { label: "switch", progress: `Switching Codex to ${name}…`, command: ["codex-swap", "use", alias] } };
  return {
    use: { label: "switch", progress: `Switching to ${name}…`, command: ["cswap", "switch", String(number)] },
    disable: {
      label: disabled ? "enable" : "disable",
      progress: `${disabled ? "Enabling" : "Disabling"} ${name}…`,
      command: ["cswap", disabled ? "enable" : "disable", String(number)],
    },
  };
}

// An account has hundreds of samples and they change only with a new reading, so they are cached.
function samplesOf(ctx: Context, id: string, { readAt, resetsAt = readAt }: Window): Sample[] {
  const known = knownSamples.get(id);
  if (known?.readAt === readAt) return known.samples;
  const samples = readReadings(ctx, id, WEEKLY, resetsAt - WEEK).filter(({ at }) => at >= resetsAt - WEEK);
  knownSamples.set(id, { readAt, samples });
  return samples;
}

function alertOf({ account, usage }: Metered, { now, paint }: View): string | undefined {
  const state = loginState(account, now);
  if (state !== "ok") return paint("red", `⚠ ${state.replace("-", " ")}`);
  if (account.disabled) return paint("yellow", "disabled");
  if (account.client === "codex" && isCapped(usage, { now })) return paint("red", "⚠ at its limit");
  if (activeBlocks(usage, now).some(isUnmetered)) return paint("red", "⚠ refused");
  if (loginEndsSoon(account, now)) return paint("yellow", "⚠ login ends");
  const model = currentWindows(usage, now).find(({ kind, percent }) => kind === "model" && percent >= 100);
  return model && paint(pressureStyle(model.percent), `${windowLabel(model)} full`);
}

// The sparkline goes under the card's last bar, in the same columns.
function trendLines(week: Week | undefined, view: CardView): string[] {
  if (week?.resetsAt === undefined) return [];
  const { paint, meters } = view;
  const outlook = projectWeek(week);
  const parts = [
    paint("dim", INDENT + "trend".padEnd(meters.label)),
    sparkline(week, Math.max(7, meters.cells), view),
    outlook && paint(outlook.runsOutAt ? "yellow" : "dim", `on pace for ${outlook.percent}% of the week`),
  ];
  return [parts.filter(Boolean).join("  ")];
}

const LEVELS = "▁▂▃▄▅▆▇█";

/** The week from its start to its reset, left to right. A dot is a time still to come, or before the first reading. */
export function sparkline(week: Week, cells: number, { now, paint }: { now: number; paint: Paint }): string {
  const start = (week.resetsAt ?? Infinity) - WEEK;
  const samples = [...week.samples, { at: week.readAt, percent: week.percent }].filter(({ at }) => at >= start);
  const span = WEEK / cells;
  return Array.from({ length: cells }, (_, index) => {
    const from = start + index * span;
    const reading = from <= now && samples.findLast(({ at }) => at < from + span);
    if (!reading) return paint("dim", "·");
    const level = Math.min(LEVELS.length - 1, Math.floor((reading.percent / 100) * LEVELS.length));
    return paint(pressureStyle(reading.percent), LEVELS.charAt(level));
  }).join("");
}

/** The usage at the reset if the rate so far holds. There is none for a week that is used up or has just begun. */
export function projectWeek(week: Week): { percent: number; runsOutAt?: number } | undefined {
  const window = { ...week, kind: "weekly" as const };
  const pace = week.percent < 100 ? weeklyPace(window) : undefined;
  return pace && { percent: Math.round((week.percent / pace.expectedPercent) * 100), runsOutAt: runsOutEarly(window) };
}
