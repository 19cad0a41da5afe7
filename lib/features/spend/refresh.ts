import type { Context } from "../../core/context.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { buildReport, startOfLastDays } from "./report.ts";
import { writeWeek } from "./status.ts";

/** Brings the ledger and the statusline's figure up to date. A first scan is slow, so this runs as a worker. */
export async function refreshSpend(ctx: Context): Promise<void> {
  using turn = await acquireMutex(ctx, "spend-refresh");
  if (!turn) return;
  const { total, multiple, unreadable } = await buildReport(ctx, startOfLastDays(7, ctx.now()));
  writeWeek(ctx, { costUsd: total.costUsd, isPartial: total.isPartial || unreadable.length > 0, multiple });
}
