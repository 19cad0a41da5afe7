import { enclosingSession } from "../../../accounts/logins/sessions.ts";
import { defineCommand } from "../../../core/command.ts";
import { splitWords } from "../../../core/typed-command.ts";
import { swap } from "../../slash/swap.ts";

export default defineCommand({
  summary: "Run the words of /swap from a shell",
  examples: ["swap-guard swap", "swap-guard swap personal force", "swap-guard swap instant off"],
  variadic: true,
  takesAccount: true,
  async run(ctx, { words }) {
    const text = words.join(" ");
    const sessionId = (await enclosingSession(ctx))?.sessionId ?? ctx.env.CLAUDE_CODE_SESSION_ID;
    const call = { text, words: splitWords(text), sessionId, cwd: ctx.cwd, isFromShell: true };
    const { answer, context } = await swap(ctx, call);
    await ctx.print(answer ?? context ?? `That needs the model. In Claude Code, type: /swap ${text}`);
  },
});
