import { defineCommand } from "../../../core/command.ts";
import { askQueue, READ_LOG } from "../../../features/overnight/remote.ts";
import { locateJob } from "../../../features/overnight/sent.ts";
import { FOLLOW_FLAG, printLog } from "../../../services/runner/log.ts";
import { JOB_ARGUMENT } from "./_arguments.ts";

export default defineCommand({
  summary: "Show what a job has said and run",
  examples: ["overnight log 3fa91c --follow"],
  args: { ...JOB_ARGUMENT, ...FOLLOW_FLAG },
  async run(ctx, { args }) {
    const { id, host } = await locateJob(ctx, args.id);
    await printLog(ctx, args.follow === true, (from) => askQueue(ctx, host, READ_LOG, { id, from }));
  },
});
