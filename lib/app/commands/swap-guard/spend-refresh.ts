import { defineCommand } from "../../../core/command.ts";
import { quietly } from "../../../core/failures.ts";
import { acquireMutex } from "../../../core/mutex.ts";
import { buildReport, startOfLastDays } from "../../../features/spend/report.ts";
import { writeWeek } from "../../../features/spend/status.ts";

export default defineCommand({
  summary: "Bring the spend ledger and the statusline's figure up to date",
  examples: [],
  hidden: true,
  async run(ctx) {
    await quietly(ctx, "spend refresh", async () => {
      using turn = await acquireMutex(ctx, "spend-refresh");
      if (!turn) return;
      const { total, multiple, unreadable } = await buildReport(ctx, startOfLastDays(7, ctx.now()));
      writeWeek(ctx, { costUsd: total.costUsd, isPartial: total.isPartial || unreadable.length > 0, multiple });
    });
  },
});
