import { readRoster } from "../../../accounts/logins/roster.ts";
import { defineCommand } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { runAttached } from "../../../core/subprocess.ts";
import { isFinished, shortId } from "../../../features/overnight/job.ts";
import { findJob, openJobs } from "../../../features/overnight/queue.ts";
import { openFolder } from "../../../features/overnight/work.ts";
import { driverFor } from "../../../services/runner/driver.ts";
import { environmentFor } from "../../launch/launcher.ts";
import { JOB_ARGUMENT } from "./_arguments.ts";

export default defineCommand({
  summary: "Open a job's conversation in Claude Code, on the account that ran it",
  examples: ["overnight resume 3fa91c", "overnight resume 3fa91c -- --model opus"],
  passthrough: true,
  args: JOB_ARGUMENT,
  async run(ctx, { args, rest }) {
    const job = findJob(ctx, args.id);
    if (openJobs(ctx).some(({ status, sessionId }) => status === "running" && sessionId === job.sessionId)) {
      throw new KitError(
        "ValidationError",
        `The conversation of job ${shortId(job)} is running.`,
        "Wait for it to end.",
      );
    }
    const { accounts, live } = readRoster(ctx);
    const served = accounts.find(({ id }) => id === job.servedBy?.at(-1)?.id);
    const account = served ?? live;
    const driver = driverFor(account?.id ?? "");
    if (account && !driver.copyConversation(ctx, account, job.sessionId)) {
      const cause = isFinished(job) ? `${driver.name} no longer has its conversation` : "it has not run yet";
      throw new KitError("ValidationError", `Job ${shortId(job)} cannot be resumed: ${cause}.`);
    }
    const launch = { cwd: await openFolder(ctx, job), env: await environmentFor(ctx, served?.id) };
    return await runAttached(ctx, [...driver.resumeCommand(ctx, job.sessionId), ...rest], launch);
  },
});
