import { defineCommand } from "../../../core/command.ts";
import { readText } from "../../../core/files.ts";
import { printable } from "../../../core/text.ts";
import { logPath } from "../../../features/subagents/store.ts";
import { NAME_ARGUMENT, namedAgent } from "./_arguments.ts";

export default defineCommand({
  summary: "Show what a subagent has been told, has said and has run",
  examples: ["ccherd log review", "ccherd log review | tail"],
  args: NAME_ARGUMENT,
  async run(ctx, { args }) {
    const log = readText(logPath(ctx, namedAgent(ctx, args.name).id));
    await ctx.print(log ? printable(log.trimEnd()) : "Nothing yet.");
  },
});
