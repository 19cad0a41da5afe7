import { accountName, loginState, needsRelogin, reloginCommand } from "../../../../accounts/logins/account.ts";
import { planName } from "../../../../accounts/logins/plans.ts";
import { readIdentity } from "../../../../accounts/logins/roster.ts";
import { headroom, obstacleOf } from "../../../../accounts/routing/choose.ts";
import { runsOutEarly } from "../../../../accounts/usage/forecast.ts";
import { type Metered, withUsage } from "../../../../accounts/usage/record.ts";
import { FRESHNESS_FLAGS, freshRoster } from "../../../../accounts/usage/refresh.ts";
import { currentWindows, usageAge, windowLabel } from "../../../../accounts/usage/usage.ts";
import { defineCommand, JSON_FLAG } from "../../../../core/command.ts";
import type { Context } from "../../../../core/context.ts";
import { type JsonObject, printJson } from "../../../../core/json.ts";
import { oneLine, table } from "../../../../core/text.ts";
import { mappedName, mappingTo } from "../../../../features/projects/assign.ts";
import { bestAccount } from "../../../../features/projects/decide.ts";
import { isFolder, type Mapping, readMappings } from "../../../../features/projects/mappings.ts";
import { situationOf } from "../../../../features/projects/place.ts";
import { POLICY_FLAGS, policyFrom } from "./_flags.ts";

export default defineCommand({
  summary: "List other programs' projects; with --json, also every account with its limits and forecast",
  examples: ["cswap project list --cached --json"],
  args: {
    only: { type: "string", valueHint: "ID", description: "Ask for no other account's figures" },
    ...FRESHNESS_FLAGS,
    ...POLICY_FLAGS,
    ...JSON_FLAG,
  },
  async run(ctx, { args }) {
    const policy = policyFrom(ctx, args);
    const { accounts, live } = await freshRoster(ctx, { ...args, cached: args.cached || !args.json }, (roster) =>
      roster.accounts.filter(({ id }) => id === (args.only ?? id)),
    );
    const hosted = Object.entries(readMappings(ctx)).filter(([key]) => !isFolder(key));
    if (!args.json) {
      const rows = hosted.map(([key, one]) => [
        oneLine(key),
        mappedName(accounts, one),
        one.mode === "fixed" ? "fixed" : "auto",
      ]);
      return await ctx.print(table(rows, ctx.columns()) || "No other program has a project here.");
    }
    const placed = (mapping: Mapping): JsonObject => ({
      accountId: mapping.account.id,
      accountName: mappedName(accounts, mapping),
      fixed: mapping.mode === "fixed",
      bestId: bestAccount(situationOf(ctx, mapping), policy).account?.id ?? null,
    });
    await printJson(ctx, {
      accounts: withUsage(ctx, accounts).map((one) => accountRow(ctx, one, policy.model)),
      projects: Object.fromEntries(hosted.map(([key, mapping]) => [key, placed(mapping)])),
      unmapped: live ? placed(mappingTo(live, "auto", 0)) : null,
    });
  },
});

function accountRow(ctx: Context, metered: Metered, model: string | undefined): JsonObject {
  const { account, usage } = metered;
  const now = ctx.now();
  const age = usageAge(usage, now);
  return {
    id: account.id,
    uuid: readIdentity(ctx, account.id)?.accountUuid ?? null,
    name: accountName(account),
    email: account.email,
    plan: planName(account),
    loginState: loginState(account, now),
    mendWith: needsRelogin(account, now) ? reloginCommand(account) : null,
    obstacle: obstacleOf(metered, { now, model, allowApiKeys: true })?.reason ?? null,
    percentLeft: headroom(metered, { now, model }) ?? null,
    observedAt: age === undefined ? null : Math.round(now - age),
    windows: currentWindows(usage, now).map((window) => {
      const forecast = runsOutEarly(window);
      const runsOutAt = forecast === undefined ? null : Math.round(forecast);
      const { kind, percent, resetsAt = null } = window;
      return { kind, label: windowLabel(window), percent, resetsAt, runsOutAt };
    }),
  };
}
