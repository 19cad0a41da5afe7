import { ACCOUNT_ARGUMENT, namedAccount, nextAccount } from "../../../accounts/codex/accounts.ts";
import { describeTrouble } from "../../../accounts/codex/board.ts";
import { readMeter } from "../../../accounts/codex/meter.ts";
import { linkCodexHome, setActiveName } from "../../../clients/codex/homes.ts";
import { defineCommand } from "../../../core/command.ts";
import { oneLine } from "../../../core/text.ts";

export default defineCommand({
  summary: "Choose the account for each new `codex`. Open sessions keep theirs",
  examples: ["codex-swap use work", "codex-swap work", "codex-swap use primary"],
  args: ACCOUNT_ARGUMENT,
  async run(ctx, { args }) {
    const account = namedAccount(ctx, args.account);
    linkCodexHome(ctx, account);
    setActiveName(ctx, account.name);
    await ctx.print(`New Codex sessions use ${oneLine(account.name)}. Open ones keep their account.`);
    const trouble = describeTrouble(account, readMeter(ctx, account), ctx.now());
    if (trouble) await ctx.notice(`⚠ ${trouble}`);
    const { name } = nextAccount(ctx);
    if (name !== account.name) await ctx.notice(`⚠ In this shell CODEX_HOME selects ${oneLine(name)}. Unset it.`);
  },
});
