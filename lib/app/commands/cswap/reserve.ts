import { codexAccounts, saveCodexAccount } from "../../../accounts/codex/accounts.ts";
import { type Account, runAccountName } from "../../../accounts/logins/account.ts";
import { ACCOUNT_ARGUMENT, namedAccount } from "../../../accounts/logins/reconcile.ts";
import { editAccount } from "../../../accounts/logins/registration.ts";
import { readRoster } from "../../../accounts/logins/roster.ts";
import { defineCommand } from "../../../core/command.ts";
import { parsePercent } from "../../../core/input.ts";
import { formatPercent } from "../../../core/text.ts";
import { namedRunAccount } from "../../../services/runner/clients.ts";
import { isCodexAccount } from "../../../services/runner/typed-choice.ts";

export default defineCommand({
  summary: "Keep a share of an account's week from night jobs and subagents",
  examples: ["cswap reserve work 30", "cswap reserve codex:primary 100", "cswap reserve"],
  args: {
    account: { ...ACCOUNT_ARGUMENT.account, required: false },
    percent: { type: "positional", required: false, description: "100 keeps the whole account, and 0 nothing" },
  },
  async run(ctx, { args }) {
    if (args.account === undefined) {
      const reserved = [...readRoster(ctx).accounts, ...codexAccounts(ctx)].filter(
        ({ reservedPercent }) => reservedPercent,
      );
      return await ctx.print(reserved.map(describe).join("\n") || "No account has a share reserved.");
    }
    const percent = args.percent === undefined ? undefined : parsePercent(args.percent, "A reserve", 0);
    const isCodex = isCodexAccount(args.account);
    const account = isCodex ? namedRunAccount(ctx, args.account) : await namedAccount(ctx, args.account);
    if (percent === undefined) return await ctx.print(describe(account));
    const share = { reservedPercent: percent || undefined };
    if (isCodex) saveCodexAccount(ctx, { ...account, ...share });
    else editAccount(ctx, account, share);
    await ctx.print(describe({ ...account, ...share }));
  },
});

function describe(account: Account): string {
  const [name, percent] = [runAccountName(account), account.reservedPercent];
  if (!percent) return `${name} has no share reserved.`;
  if (percent === 100) return `Night jobs and subagents do not use ${name}.`;
  return `Night jobs and subagents leave ${name} the last ${formatPercent(percent)} of its week.`;
}
