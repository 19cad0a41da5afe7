import { accountName } from "../../../accounts/logins/account.ts";
import { ACCOUNT_ARGUMENT, namedAccount } from "../../../accounts/logins/reconcile.ts";
import { readUsage, updateUsage } from "../../../accounts/usage/record.ts";
import { activeBlocks } from "../../../accounts/usage/usage.ts";
import { defineCommand } from "../../../core/command.ts";
import { plural } from "../../../core/text.ts";

export default defineCommand({
  summary: "Forget that the server refused an account, as after buying credits",
  examples: ["cswap unblock work"],
  args: ACCOUNT_ARGUMENT,
  async run(ctx, { args }) {
    const account = await namedAccount(ctx, args.account);
    const count = activeBlocks(readUsage(ctx, account.id), ctx.now()).length;
    if (count === 0) return await ctx.print(`${accountName(account)} is not blocked.`);
    updateUsage(ctx, account.id, (usage) => ({ ...usage, blocks: [] }));
    await ctx.print(`Cleared ${plural(count, "block")} on ${accountName(account)}.`);
  },
});
