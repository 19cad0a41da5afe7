import { accountName } from "../../../accounts/logins/account.ts";
import { ACCOUNT_ARGUMENT, namedAccount } from "../../../accounts/logins/reconcile.ts";
import { setAlias } from "../../../accounts/logins/registration.ts";
import { readRoster } from "../../../accounts/logins/roster.ts";
import { updateJoins } from "../../../accounts/routing/pools.ts";
import { defineCommand } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { oneLine, table } from "../../../core/text.ts";

export default defineCommand({
  summary: "Give an account a short name, or list the names",
  examples: ["cswap alias 2 personal", "cswap alias personal --unset", "cswap alias"],
  args: {
    account: { ...ACCOUNT_ARGUMENT.account, required: false },
    name: { type: "positional", required: false, description: "Up to 40 letters, digits and - _ ." },
    unset: { type: "boolean", description: "Take the name away" },
  },
  async run(ctx, { args }) {
    if (args.account === undefined && !args.unset) {
      const rows = readRoster(ctx).accounts.flatMap(({ number, alias, email }) =>
        alias ? [[String(number), alias, oneLine(email)]] : [],
      );
      return await ctx.print(table(rows, ctx.columns()) || "No account has an alias.");
    }
    if (args.account === undefined || (args.name === undefined) !== Boolean(args.unset)) {
      throw new KitError("UsageError", "Give an account, and then either a name or --unset.");
    }
    const named = await namedAccount(ctx, args.account);
    const { accounts } = readRoster(ctx);
    const account = setAlias(ctx, named, args.name);
    await updateJoins(ctx, accounts);
    await ctx.print(`Account ${account.number} is now called ${accountName(account)}.`);
  },
});
