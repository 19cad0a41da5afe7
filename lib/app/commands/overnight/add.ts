import { defineCommand } from "../../../core/command.ts";
import { enqueue } from "../../../features/overnight/enqueue.ts";
import { queuedOutput } from "../../../features/overnight/remote.ts";
import { addOn } from "../../../features/overnight/sent.ts";
import { requireConsent } from "../../../features/subagents/consent.ts";
import { JOB_FLAGS, ON_FLAG, printQueued, promptOf } from "./_arguments.ts";

export default defineCommand({
  summary: "Queue a question, or with --repo a coding task",
  examples: [
    'overnight add "How do WAL checkpoints work in SQLite?"',
    'overnight add "Fix the flaky upload test" --repo . --model opus',
    "overnight add - < question.md",
  ],
  variadic: true,
  passthrough: true,
  args: {
    repo: { type: "string", description: "Work on a new branch of this trusted repository" },
    base: { type: "string", description: "Start from this branch or commit, not the branch that is checked out" },
    "read-only": { type: "boolean", description: "Answer a question about the repository, and change nothing" },
    budget: { type: "string", description: "Stop once it has used this percentage of an account's week" },
    every: { type: "string", description: "Queue it again when it has finished: night, 3d or week" },
    filler: { type: "boolean", description: "Run last, and only on quota that expires within a day" },
    ...ON_FLAG,
    ...JOB_FLAGS,
  },
  async run(ctx, { args, words, rest }) {
    await requireConsent(ctx, args);
    const { model, first, after, repo, base, account, client, review, budget, every, filler, on, json } = args;
    const options = { model, first, after, repo, base, account, client, review, budget, every, filler };
    const request = { ...options, readOnly: args["read-only"], prompt: await promptOf(ctx, [...words, ...rest]) };
    const queued = on === undefined ? queuedOutput(ctx, await enqueue(ctx, request)) : await addOn(ctx, on, request);
    await printQueued(ctx, queued, json);
  },
});
