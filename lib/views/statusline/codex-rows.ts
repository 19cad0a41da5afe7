// The Codex accounts in the statusline.

import { codexAccounts } from "../../accounts/codex/accounts.ts";
import { loginState } from "../../accounts/logins/account.ts";
import { type Metered, withUsage } from "../../accounts/usage/record.ts";
import { currentWindows, isCapped, usageAge, windowLabel, windowsFor } from "../../accounts/usage/usage.ts";
import { activeName, type CodexHome } from "../../clients/codex/homes.ts";
import type { Context } from "../../core/context.ts";
import { joined, oneLine, type Paint, truncate } from "../../core/text.ts";
import { formatAge, formatDuration, HOUR } from "../../core/time.ts";
import { percentage } from "./figures.ts";

// Claude Code shows seven rows in all.
const MOST_ROWS = 3;

/** A row for each account of which something is known, the active one first. The last row takes all that remain. */
export function codexRows(ctx: Context, paint: Paint): string | undefined {
  const accounts = codexAccounts(ctx);
  const active = accounts.length > 1 ? activeName(ctx, accounts) : undefined;
  const name = (account: CodexHome): string | false =>
    active !== undefined && `${truncate(oneLine(account.name), 20)}${account.name === active ? "*" : ""}`;
  const known = withUsage(ctx, accounts)
    .toSorted((one, other) => Number(other.account.name === active) - Number(one.account.name === active))
    .filter(({ account, usage }) => usage.windows.length > 0 || account.rejected !== undefined);
  const own = known.length > MOST_ROWS ? known.slice(0, MOST_ROWS - 1) : known;
  const describe = (one: (typeof known)[number], isBrief: boolean): string =>
    joined(" ", [name(one.account), figures(one, paint, ctx.now(), isBrief)]);
  const rest = known.slice(own.length).map((one) => describe(one, true));
  const rows = [...own.map((one) => describe(one, false)), rest.join(paint("dim", " | "))].filter(Boolean);
  return rows.map((row) => `${paint("dim", "↳")} codex ${row}`).join("\n") || undefined;
}

function figures({ account, usage }: Metered, paint: Paint, now: number, isBrief: boolean): string {
  if (loginState(account, now) === "rejected") return paint("red", "⚠ relogin");
  const plan = windowsFor(usage, undefined, now);
  const windows = isBrief ? plan : currentWindows(usage, now);
  const full = plan.findLast(({ percent }) => percent >= 100);
  const resetsAt = (full ?? plan.at(-1))?.resetsAt;
  const age = usageAge({ windows: plan[0] ? plan : windows }, now) ?? 0;
  return joined(" ", [
    !full && isCapped(usage, { now }) && paint("red", "⚠ blocked"),
    windows.map((window) => `${windowLabel(window)} ${percentage(paint, window.percent)}`).join(paint("dim", " · ")),
    !isBrief && resetsAt !== undefined && paint("dim", `↻ ${formatDuration(resetsAt - now)}`),
    // An unused Codex account is probed only twice an hour, so its age is shown later than a Claude account's.
    age > HOUR && paint("dim", `${formatAge(age)} old`),
  ]);
}
