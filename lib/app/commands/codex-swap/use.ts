import { ACCOUNT_ARGUMENT, activeAccount, namedCodexAccount } from "../../../accounts/codex/accounts.ts";
import { codexLimit, loginTrouble } from "../../../accounts/usage/cards.ts";
import { readUsage } from "../../../accounts/usage/record.ts";
import { linkCodexHome, setActiveName } from "../../../clients/codex/homes.ts";
import { defineCommand } from "../../../core/command.ts";
import { oneLine } from "../../../core/text.ts";

export default defineCommand({
  summary: "Choose the account for each new `codex`. Open sessions keep theirs",
  examples: ["codex-swap use work", "codex-swap work", "codex-swap use primary"],
  args: ACCOUNT_ARGUMENT,
  async run(ctx, { args }) {
    const account = namedCodexAccount(ctx, args.account);
    await linkCodexHome(ctx, account);
    setActiveName(ctx, account.name);
    await ctx.print(`New Codex sessions use ${oneLine(account.name)}. Open ones keep their account.`);
    const trouble = loginTrouble(account, ctx.now());
    const [warning] = trouble ? [`⚠ ${trouble}`] : codexLimit(readUsage(ctx, account.id), ctx.now());
    if (warning) await ctx.notice(warning);
    const { name } = activeAccount(ctx);
    if (name !== account.name) await ctx.notice(`⚠ In this shell CODEX_HOME selects ${oneLine(name)}. Unset it.`);
  },
});
