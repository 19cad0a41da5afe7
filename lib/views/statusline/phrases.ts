// The pieces that the rows of the session and of the other accounts have in common.
import { type Account, loginEndsSoon, needsRelogin } from "../../accounts/logins/account.ts";
import { weeklyPace } from "../../accounts/usage/pace.ts";
import {
  activeBlocks,
  isUnmetered,
  STALE_AFTER,
  type Usage,
  usageAge,
  type Window,
} from "../../accounts/usage/usage.ts";
import { type Paint, pressureStyle } from "../../core/text.ts";
import { formatAge, formatDuration } from "../../core/time.ts";

export type Canvas = { width: number; paint: Paint; now: number; clock(at: number): string };

export function percentage({ paint }: Canvas, percent: number): string {
  // 100% is kept for a limit that has been reached.
  const whole = percent < 100 ? Math.min(99, Math.round(percent)) : 100;
  return paint(pressureStyle(whole), `${whole}%`);
}

export function weeklyReset(canvas: Canvas, windows: Window[], withDate: boolean): string | undefined {
  const at = windows.find(({ kind }) => kind === "weekly")?.resetsAt;
  if (at === undefined) return undefined;
  const left = formatDuration(at - canvas.now);
  return canvas.paint("dim", withDate ? `↻ ${canvas.clock(at)} (${left})` : `↻ ${left}`);
}

/** When a full 5-hour window frees up, or when a week that will not last runs out. */
export function outlook({ paint, now }: Canvas, window: Window): string | undefined {
  if (window.percent >= 100) {
    return window.kind === "five_hour" && window.resetsAt
      ? paint("dim", `↻ ${formatDuration(window.resetsAt - now)}`)
      : undefined;
  }
  const { runsOutAt = 0, lastsToReset = true } = weeklyPace(window) ?? {};
  return lastsToReset || runsOutAt <= now ? undefined : paint("yellow", `out in ${formatDuration(runsOutAt - now)}`);
}

export function staleness({ paint, now }: Canvas, usage: Usage): string | undefined {
  const age = usageAge(usage, now) ?? 0;
  return age > STALE_AFTER ? paint("dim", `${formatAge(age)} old`) : undefined;
}

export function warning({ paint, now }: Canvas, account: Account, usage: Usage): string | undefined {
  if (needsRelogin(account, now)) return paint("red", "⚠ relogin");
  const refusal = activeBlocks(usage, now).find(isUnmetered);
  if (refusal) return paint("red", refusal.kind === "credits" ? "⚠ no credit" : "⚠ blocked");
  if (!loginEndsSoon(account, now)) return undefined;
  return paint("yellow", `⚠ login ends in ${formatAge((account.login.endsAt ?? now) - now)}`);
}
