import { defineCommand } from "../../../core/command.ts";
import { printable } from "../../../core/text.ts";
import { openPullRequest } from "../../../features/overnight/close.ts";
import { locateJob } from "../../../features/overnight/sent.ts";
import { INTO_FLAG, JOB_ARGUMENT } from "./_arguments.ts";

export default defineCommand({
  summary: "Push a job's branch, and open a pull request with gh",
  examples: ["overnight pr 3fa91c", "overnight pr 3fa91c --draft"],
  args: { ...JOB_ARGUMENT, ...INTO_FLAG, draft: { type: "boolean", description: "Open it as a draft" } },
  async run(ctx, { args: { id, into, draft } }) {
    await ctx.print(printable(await openPullRequest(ctx, await locateJob(ctx, id), { into, isDraft: draft })));
  },
});
