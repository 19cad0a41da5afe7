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
import { renderCsv, renderJson } from "./export.ts";
import { buildReport, GROUPINGS, type Grouping, startOfLastDays } from "./report.ts";
import { parseDate, type Selection } from "./selection.ts";
import { renderTerminal, showProgress } from "./terminal.ts";
import { caveats } from "./wording.ts";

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
  ...JSON_FLAG,
  csv: { type: "boolean", description: "Print CSV, by day unless --by says otherwise" },
  html: { type: "string", valueHint: "FILE", description: "Write a page with charts" },
} as const;

export async function printSpend(ctx: Context, args: ParsedArgs<typeof SPEND_FLAGS>): Promise<void> {
  requireAtMostOne({ "--days": args.days, "--since": args.since, "--all": args.all });
  requireAtMostOne({ "--json": args.json, "--csv": args.csv, "--html": args.html });
  const by = args.by === undefined ? undefined : parseGrouping(args.by);
  const pagePath = args.html === undefined ? undefined : resolvePagePath(ctx, args.html);
  const report = await buildReport(ctx, parseSelection(args, ctx.now()), showProgress(ctx));
  if (args.json) return await ctx.print(renderJson(report, by));
  if (args.csv) {
    for (const caveat of caveats(report)) await ctx.notice(oneLine(caveat));
    return await ctx.print(renderCsv(report, by ?? "day"));
  }
  if (!pagePath) return await ctx.print(renderTerminal(report, by, screenOf(ctx)));
  writeAtomic(pagePath, (await import("./page.ts")).renderPage(report));
  await ctx.print(oneLine(pagePath));
}

function parseSelection(args: ParsedArgs<typeof SPEND_FLAGS>, now: number): Selection {
  const { project, account, session } = args;
  for (const [name, text] of Object.entries({ project, account, session })) {
    if (text?.trim() === "") throw new KitError("UsageError", `--${name} needs a value.`);
  }
  const until = args.until === undefined ? undefined : parseDate("--until", args.until, now);
  const days = parseInteger("--days", args.days ?? "7", { min: 1, max: 3660 });
  const lastDay = Math.min(until ?? now, now);
  const since = args.since === undefined ? startOfLastDays(days, lastDay) : parseDate("--since", args.since, now);
  if (since > lastDay) throw new KitError("UsageError", "--until is before --since. Swap the two dates.");
  const before = until === undefined ? undefined : localTime(until, 1);
  return { since: args.all ? undefined : since, before, project, account, session };
}

function requireAtMostOne(flags: Record<string, unknown>): void {
  const given = Object.keys(flags).filter((flag) => flags[flag] !== undefined && flags[flag] !== false);
  if (given.length > 1) throw new KitError("UsageError", `${given.join(" and ")} do not go together. Choose one.`);
}

function parseGrouping(text: string): Grouping {
  const grouping = GROUPINGS.find((name) => name === text.toLowerCase());
  if (grouping) return grouping;
  throw new KitError("UsageError", `--by takes one of ${GROUPINGS.join(", ")}, not "${text}".`);
}

function resolvePagePath(ctx: Context, typed: string): string {
  const path = expandPath(typed, ctx.paths.home, ctx.cwd);
  if (statSync(path, { throwIfNoEntry: false })?.isFile() !== false) return path;
  throw new KitError("UsageError", `--html takes the name of a file, such as spend.html, not "${typed}".`);
}
