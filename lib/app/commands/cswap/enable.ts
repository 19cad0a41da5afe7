import { accountName } from "../../../accounts/logins/account.ts";
import { ACCOUNT_ARGUMENT, namedAccount } from "../../../accounts/logins/reconcile.ts";
import { editAccount } from "../../../accounts/logins/registration.ts";
import { defineCommand } from "../../../core/command.ts";

export default defineCommand({
  summary: "Put a disabled account back in rotation",
  examples: ["cswap enable work"],
  args: ACCOUNT_ARGUMENT,
  async run(ctx, { args }) {
    const account = editAccount(ctx, await namedAccount(ctx, args.account), { disabled: false });
    await ctx.print(`${accountName(account)} is enabled.`);
  },
});
