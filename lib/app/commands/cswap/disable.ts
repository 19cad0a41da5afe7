import { accountName } from "../../../accounts/logins/account.ts";
import { ACCOUNT_ARGUMENT, namedAccount } from "../../../accounts/logins/reconcile.ts";
import { editAccount } from "../../../accounts/logins/registration.ts";
import { defineCommand } from "../../../core/command.ts";

export default defineCommand({
  summary: "Keep an account out of rotation and of every automatic choice",
  examples: ["cswap disable work"],
  args: ACCOUNT_ARGUMENT,
  async run(ctx, { args }) {
    const account = editAccount(ctx, await namedAccount(ctx, args.account), { disabled: true });
    await ctx.print(`${accountName(account)} is disabled: it is used only when you name it.`);
  },
});
