// The Codex accounts in the statusline.

import { isCapped, type Meter, percentText, readMeter, shownWindows } from "../../accounts/codex/meter.ts";
import { activeName, type CodexHome, codexHomes } from "../../clients/codex/homes.ts";
import type { Context } from "../../core/context.ts";
import { joined } from "../../core/layout.ts";
import { oneLine, type Paint, truncate } from "../../core/text.ts";
import { formatAge, formatDuration, HOUR } from "../../core/time.ts";

// Claude Code shows seven rows in all.
const MOST_ROWS = 3;

/** A row for each account of which something is known, the active one first. The last row takes all that remain. */
export function codexRows(ctx: Context, paint: Paint): string | undefined {
  const accounts = codexHomes(ctx);
  const active = accounts.length > 1 ? activeName(ctx, accounts) : undefined;
  const name = (account: CodexHome): string | false =>
    active !== undefined && `${truncate(oneLine(account.name), 20)}${account.name === active ? "*" : ""}`;
  const known = accounts
    .toSorted((one, other) => Number(other.name === active) - Number(one.name === active))
    .map((account) => ({ name: name(account), meter: readMeter(ctx, account) }))
    .filter(({ meter }) => meter.buckets.length > 0 || meter.login?.state === "rejected");
  const own = known.length > MOST_ROWS ? known.slice(0, MOST_ROWS - 1) : known;
  const describe = (one: (typeof known)[number], isBrief: boolean): string =>
    joined(" ", [one.name, figures(one.meter, paint, ctx.now(), isBrief)]);
  const rest = known.slice(own.length).map((one) => describe(one, true));
  const rows = [...own.map((one) => describe(one, false)), rest.join(paint("dim", " | "))].filter(Boolean);
  return rows.map((row) => `${paint("dim", "↳")} codex ${row}`).join("\n") || undefined;
}

function figures(meter: Meter, paint: Paint, now: number, isBrief: boolean): string {
  if (meter.login?.state === "rejected") return paint("red", "⚠ relogin");
  const windows = shownWindows(meter, now).filter(({ isPlan }) => isPlan || !isBrief);
  const plan = windows.filter(({ isPlan }) => isPlan);
  const full = plan.findLast(({ percent }) => percent >= 100);
  const resetsAt = (full ?? plan.at(-1))?.resetsAt;
  const age = now - Math.min(...(plan.length > 0 ? plan : windows).map(({ readAt }) => readAt));
  return joined(" ", [
    !full && isCapped(meter, now) && paint("red", "⚠ blocked"),
    windows.map(({ label, percent }) => `${label} ${percentText(paint, percent)}`).join(paint("dim", " · ")),
    !isBrief && resetsAt !== undefined && paint("dim", `↻ ${formatDuration(resetsAt - now)}`),
    age > HOUR && paint("dim", `${formatAge(age)} old`),
  ]);
}
