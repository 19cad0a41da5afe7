import { accountName } from "../../../accounts/logins/account.ts";
import { ACCOUNT_ARGUMENT, namedAccount } from "../../../accounts/logins/reconcile.ts";
import { MAX_ACCOUNT_NUMBER, setNumber } from "../../../accounts/logins/registration.ts";
import { readRoster } from "../../../accounts/logins/roster.ts";
import { updateJoins } from "../../../accounts/routing/pools.ts";
import { defineCommand, parseInteger } from "../../../core/command.ts";

export default defineCommand({
  summary: "Give an account another number, trading with whoever has it",
  examples: ["cswap move personal 1"],
  args: { ...ACCOUNT_ARGUMENT, slot: { type: "positional", required: true, description: "The new number" } },
  async run(ctx, { args }) {
    const number = parseInteger("The slot", args.slot, { min: 1, max: MAX_ACCOUNT_NUMBER });
    const account = await namedAccount(ctx, args.account);
    const { accounts } = readRoster(ctx);
    const holder = accounts.find((other) => other.number === number && other.id !== account.id);
    setNumber(ctx, account, number);
    await updateJoins(ctx, accounts);
    const trade = holder ? `, and ${accountName(holder)} account ${account.number}` : "";
    await ctx.print(`${accountName(account)} is now account ${number}${trade}.`);
  },
});
