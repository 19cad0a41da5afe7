// What the statusline's rows have in common: how a figure is written, and how a row is fitted.

import { type Account, loginEndsSoon, needsRelogin } from "../../accounts/logins/account.ts";
import { runsOutEarly } from "../../accounts/usage/pace.ts";
import { activeBlocks, isUnmetered, staleAge, type Usage, type Window } from "../../accounts/usage/usage.ts";
import { fit } from "../../core/layout.ts";
import { formatPercent, type Paint, pressureStyle } from "../../core/text.ts";
import { formatAge, formatDuration } from "../../core/time.ts";
import { inAscii } from "./layout.ts";

export type Canvas = { width: number; paint: Paint; isAscii?: boolean; now: number; clock(at: number): string };

const RESET_SHOWN_FROM_PERCENT = 50;

/** As `fit`, in the canvas's characters. */
export function fitRow<const Detail extends string>(
  { width, isAscii }: Canvas,
  details: readonly Detail[],
  draw: (shows: (detail: Detail) => boolean) => string,
): string {
  if (!isAscii) return fit(width, details, draw);
  // A row that is cut gains an ellipsis, so it is converted again.
  return inAscii(fit(width, details, (shows) => inAscii(draw(shows))));
}

export function percentage(paint: Paint, percent: number): string {
  return paint(pressureStyle(percent), formatPercent(percent));
}

export function weeklyReset(canvas: Canvas, windows: Window[], withDate: boolean): string | undefined {
  const at = windows.find(({ kind }) => kind === "weekly")?.resetsAt;
  if (at === undefined) return undefined;
  const left = formatDuration(at - canvas.now);
  return canvas.paint("dim", withDate ? `↻ ${canvas.clock(at)} (${left})` : `↻ ${left}`);
}

/** When a half-used 5-hour window frees up, or when a week that will not last runs out. */
export function outlook(
  { paint, now }: Canvas,
  window: Window,
  shows: (detail: "fiveHourReset" | "outlook" | "minutes") => boolean,
): string {
  const { kind, percent, resetsAt } = window;
  const until = (at: number): string => (shows("minutes") ? formatDuration : formatAge)(at - now);
  if (kind === "five_hour") {
    const isShown = resetsAt && percent >= RESET_SHOWN_FROM_PERCENT && shows("fiveHourReset");
    return isShown ? paint("dim", `↻ ${until(resetsAt)}`) : "";
  }
  const runsOutAt = runsOutEarly(window) ?? 0;
  return runsOutAt > now && shows("outlook") ? paint("yellow", `out in ${until(runsOutAt)}`) : "";
}

export function staleness({ paint, now }: Canvas, usage: Usage): string | undefined {
  const age = staleAge(usage, now);
  return age ? paint("dim", `${formatAge(age)} old`) : undefined;
}

export function warning({ paint, now }: Canvas, account: Account, usage: Usage): string | undefined {
  if (needsRelogin(account, now)) return paint("red", "⚠ relogin");
  const refusal = activeBlocks(usage, now).find(isUnmetered);
  if (refusal) return paint("red", refusal.kind === "credits" ? "⚠ no credit" : "⚠ blocked");
  if (!loginEndsSoon(account, now)) return undefined;
  return paint("yellow", `⚠ login ends in ${formatAge((account.login.endsAt ?? now) - now)}`);
}
