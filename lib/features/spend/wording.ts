// What the terminal report and the page both say.
import { allTokens } from "../../core/metered.ts";
import { oneLine, plural } from "../../core/text.ts";
import { PRICES_DATED } from "./prices.ts";
import { type Grouping, PERIODS, type Row, type SpendReport, type Sum, sumOf } from "./report.ts";
import { formatCount, formatUsd } from "./summary.ts";

type LabelledSum = Sum & { label: string };

const MOST_ROWS = 25;

export const TOKEN_HEADINGS = ["Input", "Output", "Cache write", "Cache read"];

export const ESTIMATE_NOTE = `An estimate at the API list prices of ${PRICES_DATED}. The clients do not log a few small calls, such as titles.`;

export function describePeriod({ days, filters }: SpendReport): string {
  const period = days.length === 1 ? `${days[0]}` : `${days[0]} to ${days.at(-1)} (${plural(days.length, "day")})`;
  return filters ? `${period}, ${oneLine(filters)}` : period;
}

/** Enough of the id to select it by and the title, or else the whole id. */
export function sessionLabel({ scope }: SpendReport, session: string): string {
  const title = scope.titleOf(session);
  return title ? `${session.slice(0, 8)} ${title}` : session;
}

/** A "+" marks a cost with an unpriced part. */
export function describeCost({ costUsd, isPartial }: Sum): string {
  if (!isPartial) return formatUsd(costUsd);
  return costUsd > 0 ? `${formatUsd(costUsd)}+` : "unpriced";
}

/** Every period, or else the most expensive rows and one for the rest. `tokens` are in the order of their headings. */
export function shownRows(report: SpendReport, grouping: Grouping): (LabelledSum & { tokens: string[] })[] {
  const rows: LabelledSum[] = report.rows(grouping).map((row) => ({ ...row, label: rowLabel(report, row, grouping) }));
  const rest = !PERIODS.includes(grouping) && rows.length > MOST_ROWS + 1 ? rows.splice(MOST_ROWS) : [];
  if (rest.length > 0) rows.push({ ...sumOf(rest), label: `${rest.length} more, listed by --csv` });
  return rows.map((row) => {
    const tokens = [row.input, row.output, row.cacheWrite5m + row.cacheWrite1h, row.cacheRead];
    return { ...row, tokens: tokens.map(formatCount) };
  });
}

function rowLabel(report: SpendReport, { name, client, project }: Row, grouping: Grouping): string {
  const label = grouping === "session" ? `${sessionLabel(report, name)} in ${project}` : name;
  return client === "codex" && grouping !== "account" && grouping !== "block" ? `${label} (Codex)` : label;
}

/** The reasons why the figures are incomplete, each with its fix. */
export function caveats(report: SpendReport): string[] {
  const unpriced = report.rows("model").filter((row) => row.isPartial);
  const models = unpriced.map((row) => `${row.name} (${formatCount(allTokens(row))} tokens)`).join(", ");
  const plans = report.plans.filter((plan) => plan.monthlyUsd === undefined).map((plan) => plan.account);
  return [
    models &&
      `The total is partial: a price, or that of fast mode, is missing for ${models}. Add it to the spend.prices setting.`,
    plans.length > 0 &&
      `The plan comparison leaves out ${plans.join(", ")}, with no known plan price. Add it to the spend.plans setting.`,
    report.unknownPlanKeys.length > 0 &&
      `The spend.plans setting has a price for ${report.unknownPlanKeys.join(", ")}, which is no account or plan. See: cswap list`,
    ...unreadableCaveat(report),
  ].filter((caveat): caveat is string => !!caveat);
}

export function unreadableCaveat({ unreadable: [first, ...others] }: SpendReport): string[] {
  if (!first) return [];
  const more = others.length > 0 ? ` and ${others.length} more` : "";
  return [
    `The total is partial: could not read ${first.path} (${first.error})${more}. Check its owner and permissions.`,
  ];
}
