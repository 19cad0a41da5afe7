// The statusline's text: two rows about the session, then one for each other account.

import { basename } from "node:path";
import { type Account, accountName, loginEndsSoon, needsRelogin } from "../../accounts/logins/account.ts";
import { contextPercent } from "../../accounts/usage/context-fill.ts";
import { weeklyPace } from "../../accounts/usage/forecast.ts";
import { excludedModel, hasFiveHourLimit, quotaLeft } from "../../accounts/usage/quota.ts";
import type { Metered } from "../../accounts/usage/record.ts";
import {
  activeBlocks,
  appliesTo,
  currentWindows,
  isRefused,
  isUnmetered,
  NO_USAGE,
  staleAge,
  type Usage,
  type Window,
  windowLabel,
} from "../../accounts/usage/usage.ts";
import type { StatuslineInput } from "../../clients/claude/statusline-input.ts";
import { fit, joined } from "../../core/layout.ts";
import { formatPercent } from "../../core/percent.ts";
import { bar, inThousands, oneLine, type Paint, plural, pressureStyle, truncate } from "../../core/text.ts";
import { formatAge, formatDuration } from "../../core/time.ts";
import type { Checkout } from "./checkout.ts";
import type { SessionUsage } from "./observe.ts";

export type Canvas = { width: number; paint: Paint; now: number; clock(at: number): string };

export type SessionFacts = { input: StatuslineInput; observed?: SessionUsage; checkout?: Checkout; sessions: number };

const SHORT_NAME = 16;

export function headRow(canvas: Canvas, { input, observed, checkout, sessions }: SessionFacts): string {
  const { paint, width, now } = canvas;
  const windows = currentWindows(observed?.usage ?? NO_USAGE, now);
  const details = ["date", "sessions", "longNames", "effort", "reset", "folder", "model", "branch"] as const;
  return fit(width, details, (shows) => {
    const name = (text: string): string => truncate(oneLine(text).trim(), shows("longNames") ? 60 : SHORT_NAME);
    const { modelName, effort, cwd } = input;
    const mark = checkout?.inspection?.isDirty ? paint("yellow", "*") : "";
    return joined(paint("dim", " | "), [
      shows("model") &&
        joined(" ", [modelName && paint("bold", name(modelName)), shows("effort") && effort && `(${name(effort)})`]),
      joined(" ", [
        shows("folder") && cwd && paint("cyan", name(basename(cwd) || cwd)),
        shows("branch") && checkout?.head && `(${name(checkout.head)}${mark})`,
      ]),
      shows("sessions") && sessions > 0 && plural(sessions, "session"),
      !observed && paint("yellow", "⚠ overkit doctor"),
      observed &&
        joined(" ", [
          payerLabel(canvas, observed, name),
          shows("reset") && weeklyReset(canvas, windows, shows("date")),
        ]),
    ]);
  });
}

export function meterRow(canvas: Canvas, { input, observed }: SessionFacts): string {
  const { paint, width, now } = canvas;
  const usage = observed?.usage ?? NO_USAGE;
  const windows = currentWindows(usage, now);
  const account = observed?.payer.account;
  const hasLimits = account ? account.kind !== "apiKey" : windows.length > 0;
  const hasFiveHours = account
    ? hasLimits && hasFiveHourLimit({ account, usage })
    : windows.some(({ kind }) => kind === "five_hour");
  const details = ["longBars", "bars", "otherModels", "outlook", "fullReset", "models"] as const;
  return fit(width, details, (shows) => {
    const meter = (label: string, percent: number | undefined): string => {
      if (percent === undefined) return `${label} ${paint("dim", "?")}`;
      const cells = paint(pressureStyle(Math.round(percent)), bar(percent, shows("longBars") ? 10 : 5));
      return `${label} ${shows("bars") ? `[${cells}] ` : ""}${percentage(paint, percent)}`;
    };
    const limit = (kind: Window["kind"], window = windows.find((one) => one.kind === kind)): string =>
      joined(" ", [meter(windowLabel(window ?? { kind }), window?.percent), window && outlook(canvas, window, shows)]);
    const models = windows.filter(
      (window) => window.kind === "model" && shows(appliesTo(window, input.modelId) ? "models" : "otherModels"),
    );
    const percent = contextPercent(input);
    return joined(paint("dim", " | "), [
      percent === undefined && input.tokens ? `ctx ${inThousands(input.tokens)}` : meter("ctx", percent),
      hasFiveHours && limit("five_hour"),
      hasLimits && limit("weekly"),
      ...models.map((window) => limit("model", window)),
      staleness(canvas, usage),
    ]);
  });
}

function payerLabel(canvas: Canvas, { payer, usage, accounts }: SessionUsage, name: (text: string) => string): string {
  const { account, otherName, source } = payer;
  if (!account) return otherName ? `👤 ${name(otherName)}` : "";
  const place = account.number <= accounts.length ? `${account.number}/${accounts.length}` : account.number;
  return joined(" ", [
    `👤 ${canvas.paint("bold", name(accountName(account)))} [${place}]`,
    source !== "live" && canvas.paint("dim", "pinned"),
    warning(canvas, account, usage),
  ]);
}

