// Prints the spend report in the form that the flags ask for. `swap-guard spend` and /swap spend share it.

import { statSync } from "node:fs";
import type { ParsedArgs } from "citty";
import { JSON_FLAG, parseInteger } from "../../core/command.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { writeAtomic } from "../../core/files.ts";
import { expandPath } from "../../core/paths.ts";
import { oneLine, screenOf } from "../../core/text.ts";
import { localTime } from "../../core/time.ts";
import { renderCsv, renderJson, renderLimitsJson, renderPlansJson } from "./export.ts";
import { limitUses } from "./limits.ts";
import { renderPage } from "./page.ts";
import { planValues } from "./plan-value.ts";
import { buildReport, GROUPINGS, type Grouping, SHARE_GROUPINGS } from "./report.ts";
import { parseDate, type Selection } from "./selection.ts";
import { renderSheets, renderTerminal, showProgress } from "./terminal.ts";
import { caveats, limitSheets, planSheets, type Sheet, unreadableCaveat } from "./wording.ts";

export const SPEND_FLAGS = {
  days: { type: "string", valueHint: "N", description: "The last N days, today included (default 7)" },
  since: { type: "string", valueHint: "DATE", description: "From this day on, as YYYY-MM-DD" },
  until: { type: "string", valueHint: "DATE", description: "Up to and including this day, as YYYY-MM-DD" },
  all: { type: "boolean", description: "Everything in the ledger" },
  by: { type: "string", valueHint: "GROUP", description: `One row for each: ${GROUPINGS.join(", ")}` },
  project: { type: "string", valueHint: "FOLDER", description: "Only this repository or folder, by path or name" },
  account: { type: "string", valueHint: "ACCOUNT", description: "Only this account, or codex:NAME" },
  session: {
    type: "string",
    valueHint: "TEXT",
    description: "Only sessions whose id starts with this or whose title holds it",
  },
  limits: { type: "boolean", description: "Show the share of each limit that projects, sessions and models used" },
  plans: { type: "boolean", description: "Show each plan's value, expired quota and hours blocked (default 28 days)" },
  ...JSON_FLAG,
  csv: { type: "boolean", description: "Print CSV, by day unless --by says otherwise" },
  html: { type: "string", valueHint: "FILE", description: "Write a page with charts" },
} as const;

export async function printSpend(ctx: Context, args: ParsedArgs<typeof SPEND_FLAGS>): Promise<void> {
  requireAtMostOne({ "--days": args.days, "--since": args.since, "--all": args.all });
  requireAtMostOne({ "--json": args.json, "--csv": args.csv, "--html": args.html });
  requireAtMostOne({ "--limits": args.limits, "--plans": args.plans, "--csv": args.csv });
  for (const flag of ["by", "project", "session"] as const)
    requireAtMostOne({ "--plans": args.plans, [`--${flag}`]: args[flag] });
  const shareBy = args.limits ? parseGrouping(args.by, SHARE_GROUPINGS) : undefined;
  const by = parseGrouping(args.by, GROUPINGS);
  const pagePath = args.html === undefined ? undefined : resolvePagePath(ctx, args.html);
  const report = await buildReport(ctx, parseSelection(args, ctx.now()), showProgress(ctx));
  const hasPeriod = !!(args.days || args.since || args.until || args.all);
  const show = (sheets: Sheet[], warnings: string[]): string => renderSheets(sheets, warnings, screenOf(ctx));
  if (pagePath) {
    const limits = limitSheets(report, limitUses(ctx, report, hasPeriod), ctx.now(), shareBy);
    const plans = report.plans.length > 0 ? planSheets(report, planValues(ctx, report)) : [];
    writeAtomic(pagePath, renderPage(report, [...limits, ...plans]));
    return await ctx.print(oneLine(pagePath));
  }
  if (args.limits) {
    const uses = limitUses(ctx, report, hasPeriod);
    if (args.json) return await ctx.print(renderLimitsJson(report, uses));
    return await ctx.print(show(limitSheets(report, uses, ctx.now(), shareBy), unreadableCaveat(report)));
  }
  if (args.plans) {
    const values = planValues(ctx, report);
    return await ctx.print(
      args.json ? renderPlansJson(report, values) : show(planSheets(report, values), caveats(report)),
    );
  }
  if (args.json) return await ctx.print(renderJson(report, by));
  if (!args.csv) return await ctx.print(renderTerminal(report, by, screenOf(ctx)));
  for (const caveat of caveats(report)) await ctx.notice(oneLine(caveat));
  await ctx.print(renderCsv(report, by ?? "day"));
}

function parseSelection(args: ParsedArgs<typeof SPEND_FLAGS>, now: number): Selection {
  const { project, account, session } = args;
  for (const [name, text] of Object.entries({ project, account, session })) {
    if (text?.trim() === "") throw new KitError("UsageError", `--${name} needs a value.`);
  }
  const until = args.until === undefined ? undefined : parseDate("--until", args.until, now);
  const days = parseInteger("--days", args.days ?? (args.plans ? "28" : "7"), { min: 1, max: 3660 });
  const lastDay = Math.min(until ?? now, now);
  const since = args.since === undefined ? localTime(lastDay, 1 - days) : parseDate("--since", args.since, now);
  if (since > lastDay) throw new KitError("UsageError", "--until is before --since. Swap the two dates.");
  const before = until === undefined ? undefined : localTime(until, 1);
  return { since: args.all ? undefined : since, before, project, account, session };
}

function requireAtMostOne(flags: Record<string, unknown>): void {
  const given = Object.keys(flags).filter((flag) => flags[flag] !== undefined && flags[flag] !== false);
  if (given.length > 1) throw new KitError("UsageError", `${given.join(" and ")} do not go together. Choose one.`);
}

function parseGrouping<Name extends Grouping>(text: string | undefined, names: readonly Name[]): Name | undefined {
  const grouping = names.find((name) => name === text?.toLowerCase());
  if (grouping || text === undefined) return grouping;
  throw new KitError("UsageError", `--by takes one of ${names.join(", ")}, not "${text}".`);
}

function resolvePagePath(ctx: Context, typed: string): string {
  const path = expandPath(typed, ctx.paths.home, ctx.cwd);
  if (statSync(path, { throwIfNoEntry: false })?.isFile() !== false) return path;
  throw new KitError("UsageError", `--html takes the name of a file, such as spend.html, not "${typed}".`);
}
