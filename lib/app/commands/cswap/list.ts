import { unregisteredNotice } from "../../../accounts/logins/account.ts";
import { setAsideFolder } from "../../../accounts/logins/labels.ts";
import { roomiestAccount } from "../../../accounts/routing/best.ts";
import { accountJson } from "../../../accounts/usage/account-json.ts";
import { renderBoard } from "../../../accounts/usage/cards.ts";
import { withUsage } from "../../../accounts/usage/record.ts";
import { FRESHNESS_FLAGS, freshRoster, terminalView } from "../../../accounts/usage/refresh.ts";
import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { listFolder } from "../../../core/files.ts";
import { printJson } from "../../../core/json.ts";
import { plural } from "../../../core/text.ts";

export default defineCommand({
  summary: "Show every account with its limits",
  examples: ["cswap list", "cswap list --cached --json"],
  args: { ...FRESHNESS_FLAGS, ...JSON_FLAG },
  async run(ctx, { args }) {
    const roster = await freshRoster(ctx, args);
    const { live, unregisteredEmail } = roster;
    const metered = withUsage(ctx, roster.accounts);
    const unclaimed = listFolder(setAsideFolder(ctx));
    const bestId = roomiestAccount(ctx, live)?.id;
    if (args.json) {
      return await printJson(ctx, {
        activeAccountNumber: live?.number ?? null,
        accounts: metered.map((one) => ({
          ...accountJson(one, ctx.now()),
          active: one.account === live,
          best: one.account.id === bestId || undefined,
        })),
        unclaimedCredentials: unclaimed[0] && unclaimed,
      });
    }
    await ctx.print(metered[0] ? renderBoard(metered, { ...terminalView(ctx, roster), bestId }) : "No accounts yet.");
    if (unregisteredEmail !== undefined) {
      await ctx.notice(unregisteredNotice(unregisteredEmail));
    } else if (!metered[0]) await ctx.notice("To sign in to one: overkit add --login");
    if (unclaimed[0]) await ctx.notice(`${plural(unclaimed.length, "login")} set aside. See: cswap unclaimed`);
  },
});