type Graded = Metered & { grade: (typeof GRADES)[number]; room: number };

const GRADES = ["with room", "unknown", "full", "without this model", "⚠ relogin", "disabled"] as const;

/** One row for each account. With too few `rows`, it shows those with most room for `model` and counts the rest. */
export function accountRows(
  canvas: Canvas,
  accounts: Metered[],
  { rows, model }: { rows: number; model?: string },
): string[] {
  if (accounts.length <= rows) return accounts.map((one) => accountRow(canvas, one));
  const ranked = accounts
    .map((one) => graded(one, model, canvas.now))
    .sort((one, other) => GRADES.indexOf(one.grade) - GRADES.indexOf(other.grade) || other.room - one.room);
  return [...ranked.slice(0, rows - 1).map((one) => accountRow(canvas, one)), countRow(canvas, ranked.slice(rows - 1))];
}

function accountRow(canvas: Canvas, { account, usage }: Metered): string {
  const { paint, width, now } = canvas;
  const windows = needsRelogin(account, now) ? [] : currentWindows(usage, now);
  const alert = warning(canvas, account, usage);
  const nothingKnown = account.kind === "apiKey" ? "API key" : "usage unknown";
  return fit(width, ["date", "outlook", "reset", "fullReset", "longName", "models"], (shows) => {
    const figures = windows
      .filter(({ kind }) => kind !== "model" || shows("models"))
      .map((one) => joined(" ", [windowLabel(one), percentage(paint, one.percent), outlook(canvas, one, shows)]));
    return joined(" ", [
      `${paint("dim", "↳")} ${truncate(accountName(account), shows("longName") ? 60 : 12)} [${account.number}]`,
      account.disabled && paint("dim", "disabled"),
      alert,
      figures.join(paint("dim", " · ")) || (!alert && paint("dim", nothingKnown)),
      shows("reset") && weeklyReset(canvas, windows, shows("date")),
      windows.length > 0 && staleness(canvas, usage),
    ]);
  });
}

function countRow({ paint, width }: Canvas, rest: Graded[]): string {
  return fit(width, ["disabled", "without this model", "unknown", "full", "with room", "⚠ relogin"], (shows) => {
    const counts = GRADES.filter(shows).map((grade) => {
      const count = rest.filter((one) => one.grade === grade).length;
      return count > 0 && paint(grade === "⚠ relogin" ? "red" : "dim", `${count} ${grade}`);
    });
    return joined(paint("dim", " · "), [`${paint("dim", "↳")} ${rest.length} more`, ...counts]);
  });
}

function graded(metered: Metered, model: string | undefined, now: number): Graded {
  const { account, usage } = metered;
  const room = isRefused(usage, model, now) ? 0 : quotaLeft(metered, { model, now })?.untilLimit;
  const grade =
    (account.disabled && "disabled") ||
    (needsRelogin(account, now) && "⚠ relogin") ||
    (excludedModel(metered, model) && "without this model") ||
    (room === 0 && "full") ||
    (room === undefined ? "unknown" : "with room");
  return { account, usage, grade, room: room ?? 0 };
}

export function percentage(paint: Paint, percent: number): string {
  return paint(pressureStyle(percent), formatPercent(percent));
}

function weeklyReset(canvas: Canvas, windows: Window[], withDate: boolean): string | undefined {
  const at = windows.find(({ kind }) => kind === "weekly")?.resetsAt;
  if (at === undefined) return undefined;
  const left = formatDuration(at - canvas.now);
  return canvas.paint("dim", withDate ? `↻ ${canvas.clock(at)} (${left})` : `↻ ${left}`);
}

/** When a full 5-hour window frees up, or when a week that will not last runs out. */
function outlook({ paint, now }: Canvas, window: Window, shows: (detail: "fullReset" | "outlook") => boolean): string {
  const { kind, percent, resetsAt } = window;
  if (!shows(percent >= 100 ? "fullReset" : "outlook")) return "";
  if (percent >= 100)
    return kind === "five_hour" && resetsAt ? paint("dim", `↻ ${formatDuration(resetsAt - now)}`) : "";
  const { runsOutAt = 0, lastsToReset = true } = weeklyPace(window) ?? {};
  return lastsToReset || runsOutAt <= now ? "" : paint("yellow", `out in ${formatDuration(runsOutAt - now)}`);
}

function staleness({ paint, now }: Canvas, usage: Usage): string | undefined {
  const age = staleAge(usage, now);
  return age ? paint("dim", `${formatAge(age)} old`) : undefined;
}

function warning({ paint, now }: Canvas, account: Account, usage: Usage): string | undefined {
  if (needsRelogin(account, now)) return paint("red", "⚠ relogin");
  const refusal = activeBlocks(usage, now).find(isUnmetered);
  if (refusal) return paint("red", refusal.kind === "credits" ? "⚠ no credit" : "⚠ blocked");
  if (!loginEndsSoon(account, now)) return undefined;
  return paint("yellow", `⚠ login ends in ${formatAge((account.login.endsAt ?? now) - now)}`);
}
