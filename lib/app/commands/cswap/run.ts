import { namedAccount } from "../../../accounts/logins/reconcile.ts";
import { defineCommand } from "../../../core/command.ts";
import { launchClaims } from "../../../features/projects/claims.ts";
import { launchClaude, runMapped, runPinned } from "../../launch/launcher.ts";

export default defineCommand({
  summary: "Start Claude Code pinned to one account, whichever is live",
  examples: ["cswap run work", "cswap run personal -- --resume", "cswap run"],
  passthrough: true,
  args: {
    account: { type: "positional", required: false, description: "A number, alias or email (default: this folder's)" },
    force: { type: "boolean", description: "Start even if the login looks dead" },
  },
  async run(ctx, { args: { account, force }, rest }) {
    if (account !== undefined) return await runPinned(ctx, await namedAccount(ctx, account), rest, { force });
    const [folder] = launchClaims(ctx, rest);
    if (!folder) {
      await ctx.notice("This folder is not mapped, so this is plain claude. To map it: overkit map <account>");
      return await launchClaude(ctx, rest);
    }
    return await runMapped(ctx, folder, rest, { force });
  },
});
