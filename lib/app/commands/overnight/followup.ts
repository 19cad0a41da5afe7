import { defineCommand } from "../../../core/command.ts";
import { followUp } from "../../../features/overnight/sent.ts";
import { requireConsent } from "../../../features/subagents/consent.ts";
import { JOB_ARGUMENT, JOB_FLAGS, printQueued, promptOf } from "./_arguments.ts";

export default defineCommand({
  summary: "Queue a job that carries on an earlier one's conversation, and its branch",
  examples: ['overnight followup 3fa91c "And how does that compare with Postgres?"'],
  variadic: true,
  passthrough: true,
  args: { ...JOB_ARGUMENT, ...JOB_FLAGS },
  async run(ctx, { args: { id, model, first, after, account, client, review, json }, words, rest }) {
    await requireConsent(ctx, { model, account, client, review });
    const prompt = await promptOf(ctx, [...words, ...rest]);
    await printQueued(ctx, await followUp(ctx, id, { prompt, model, first, after, account, client, review }), json);
  },
});
