import { accountName } from "../../../accounts/logins/account.ts";
import { ACCOUNT_ARGUMENT, namedAccount } from "../../../accounts/logins/reconcile.ts";
import { readRoster } from "../../../accounts/logins/roster.ts";
import { removeAccount, requireNoPinnedSession } from "../../../accounts/remove.ts";
import { defineCommand, YES_FLAG } from "../../../core/command.ts";
import { confirm } from "../../../core/input.ts";
import { orphanWarnings } from "../../../features/projects/assign.ts";

export default defineCommand({
  summary: "Forget an account and delete overkit's copies of its login",
  examples: ["cswap remove old", "cswap remove 3 --yes"],
  args: { ...ACCOUNT_ARGUMENT, ...YES_FLAG },
  async run(ctx, { args }) {
    const account = await namedAccount(ctx, args.account);
    const name = `account ${account.number}, ${accountName(account)}`;
    await requireNoPinnedSession(ctx, account);
    for (const warning of orphanWarnings(ctx, account)) await ctx.notice(warning);
    const wasLive = readRoster(ctx).live?.id === account.id;
    const login = wasLive || account.adopted ? "" : "the only copy of its login, and ";
    await ctx.notice(`This deletes ${login}the history of its limits.`);
    // Declining exits with 0, as in claude-swap.
    if (!args.yes && !(await confirm(ctx, `Remove ${name}?`, "--yes"))) return await ctx.print("Nothing was removed.");
    await removeAccount(ctx, account);
    await ctx.print(`Removed ${name}.`);
    if (wasLive)
      await ctx.notice(
        "Claude Code is still signed in to it. Its own /logout ends that, and a switch sets the login aside.",
      );
    else if (account.adopted) await ctx.notice(`${account.home} keeps its login.`);
  },
});
