import { isAbsolute } from "node:path";
import { defineCommand } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { printable } from "../../../core/text.ts";
import { chooseClients, decidingFolder } from "../../../features/overnight/clients.ts";
import { describeQueued, trustedCheckout } from "../../../features/overnight/enqueue.ts";
import { shortId } from "../../../features/overnight/job.ts";
import { patchJob } from "../../../features/overnight/queue.ts";
import { locateJob, requireLocal } from "../../../features/overnight/sent.ts";
import { requireConsent } from "../../../features/subagents/consent.ts";
import { CLIENT_FLAG } from "../../../services/runner/clients.ts";
import { JOB_ARGUMENT } from "./_arguments.ts";

export default defineCommand({
  summary: "Queue a failed job again, with its attempts renewed",
  examples: ["overnight retry 3fa91c"],
  args: { ...JOB_ARGUMENT, repo: { type: "string", description: "Where its repository is now" }, ...CLIENT_FLAG },
  async run(ctx, { args }) {
    await requireConsent(ctx, args);
    const job = requireLocal(await locateJob(ctx, args.id));
    if (job.status === "running" || job.status === "done") {
      const fix = `To ask for more, run: overnight followup ${shortId(job)} "…"`;
      throw new KitError("ValidationError", `Job ${shortId(job)} is ${job.status}.`, fix);
    }
    const code =
      args.repo === undefined
        ? job.code
        : await trustedCheckout(ctx, job, { repo: args.repo, readOnly: job.code?.isReadOnly });
    if (code && !isAbsolute(code.repo)) throw new KitError("UsageError", "Its repository is unknown.", "Pass --repo.");
    const cleared = {
      problem: undefined,
      warnings: undefined,
      pausedUntil: undefined,
      endedAt: undefined,
      isHeld: undefined,
      isUnread: undefined,
      closedAs: undefined,
    };
    const folder = decidingFolder(ctx, job.folder ?? code?.repo ?? ctx.cwd, code?.repo);
    const choice = chooseClients(ctx, { client: args.client }, { folder, parent: job, code });
    const queued = patchJob(ctx, job.id, { ...cleared, ...choice, code, status: "queued", attempts: 0, isNews: false });
    await ctx.print(printable(describeQueued(ctx, queued ?? job)));
  },
});
