// The lines of bars on an account's card, for Claude and Codex alike. Pure.
import { bar, type Paint, padEnd, pressureStyle } from "../../core/text.ts";
import { formatAge, formatClock, formatDuration, formatUpcoming } from "../../core/time.ts";

/** Without a `percent` there is no bar, only the `note`. */
export type Gauge = { label: string; percent?: number; resetsAt?: number; runsOutAt?: number; note?: string };
export type MeterLayout = { label: number; cells: number; clocks: boolean; forecast: boolean };

type Canvas = { now: number; columns: number; paint: Paint };

const BAREST = { cells: 5, clocks: false, forecast: false };
const RICHEST_FIRST = [
  { cells: 20, clocks: true, forecast: true },
  { cells: 10, clocks: true, forecast: true },
  { cells: 10, clocks: false, forecast: true },
  { cells: 5, clocks: false, forecast: true },
];

export const INDENT = "    ";
const SHORTEST_LABEL = 5;

/** The richest layout in which every one of these fits. */
export function fitMeters(gauges: Gauge[], canvas: Canvas): MeterLayout {
  const label = Math.max(SHORTEST_LABEL, ...gauges.map((gauge) => Bun.stringWidth(gauge.label)));
  const fits = (layout: MeterLayout): boolean =>
    canvas.columns === Infinity ||
    gauges.every((gauge) => Bun.stringWidth(meterLine(gauge, layout, canvas)) <= canvas.columns);
  return RICHEST_FIRST.map((layout) => ({ ...layout, label })).find(fits) ?? { ...BAREST, label };
}

export function meterLine(gauge: Gauge, layout: MeterLayout, canvas: Canvas): string {
  const { label, percent, note } = gauge;
  const figure = percent !== undefined && barAndFigure(percent, layout.cells, canvas.paint);
  const parts = [figure, ...outlook(gauge, layout, canvas), note && canvas.paint("dim", note)];
  return [INDENT + padEnd(label, layout.label), ...parts.filter(Boolean)].join("  ");
}

export function barAndFigure(percent: number, cells: number, paint: Paint): string {
  const figure = `${Math.round(percent)}%`.padStart(4);
  return paint(pressureStyle(percent), `${bar(percent, cells)} ${figure}`);
}

/** A remark ends with its command, which gets a line of its own if need be, to be easy to copy. */
export function remarkLines(text: string, { columns }: Canvas): string[] {
  if (columns === Infinity || Bun.stringWidth(INDENT + text) <= columns) return [INDENT + text];
  const lines = Bun.wrapAnsi(text.replace(" · ", "\n"), Math.max(10, columns - INDENT.length));
  return lines.split("\n").map((line) => INDENT + line);
}

function outlook({ resetsAt, runsOutAt }: Gauge, layout: MeterLayout, { now, paint }: Canvas): string[] {
  if (resetsAt === undefined) return [];
  const reset = layout.clocks ? `resets ${formatUpcoming(resetsAt, now)}` : `↻ ${formatDuration(resetsAt - now)}`;
  if (runsOutAt === undefined || !layout.forecast) return [paint("dim", reset)];
  const runsOut = Math.max(now, runsOutAt);
  const forecast = layout.clocks ? `runs out ${formatClock(runsOut, now)}` : `out in ${formatAge(runsOut - now)}`;
  return [paint("dim", reset), paint("yellow", forecast)];
}
