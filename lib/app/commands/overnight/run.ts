import { defineCommand } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { logFailure } from "../../../core/failures.ts";
import { SECOND } from "../../../core/time.ts";
import { type BatchOptions, runBatch } from "../../../features/overnight/batch.ts";
import { readConfig } from "../../../features/overnight/config.ts";
import { publishDigest } from "../../../features/overnight/digest.ts";
import { lockBatch } from "../../../features/overnight/queue.ts";
import { planRow, readQueueStatus, renderPlan } from "../../../features/overnight/status.ts";
import { recoverJobs } from "../../../features/overnight/work.ts";

export default defineCommand({
  summary: "Run a batch now, if the window and the limits allow it",
  examples: ["overnight run --force", "overnight run --dry-run"],
  args: {
    force: { type: "boolean", description: "Ignore the window, the forecast and the thresholds" },
    "dry-run": { type: "boolean", description: "Show where each job would go, and start none" },
    scheduled: { type: "boolean", description: "Start no further job once the night queue is turned off" },
  },
  async run(ctx, { args }) {
    const options = { isForced: args.force === true, isScheduled: args.scheduled === true };
    if (args["dry-run"]) return await ctx.print(await preview(ctx, options.isForced));
    try {
      await ctx.print(await runLocked(ctx, options));
    } catch (error) {
      // Nobody sees a scheduled batch's output.
      if (options.isScheduled) await logFailure(ctx, "overnight run", error);
      throw error;
    }
  },
});

async function preview(ctx: Context, isForced: boolean): Promise<string> {
  const { wouldRun, reason, plan } = await readQueueStatus(ctx, isForced);
  return `Would ${wouldRun ? "" : "not "}run now: ${reason}.\n${renderPlan(plan)}`.trimEnd();
}

async function runLocked(ctx: Context, options: BatchOptions): Promise<string> {
  const config = readConfig(ctx);
  // `status` and the tick take the lock for an instant, to see whether it is free.
  using lock = await lockBatch(ctx, SECOND);
  if (!lock) return "Another batch is running.";
  await recoverJobs(ctx);
  const waiting = await runBatch(ctx, config, options);
  const summary = await publishDigest(ctx, config);
  const headline = summary ?? (waiting.length > 0 ? "No job can go on" : await whyIdle(ctx, options));
  return `${headline}.\n${renderPlan(waiting.map(planRow))}`.trimEnd();
}

async function whyIdle(ctx: Context, { isForced }: BatchOptions): Promise<string> {
  const { wouldRun, reason } = await readQueueStatus(ctx, isForced);
  if (wouldRun) return "The batch was stopped";
  const wouldForceHelp = !isForced && (await readQueueStatus(ctx, true)).wouldRun;
  return `Nothing to run: ${reason}${wouldForceHelp ? ".\n`overkit queue run --force` runs a batch anyway" : ""}`;
}
