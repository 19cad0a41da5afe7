import { probeAccounts } from "../../../accounts/usage/probe.ts";
import { defineCommand } from "../../../core/command.ts";

export default defineCommand({
  summary: "Ask Claude Code for the usage of the accounts with these ids",
  examples: [],
  hidden: true,
  variadic: true,
  args: { "max-age": { type: "string", default: "0", description: "Skip figures younger than this, in milliseconds" } },
  async run(ctx, { args, words }) {
    await probeAccounts(ctx, words, Number(args["max-age"]));
  },
});
