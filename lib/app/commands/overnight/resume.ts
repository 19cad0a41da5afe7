import { readRoster } from "../../../accounts/logins/roster.ts";
import { defineCommand } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { scratchFolder } from "../../../core/files.ts";
import { runAttached } from "../../../core/subprocess.ts";
import { isFinished, shortId } from "../../../features/overnight/job.ts";
import { openJobs } from "../../../features/overnight/queue.ts";
import { placeOf } from "../../../features/overnight/rounds.ts";
import { locateJob, requireLocal } from "../../../features/overnight/sent.ts";
import { driverFor } from "../../../services/runner/driver.ts";
import { JOB_ARGUMENT } from "./_arguments.ts";

export default defineCommand({
  summary: "Open a job's conversation in its client, on the account that ran it",
  examples: ["overnight resume 3fa91c", "overnight resume 3fa91c -- --model opus"],
  passthrough: true,
  args: JOB_ARGUMENT,
  async run(ctx, { args, rest }) {
    const job = requireLocal(await locateJob(ctx, args.id));
    if (openJobs(ctx).some(({ status, sessionId }) => status === "running" && sessionId === job.sessionId)) {
      throw new KitError(
        "ValidationError",
        `The conversation of job ${shortId(job)} is running.`,
        "Wait for it to end.",
      );
    }
    const servedId = job.servedBy?.at(-1)?.id ?? "";
    const driver = driverFor(servedId);
    const account = driver.findAccount(ctx, servedId) ?? readRoster(ctx).live;
    if (!account || !driver.copyConversation(ctx, account, job.sessionId)) {
      const cause = isFinished(job) ? `${driver.name} no longer has its conversation` : "it has not run yet";
      throw new KitError("ValidationError", `Job ${shortId(job)} cannot be resumed: ${cause}.`);
    }
    const place = await placeOf(ctx, job);
    using scratch = scratchFolder(ctx);
    const target = { account, sessionId: job.sessionId, scratch: scratch.path };
    const { argv, env, cleanUp } = await driver.resumeCommand(ctx, { ...place, account, prompt: job.prompt }, target);
    return await runAttached(ctx, [...argv, ...rest], { cwd: place.cwd, env }).finally(cleanUp);
  },
});
