// Accounts as a table with one line for each.

import { barAndFigure, type View } from "../../accounts/usage/cards.ts";
import { staleAge, windowLabel } from "../../accounts/usage/usage.ts";
import { formatPercent, table, truncate } from "../../core/text.ts";
import { formatAge, formatDuration } from "../../core/time.ts";
import { type AccountEntry, projectWeek, sparkline, windowNamed } from "./accounts.ts";

type TableLayout = { name: number; cells: number; trend: number; reset?: (ms: number) => string };

const short = (ms: number): string => `↻ ${formatAge(ms)}`;
const long = (ms: number): string => `↻ ${formatDuration(ms)}`;

/** From the richest to the barest. The first in which every row fits is used. */
const LAYOUTS: TableLayout[] = [
  { name: 24, cells: 10, trend: 14, reset: long },
  { name: 16, cells: 10, trend: 7, reset: long },
  { name: 16, cells: 8, trend: 7, reset: short },
  { name: 12, cells: 6, trend: 7, reset: short },
  { name: 12, cells: 5, trend: 0, reset: short },
  { name: 10, cells: 4, trend: 0, reset: formatAge },
  { name: 10, cells: 4, trend: 0 },
];

/** The line of headings, then a line for each entry. */
export function renderRows(entries: AccountEntry[], view: View, { hasModels = false } = {}): string[] {
  let lines: string[] = [];
  for (const layout of LAYOUTS) {
    lines = table(cellsOf(entries, layout, view, hasModels)).split("\n");
    if (lines.every((line) => Bun.stringWidth(line) <= view.columns)) break;
  }
  return lines.map((line) => truncate(line, view.columns));
}

function cellsOf(entries: AccountEntry[], layout: TableLayout, view: View, hasModels: boolean): string[][] {
  const digits = Math.max(0, ...entries.map(({ number }) => String(number ?? "").length));
  const modelWindows = hasModels
    ? entries.flatMap(({ windows }) => windows).filter(({ kind }) => kind === "model")
    : [];
  const models = [...new Set(modelWindows.map(windowLabel))];
  const headings = ["", "5h", "week", ...models, ...(layout.trend ? ["trend"] : []), "outlook"];
  const rows = entries.map((entry) => [
    title(entry, digits, layout, view),
    entry.hasFiveHourLimit === false ? view.paint("dim", "no limit") : meter(entry, "5h", layout, view),
    meter(entry, "week", layout, view),
    ...models.map((model) => modelFigure(entry, model)),
    ...(layout.trend ? [entry.week ? sparkline(entry.week, layout.trend, view) : ""] : []),
    entry.alert ?? outlookText(entry, view),
  ]);
  return [headings.map((text) => view.paint("dim", text)), ...rows];
}

function title(entry: AccountEntry, digits: number, layout: TableLayout, { paint }: View): string {
  const { isLive, isBest, number, name } = entry;
  const text = `${digits ? `${String(number ?? "").padStart(digits)} ` : ""}${truncate(name, layout.name)}`;
  const label = isLive ? `${paint("green", "●")} ${paint("bold", text)}` : `${paint("dim", "○")} ${text}`;
  return isBest ? `${label} ${paint("cyan", "★")}` : label;
}

function meter({ windows }: AccountEntry, label: string, layout: TableLayout, { now, paint }: View): string {
  const window = windowNamed(windows, label);
  if (!window) return paint("dim", "–");
  const { percent, resetsAt } = window;
  const figure = barAndFigure(percent, layout.cells, paint);
  return resetsAt === undefined || !layout.reset ? figure : `${figure} ${paint("dim", layout.reset(resetsAt - now))}`;
}

function modelFigure({ windows }: AccountEntry, label: string): string {
  const window = windowNamed(windows, label);
  return window ? formatPercent(window.percent) : "–";
}

function outlookText({ windows, week }: AccountEntry, { now, paint }: View): string {
  const age = staleAge({ windows }, now);
  if (age) return paint("dim", `${formatAge(age)} old`);
  const outlook = week && projectWeek(week);
  if (outlook?.runsOutAt) return paint("yellow", `out in ${formatAge(outlook.runsOutAt - now)}`);
  return outlook ? paint("dim", `${outlook.percent}% by reset`) : "";
}
