// Draws accounts and their limits for a terminal. Pure, so that any view can use it.

import type { ExtraUsage } from "../../clients/claude/limits.ts";
import {
  bar,
  formatPercent,
  oneLine,
  type Paint,
  padEnd,
  plural,
  pressureStyle,
  type Screen,
  truncate,
} from "../../core/text.ts";
import { DAY, formatAge, formatClock, formatDate, formatDuration, formatUpcoming } from "../../core/time.ts";
import {
  type Account,
  accountHandle,
  loginEndsSoon,
  loginState,
  numberedName,
  reloginCommand,
} from "../logins/account.ts";
import { planName } from "../logins/plans.ts";
import { runsOutEarly } from "./pace.ts";
import type { Metered } from "./record.ts";
import {
  activeBlocks,
  capsOf,
  currentWindows,
  endOfCaps,
  isUnmetered,
  savedResetsOf,
  staleAge,
  type Usage,
  windowLabel,
} from "./usage.ts";

/** `meters` lines these cards up with others. */
export type View = Screen & { liveId?: string; bestId?: string; meters?: MeterLayout };

const RESET_WARNING = 3 * DAY;
const LONGEST_LABEL = 12;

export function renderBoard(accounts: Metered[], view: View): string {
  return renderCards(accounts, view)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

/** Each account's lines, with the meters aligned across all of them and none wider than the view. */
export function renderCards(accounts: Metered[], view: View): string[][] {
  const meters = accounts.map(({ usage }) => metersOf(usage, view.now));
  // A single account is not marked as the best.
  const bestId = accounts.length > 1 ? view.bestId : undefined;
  const layout = view.meters ?? fitMeters(meters.flat(), view);
  return accounts.map((one, index) =>
    [
      heading(one, { ...view, bestId }),
      ...(meters[index] ?? []).map((meter) => meterLine(meter, layout, view)),
      ...remarks(one, view).flatMap((text) => remarkLines(text, view)),
    ].map((line) => truncate(line, view.columns)),
  );
}

/** One for each line of bars on the card. */
export function metersOf(usage: Usage, now: number): MeterRow[] {
  const meters = currentWindows(usage, now).map((window) => ({
    label: windowLabel({ ...window, model: window.model && truncate(oneLine(window.model), LONGEST_LABEL) }),
    percent: window.percent,
    resetsAt: window.resetsAt,
    runsOutAt: runsOutEarly(window),
  }));
  const { extra } = usage;
  return extra?.enabled ? [...meters, { label: "extra", percent: extraPercent(extra), note: spent(extra) }] : meters;
}

function heading({ account, usage }: Metered, view: View): string {
  const { paint, now } = view;
  const isLive = account.id === view.liveId;
  const age = staleAge(usage, now);
  const name = paint("bold", numberedName(account));
  const flags = [
    isLive && paint("green", account.client === "codex" ? "active" : "live"),
    account.id === view.bestId && paint("cyan", "best"),
    account.disabled && paint("yellow", "disabled"),
    age && paint("dim", `as of ${formatAge(age)} ago`),
  ];
  const title = [`${isLive ? paint("green", "●") : paint("dim", "○")} ${name}`, ...flags.filter(Boolean)].join("  ");
  const details = [
    account.alias && account.kind === "login" && oneLine(account.email),
    planName(account),
    loginLeft(account, now),
    // A personal plan's organization name only repeats the email address.
    !account.organizationName.includes(account.email) && oneLine(account.organizationName),
  ].filter(Boolean);
  const lines = details.map(
    (_, drop) => `${title}  ${paint("dim", details.slice(0, details.length - drop).join(" · "))}`,
  );
  return lines.find((line) => fits(line, view)) ?? title;
}

function loginLeft(account: Account, now: number): string | undefined {
  const { endsAt } = account.login;
  if (account.client === "codex") return undefined;
  if (account.kind !== "login" || loginState(account, now) !== "ok" || loginEndsSoon(account, now)) return undefined;
  return endsAt === undefined ? "login end unknown" : `login ${formatAge(endsAt - now)} left`;
}

export function extraPercent({ used, limit }: ExtraUsage): number | undefined {
  return used !== undefined && limit ? (used / limit) * 100 : undefined;
}

function spent({ used, limit, currency }: ExtraUsage): string {
  const money = (amount: number): string =>
    currency === "USD" ? `$${amount.toFixed(2)}` : `${amount.toFixed(2)} ${oneLine(currency)}`;
  if (used === undefined) return "enabled";
  return limit === undefined ? `${money(used)}, no limit` : `${money(used)} of ${money(limit)}`;
}

function remarks(metered: Metered, { now, paint }: View): string[] {
  const { account, usage } = metered;
  const stops =
    account.client === "codex"
      ? codexLimit(usage, now)
      : activeBlocks(usage, now).flatMap((block) => {
          const { kind, until } = block;
          const cause = kind === "credits" ? "out of credits" : "refused by the server";
          if (until === undefined) return [`⚠ ${cause} · once fixed: cswap unblock ${accountHandle(account)}`];
          return isUnmetered(block) ? [`⚠ ${cause} until ${formatUpcoming(until, now)}`] : [];
        });
  const trouble = loginTrouble(account, now);
  const warnings = [
    ...(trouble ? [paint(loginEndsSoon(account, now) ? "yellow" : "red", `⚠ ${trouble}`)] : []),
    ...stops.map((stop) => paint("red", stop)),
    ...describeSavedResets(usage, now, paint),
  ];
  return warnings.length > 0 || usage.windows.length > 0 ? warnings : [paint("dim", whyNoFigures(metered))];
}

/** A warning if a Codex account is capped. */
export function codexLimit(usage: Usage, now: number): string[] {
  const caps = capsOf(usage, { now });
  const until = endOfCaps(caps);
  return caps[0] ? [`⚠ at its limit${until === undefined ? "" : ` until ${formatUpcoming(until, now)}`}`] : [];
}

function describeSavedResets(usage: Usage, now: number, paint: View["paint"]): string[] {
  const { count, firstExpiresAt } = savedResetsOf(usage, now);
  if (count <= 0) return [];
  const saved = plural(count, "saved reset");
  if (firstExpiresAt === undefined) return [saved];
  const dated = `${saved} · ${count > 1 ? "one expires" : "expires"} ${formatUpcoming(firstExpiresAt, now)}`;
  return [firstExpiresAt - now < RESET_WARNING ? paint("yellow", `⚠ ${dated} · use it in Codex before then`) : dated];
}

export function loginTrouble(account: Account, now: number): string | undefined {
  const endsAt = account.login.endsAt ?? now;
  const fix = `run: ${reloginCommand(account)}`;
  return {
    ok: loginEndsSoon(account, now) ? `login ends in ${formatDuration(endsAt - now)} · ${fix}` : undefined,
    expired: `login expired on ${formatDate(endsAt)} · ${fix}`,
    rejected: `login rejected by the server · ${fix}`,
    "signed-out": `signed out · ${fix}`,
    unreadable: "login cannot be read · run: overkit doctor",
  }[loginState(account, now)];
}

function whyNoFigures({ account, usage }: Metered): string {
  if (account.kind === "apiKey") return "billed by the token";
  if (account.kind === "setupToken") return "usage unknown until a session has used it";
  return usage.probe?.failures ? "usage unknown: no answer yet" : "usage unknown";
}

function fits(line: string, { columns }: Screen): boolean {
  return columns === Infinity || Bun.stringWidth(line) <= columns;
}

/** Without a `percent` there is no bar, only the `note`. */
export type MeterRow = { label: string; percent?: number; resetsAt?: number; runsOutAt?: number; note?: string };
export type MeterLayout = { label: number; cells: number; clocks: boolean; forecast: boolean };

const SMALLEST = { cells: 5, clocks: false, forecast: false };
const LARGEST_FIRST = [
  { cells: 20, clocks: true, forecast: true },
  { cells: 10, clocks: true, forecast: true },
  { cells: 10, clocks: false, forecast: true },
  { cells: 5, clocks: false, forecast: true },
];

export const INDENT = "    ";
const SHORTEST_LABEL = 5;

/** The most detailed layout in which all of these fit. */
export function fitMeters(meters: MeterRow[], screen: Screen): MeterLayout {
  const label = Math.max(SHORTEST_LABEL, ...meters.map((meter) => Bun.stringWidth(meter.label)));
  const allFit = (layout: MeterLayout): boolean =>
    screen.columns === Infinity || meters.every((meter) => fits(meterLine(meter, layout, screen), screen));
  return LARGEST_FIRST.map((layout) => ({ ...layout, label })).find(allFit) ?? { ...SMALLEST, label };
}

function meterLine(meter: MeterRow, layout: MeterLayout, screen: Screen): string {
  const { label, percent, note } = meter;
  const figure = percent !== undefined && barAndFigure(percent, layout.cells, screen.paint);
  const parts = [figure, ...outlook(meter, layout, screen), note && screen.paint("dim", note)];
  return [INDENT + padEnd(label, layout.label), ...parts.filter(Boolean)].join("  ");
}

export function barAndFigure(percent: number, cells: number, paint: Paint): string {
  const figure = formatPercent(percent).padStart(4);
  return paint(pressureStyle(percent), `${bar(percent, cells)} ${figure}`);
}

/** A remark ends with its command, which gets a line of its own if need be, to be easy to copy. */
function remarkLines(text: string, screen: Screen): string[] {
  if (fits(INDENT + text, screen)) return [INDENT + text];
  const lines = Bun.wrapAnsi(text.replace(" · ", "\n"), Math.max(10, screen.columns - INDENT.length));
  return lines.split("\n").map((line) => INDENT + line);
}

function outlook({ resetsAt, runsOutAt }: MeterRow, layout: MeterLayout, { now, paint }: Screen): string[] {
  if (resetsAt === undefined) return [];
  const reset = layout.clocks ? `resets ${formatUpcoming(resetsAt, now)}` : `↻ ${formatDuration(resetsAt - now)}`;
  if (runsOutAt === undefined || !layout.forecast) return [paint("dim", reset)];
  const runsOut = Math.max(now, runsOutAt);
  const forecast = layout.clocks ? `runs out ${formatClock(runsOut, now)}` : `out in ${formatAge(runsOut - now)}`;
  return [paint("dim", reset), paint("yellow", forecast)];
}
