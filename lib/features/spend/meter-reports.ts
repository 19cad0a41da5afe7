// The reports that need the meters as well as the ledger, in each of their forms.
import type { Context } from "../../core/context.ts";
import { screenOf } from "../../core/text.ts";
import { renderLimitsJson, renderPlansJson } from "./export.ts";
import { limitUses } from "./limits.ts";
import { renderPage } from "./page.ts";
import { planValues } from "./plan-value.ts";
import type { ShareGrouping, SpendReport } from "./report.ts";
import { limitSheets, planSheets } from "./sheets.ts";
import { renderSheets } from "./terminal.ts";
import { caveats, unreadableCaveat } from "./wording.ts";

/** Without `hasPeriod`, each limit is shown for its present window. */
export type View = { json?: boolean; hasPeriod: boolean; by?: ShareGrouping };

export function limitsReport(ctx: Context, report: SpendReport, { json, hasPeriod, by }: View): string {
  const uses = limitUses(ctx, report, hasPeriod);
  if (json) return renderLimitsJson(report, uses);
  return renderSheets(limitSheets(report, uses, ctx.now(), by), unreadableCaveat(report), screenOf(ctx));
}

export function plansReport(ctx: Context, report: SpendReport, { json }: View): string {
  const values = planValues(ctx, report);
  return json
    ? renderPlansJson(report, values)
    : renderSheets(planSheets(report, values), caveats(report), screenOf(ctx));
}

export function wholePage(ctx: Context, report: SpendReport, { hasPeriod, by }: View): string {
  const limits = limitSheets(report, limitUses(ctx, report, hasPeriod), ctx.now(), by);
  return renderPage(report, [
    ...limits,
    ...(report.plans.length > 0 ? planSheets(report, planValues(ctx, report)) : []),
  ]);
}
