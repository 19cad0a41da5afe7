// A job that was added with --every is queued afresh, in a new conversation and on a new branch, when it has finished.

import type { Context } from "../../core/context.ts";
import { quietly } from "../../core/failures.ts";
import { dayOf, localTime } from "../../core/time.ts";
import { latestOpening } from "./calendar.ts";
import type { NightConfig } from "./config.ts";
import { enqueue } from "./enqueue.ts";
import { fieldsOf, isFinished } from "./job.ts";
import { jobsWithNews, patchJob } from "./queue.ts";

/** The caller holds the batch lock. `everyDays` moves to the new job, so removing that one ends the series. */
export async function queueRepeats(ctx: Context, config: NightConfig): Promise<void> {
  const lastDay = Math.max(ctx.now(), latestOpening(config, ctx.now()).closesAt - 1);
  for (const job of jobsWithNews(ctx).filter(isFinished)) {
    const { prompt, code, folder, pool, everyDays } = job;
    if (everyDays === undefined) continue;
    await quietly(ctx, "overnight repeat", async () => {
      const after = dayOf(localTime(lastDay, everyDays, 12 * 60));
      const request = { prompt, after, repo: code?.repo, base: code?.from, readOnly: code?.isReadOnly };
      const next = await enqueue(ctx, request, { cwd: folder, pool });
      patchJob(ctx, next.id, {
        ...fieldsOf(job, "model", "budget", "isFiller", "isFirst", "everyDays"),
        ...fieldsOf(job, "accountId", "clients", "otherAccountId", "wantsReview"),
      });
      patchJob(ctx, job.id, { everyDays: undefined });
    });
  }
}
