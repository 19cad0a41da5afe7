import { type Account, accountName, unregisteredNotice } from "../../../accounts/logins/account.ts";
import { accountOfProfile, type Roster } from "../../../accounts/logins/roster.ts";
import { accountJson } from "../../../accounts/usage/account-json.ts";
import { renderBoard } from "../../../accounts/usage/cards.ts";
import { readMetered, withUsage } from "../../../accounts/usage/record.ts";
import { FRESHNESS_FLAGS, freshRoster, terminalView } from "../../../accounts/usage/refresh.ts";
import { shellWarnings } from "../../../accounts/usage/warnings.ts";
import { callerProfile } from "../../../clients/claude/profile.ts";
import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { type JsonObject, printJson } from "../../../core/json.ts";
import { mappedName, projectName } from "../../../features/projects/assign.ts";
import { describeClaim } from "../../../features/projects/boundary.ts";
import { mappedFolder } from "../../../features/projects/mappings.ts";

export default defineCommand({
  summary: "Show the live account, the one that this shell is pinned to, and this folder's mapping",
  examples: ["cswap status", "cswap status --json"],
  args: { ...FRESHNESS_FLAGS, ...JSON_FLAG },
  async run(ctx, { args }) {
    const inUse = (roster: Roster): Account[] => [
      ...new Set([accountOfProfile(roster, callerProfile(ctx)), roster.live].filter((one) => one !== undefined)),
    ];
    const roster = await freshRoster(ctx, args, inUse);
    const here = mappedFolder(ctx);
    const mapping = here && {
      project: projectName(ctx, here),
      account: mappedName(roster.accounts, here.mapping),
      mode: here.mapping.mode === "fixed" ? "fixed" : "auto",
    };
    if (args.json) return await printJson(ctx, { ...statusJson(ctx, roster), mapping });
    const shown = withUsage(ctx, inUse(roster));
    if (shown[0]) await ctx.print(renderBoard(shown, terminalView(ctx, roster)));
    if (!roster.live) await ctx.print(withoutLiveAccount(roster));
    if (here) await ctx.print(`Here, ${describeClaim(ctx, here)}.`);
    for (const warning of shellWarnings(ctx, roster)) await ctx.notice(warning);
  },
});

function statusJson(ctx: Context, roster: Roster): JsonObject {
  const row = (account: Account): JsonObject => accountJson(readMetered(ctx, account), ctx.now());
  const { live, unregisteredEmail: email } = roster;
  const profile = callerProfile(ctx);
  const account = profile.isDefault ? undefined : accountOfProfile(roster, profile);
  const pinned = account && row(account);
  if (!live) return { active: email === undefined ? null : { email, managed: false }, pinned };
  return { active: { ...row(live), managed: true }, totalManagedAccounts: roster.accounts.length, pinned };
}

function withoutLiveAccount({ unregisteredEmail, accounts: [first] }: Roster): string {
  if (unregisteredEmail !== undefined) return unregisteredNotice(unregisteredEmail);
  const fix = first
    ? `To use ${accountName(first)}: overkit switch ${first.number}`
    : "To sign in: overkit add --login";
  return `No account is live. ${fix}`;
}
