// The segments about the session and its account, and how a row of segments is fitted to the terminal.

import { basename } from "node:path";
import { accountName } from "../../accounts/logins/account.ts";
import { contextPercent } from "../../accounts/usage/context-fill.ts";
import { hasFiveHourLimit } from "../../accounts/usage/quota.ts";
import { appliesTo, currentWindows, NO_USAGE, type Window, windowLabel } from "../../accounts/usage/usage.ts";
import type { StatuslineInput } from "../../clients/claude/statusline-input.ts";
import { bar, inThousands, joined, oneLine, plural, pressureStyle, truncate } from "../../core/text.ts";
import { formatAge, MINUTE, SECOND } from "../../core/time.ts";
import type { Checkout } from "./checkout.ts";
import { type Canvas, fitRow, outlook, percentage, staleness, warning, weeklyReset } from "./figures.ts";
import type { Segment, SessionSegment } from "./layout.ts";
import type { SessionUsage } from "./observe.ts";

export type SessionFacts = {
  input: StatuslineInput;
  observed?: SessionUsage;
  checkout?: Checkout;
  sessions: number;
  /** What the features have to say, by segment. */
  notices: Map<Segment, string>;
};

/** What a row gives up to fit, in this order. A notice is a detail too, unless it is a warning or leads its row. */
const DETAILS = ["date", "sessions", "longNames", "effort", "otherModels", "minutes", "reset"] as const;
const LAST_DETAILS = ["folder", "cache", "outlook", "model", "git", "fiveHourReset", "models"] as const;

type Shows = (detail: (typeof DETAILS | typeof LAST_DETAILS)[number] | Segment) => boolean;

const SHORT_NAME = 16;

export function segmentRow(canvas: Canvas, row: Segment[], facts: SessionFacts): string {
  const { notices } = facts;
  const [first] = row.filter((name) => name in USUAL_WIDTHS || notices.has(name));
  const optional = row.filter((name) => name !== first && notices.get(name)?.includes("⚠") === false);
  const bars = barSize(canvas.width, row);
  const lastFigure = row.findLast((name) => name === "5h" || name === "week" || name === "models");
  return fitRow(canvas, [...DETAILS, ...optional.toReversed(), ...LAST_DETAILS], (shows) => {
    const texts: Partial<Record<Segment, string | false>> = {
      ...sessionTexts(canvas, facts, shows),
      ...meterTexts(canvas, facts, shows, bars),
    };
    // The branch follows its folder with no line between them.
    if (row.includes("git") && row[row.indexOf("git") - 1] === "folder")
      Object.assign(texts, { folder: joined(" ", [texts.folder, texts.git]), git: false });
    const parts = row.flatMap((name) => [
      texts[name] ?? ((shows(name) || !optional.includes(name)) && notices.get(name)),
      name === lastFigure && staleness(canvas, facts.observed?.usage ?? NO_USAGE),
    ]);
    return joined(canvas.paint("dim", " | "), parts);
  });
}

/** The columns to allow each segment, without a bar. */
const USUAL_WIDTHS: Record<SessionSegment, number> = {
  model: 18,
  folder: 12,
  git: 6,
  sessions: 10,
  account: 22,
  cache: 9,
  context: 8,
  "5h": 16,
  week: 9,
  models: 10,
};

type BarSize = "long" | "short" | "none";

const CELLS = { long: 10, short: 5 };
const SEPARATOR_COLUMNS = 3;
const FRAME_COLUMNS = 3;

// The size depends on the terminal and the choice of segments alone, so bars keep still while the figures change.
function barSize(width: number, row: Segment[]): BarSize {
  const widths = row.flatMap((name) => USUAL_WIDTHS[name as SessionSegment] ?? []);
  const room = width - widths.reduce((sum, one) => sum + one + SEPARATOR_COLUMNS, -SEPARATOR_COLUMNS);
  const bars = row.filter((name) => name === "context" || name === "5h" || name === "week").length;
  if (room >= (bars + Number(row.includes("models"))) * (CELLS.long + FRAME_COLUMNS)) return "long";
  return room >= bars * (CELLS.short + FRAME_COLUMNS) ? "short" : "none";
}

