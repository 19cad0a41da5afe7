// The report as text for a terminal, and the progress line of a long scan.
import type { Context } from "../../core/context.ts";
import { fitSentences } from "../../core/layout.ts";
import { bar, capitalised, joined, oneLine, type Screen, table, truncate } from "../../core/text.ts";
import { type Grouping, type SpendReport, sumOf } from "./report.ts";
import type { Progress } from "./scan.ts";
import { formatMultiple, formatUsd } from "./summary.ts";
import {
  caveats,
  describeCost,
  describePeriod,
  ESTIMATE_NOTE,
  type Sheet,
  shownRows,
  TOKEN_HEADINGS,
} from "./wording.ts";

const SHORTEST_LABEL = 10;
const BAR_CELLS = 30;
const WIDTH_FOR_TOKENS = 78;
const ROOM_FOR_TITLES = 40;
const MORE_VIEWS = "Add --limits to see where the week went, or --plans for what each plan gave.";

/** Without `by`: a bar for each day, then the models and the accounts. */
export function renderTerminal(report: SpendReport, by: Grouping | undefined, screen: Screen): string {
  const { paint, columns } = screen;
  const period = describePeriod(report);
  const warnings = caveats(report).map((caveat) => paint("yellow", oneLine(caveat)));
  if (report.total.responses === 0) return [`No usage is logged for ${period}.`, ...warnings].join("\n");
  const headline = [`${paint("bold", describeCost(report.total))} at API prices, ${period}`];
  if (report.multiple !== undefined) {
    const plans = formatUsd(report.planCostUsd);
    headline.push(`${paint("bold", formatMultiple(report.multiple))} the ${plans} that the plans cost in that time`);
  }
  const tables = (by ? [by] : (["model", "account"] as const)).map((grouping) => rowTable(report, grouping, screen));
  const bars = by === undefined || by === "day" ? [dayBars(report, screen)] : [];
  const note = paint("dim", fitSentences(by ? ESTIMATE_NOTE : `${ESTIMATE_NOTE} ${MORE_VIEWS}`, columns));
  return [headline.join("\n"), ...bars, ...tables, [...warnings, note].join("\n")].join("\n\n");
}

function dayBars(report: SpendReport, { paint, columns }: Screen): string {
  const sums = report.days.map((day) => sumOf(report.modelsOn(day)));
  const highest = sums.reduce((most, sum) => Math.max(most, sum.costUsd), 0) || 1;
  const costs = alignRight(sums.map(describeCost));
  const cells = Math.max(5, Math.min(BAR_CELLS, columns - 26));
  const bars = sums.map((sum) => paint("cyan", bar((100 * sum.costUsd) / highest, cells)));
  const rows = report.days.map((day, index) => [day, costs[index] ?? "", bars[index] ?? ""]);
  return table(rows, columns);
}

function rowTable(report: SpendReport, grouping: Grouping, screen: Screen): string {
  const hasTokens = screen.columns >= WIDTH_FOR_TOKENS + (grouping === "session" ? ROOM_FOR_TITLES : 0);
  const headings = [capitalised(grouping), ...(hasTokens ? TOKEN_HEADINGS : []), "Cost"];
  const rows = shownRows(report, grouping).map((row) => [
    row.label,
    ...(hasTokens ? row.tokens : []),
    describeCost(row),
  ]);
  return figureTable([headings, ...rows], screen);
}

export function renderSheets(sheets: Sheet[], warnings: string[], screen: Screen): string {
  const { paint, columns } = screen;
  const parts = sheets.flatMap(({ heading, tables, notes }) => {
    const [first, ...others] = tables.map((rows) => figureTable(rows, screen));
    const noted = notes.map((note) => paint("dim", fitSentences(note, columns))).join("\n");
    return [joined("\n", [paint("bold", oneLine(heading)), first]), ...others, noted];
  });
  return joined("\n\n", [...parts, warnings.map((warning) => paint("yellow", oneLine(warning))).join("\n")]);
}

/** Labels on the left, cut to leave room for the figures. The first row is the headings. */
function figureTable(rows: string[][], { paint, columns }: Screen): string {
  const figures = (rows[0] ?? [])
    .slice(1)
    .map((_, index) => alignRight(rows.map((row) => oneLine(row[index + 1] ?? ""))));
  const room = columns - figures.reduce((width, column) => width + (column[0]?.length ?? 0) + 2, 0);
  if (room < SHORTEST_LABEL) return stackedTable(rows, columns);
  const lines = rows.map(([label = ""], index) => [
    truncate(oneLine(label), room),
    ...figures.map((column) => column[index] ?? ""),
  ]);
  return table(lines, columns).replace(/^.*/, (heading) => paint("dim", heading));
}

/** For a narrow screen: each label, and under it a line for each figure. */
function stackedTable([headings = [], ...rows]: string[][], columns: number): string {
  const entries = rows.map(([label = "", ...figures]) => {
    const lines = figures.map((figure, index) => ["", headings[index + 1] ?? "", figure].map(oneLine));
    return `${truncate(oneLine(label), columns)}\n${table(lines, columns)}`;
  });
  return entries.join("\n");
}

function alignRight(cells: string[]): string[] {
  const width = cells.reduce((widest, cell) => Math.max(widest, cell.length), 0);
  return cells.map((cell) => cell.padStart(width));
}

const WORTH_SHOWING_BYTES = 100e6;
const ERASE_LINE_ABOVE = "\x1b[F\x1b[K";

/** A line on stderr: redrawn in place on a terminal, and written once for each quarter elsewhere. */
export function showProgress(ctx: Context): Progress {
  let shown: number | undefined;
  return async (readBytes, totalBytes) => {
    if (totalBytes < WORTH_SHOWING_BYTES) return;
    const redraws = ctx.env.TERM !== "dumb" && ctx.isTerminal("stderr");
    const step = redraws ? 2 : 25;
    const percent = step * Math.floor((100 * readBytes) / totalBytes / step);
    if (percent === shown) return;
    const start = redraws && shown !== undefined ? ERASE_LINE_ABOVE : "";
    shown = percent;
    await ctx.notice(`${start}Reading ${Math.round(totalBytes / 1e6)} MB ${bar(percent)} ${percent}%`);
  };
}
