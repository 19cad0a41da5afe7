import { ACCOUNT_ARGUMENT, namedAccount } from "../../../accounts/logins/reconcile.ts";
import { readyHome } from "../../../accounts/usage/loan.ts";
import { defineCommand } from "../../../core/command.ts";

export default defineCommand({
  summary: "Print an account's home, ready to use as CLAUDE_CONFIG_DIR",
  examples: ['CLAUDE_CONFIG_DIR="$(cswap dir work)" code .'],
  args: ACCOUNT_ARGUMENT,
  async run(ctx, { args }) {
    const home = await readyHome(ctx, await namedAccount(ctx, args.account));
    await ctx.print(home.dir);
  },
});