type Texts = Partial<Record<SessionSegment, string | false>>;

function sessionTexts(canvas: Canvas, facts: SessionFacts, shows: Shows): Texts {
  const { paint } = canvas;
  const { input, observed, checkout, sessions } = facts;
  const { modelName, effort, cwd } = input;
  const name = (text: string): string => truncate(oneLine(text).trim(), shows("longNames") ? 60 : SHORT_NAME);
  const mark = checkout?.inspection?.isDirty ? paint("yellow", "*") : "";
  const windows = currentWindows(observed?.usage ?? NO_USAGE, canvas.now);
  return {
    model:
      shows("model") &&
      joined(" ", [modelName && paint("bold", name(modelName)), shows("effort") && effort && `(${name(effort)})`]),
    folder: shows("folder") && cwd && paint("cyan", name(basename(cwd) || cwd)),
    git: shows("git") && checkout?.head && `(${name(checkout.head)}${mark})`,
    sessions: shows("sessions") && sessions > 0 && plural(sessions, "session"),
    account: observed
      ? joined(" ", [payerLabel(canvas, observed, name), shows("reset") && weeklyReset(canvas, windows, shows("date"))])
      : paint("yellow", "⚠ overkit doctor"),
    cache: shows("cache") && cacheTimeLeft(canvas, facts),
  };
}

function meterTexts(canvas: Canvas, { input, observed }: SessionFacts, shows: Shows, size: BarSize): Texts {
  const { paint, now } = canvas;
  const usage = observed?.usage ?? NO_USAGE;
  const windows = currentWindows(usage, now);
  const account = observed?.payer.account;
  const hasLimits = account ? account.kind !== "apiKey" : windows.length > 0;
  const hasFiveHours = account
    ? hasLimits && hasFiveHourLimit({ account, usage })
    : windows.some(({ kind }) => kind === "five_hour");
  const meter = (label: string, percent: number | undefined, hasBar = true): string => {
    if (percent === undefined) return `${label} ${paint("dim", "?")}`;
    const cells = hasBar && size !== "none" && paint(pressureStyle(Math.round(percent)), bar(percent, CELLS[size]));
    return joined(" ", [label, cells && `[${cells}]`, percentage(paint, percent)]);
  };
  const limit = (kind: Window["kind"], window = windows.find((one) => one.kind === kind)): string =>
    joined(" ", [
      meter(windowLabel(window ?? { kind }), window?.percent, kind !== "model" || size === "long"),
      window && outlook(canvas, window, shows),
    ]);
  const models = windows.filter(
    (window) => window.kind === "model" && shows(appliesTo(window, input.modelId) ? "models" : "otherModels"),
  );
  const percent = contextPercent(input);
  return {
    context: percent === undefined && input.tokens ? `ctx ${inThousands(input.tokens)}` : meter("ctx", percent),
    "5h": hasFiveHours && limit("five_hour"),
    week: hasLimits && limit("weekly"),
    models: models.map((window) => limit("model", window)).join(paint("dim", " | ")),
  };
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

// The prompt cache belongs to an organization. The client does not know of a swap, and goes on counting down.
function cacheTimeLeft({ paint, now }: Canvas, { input, observed }: SessionFacts): string | undefined {
  if (input.cacheEndsAt === undefined) return undefined;
  const left = input.cacheEndsAt - now;
  if (left <= 0 || observed?.hasChangedOrganization) return `cache ${paint("dim", "cold")}`;
  return `cache ${left < MINUTE ? paint("yellow", `${Math.ceil(left / SECOND)}s`) : formatAge(left)}`;
}
