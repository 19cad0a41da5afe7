import { CLIENTS, clientOf, runAccountName } from "../../../accounts/logins/account.ts";
import { expiringScore, headroom, obstacleOf } from "../../../accounts/routing/choose.ts";
import { accountJson } from "../../../accounts/usage/account-json.ts";
import { renderCards } from "../../../accounts/usage/cards.ts";
import { hasFiveHourLimit } from "../../../accounts/usage/quota.ts";
import { type Metered, withUsage } from "../../../accounts/usage/record.ts";
import {
  FRESHNESS,
  FRESHNESS_FLAGS,
  freshRoster,
  refreshUsage,
  terminalView,
} from "../../../accounts/usage/refresh.ts";
import { callerSession } from "../../../clients/claude/sessions.ts";
import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { printJson } from "../../../core/json.ts";
import { readSetting } from "../../../core/settings.ts";
import { joined } from "../../../core/text.ts";
import { clientsFor } from "../../../features/projects/clients.ts";
import { busyAccounts, reachOn, subagentNeed } from "../../../features/subagents/accounts.ts";
import { adoptNewSiblings } from "../../../features/subagents/folders.ts";
import { SUBAGENT_MODEL } from "../../../features/subagents/settings.ts";
import { agentsWithWorker } from "../../../features/subagents/store.ts";
import { accountsOf, otherClients } from "../../../services/runner/clients.ts";
import { placeRun } from "../../../services/runner/placement.ts";

export default defineCommand({
  summary: "Show each account's 5-hour and weekly usage, and which gets the next subagent",
  examples: ["ccherd accounts", "ccherd accounts --model fable --json"],
  args: { model: { type: "string", description: "The model to choose for" }, ...FRESHNESS_FLAGS, ...JSON_FLAG },
  async run(ctx, { args }) {
    await adoptNewSiblings(ctx);
    const roster = await freshRoster(ctx, args);
    const session = callerSession(ctx);
    const model = args.model ?? readSetting(ctx, SUBAGENT_MODEL);
    const clients = clientsFor(ctx, session?.cwd ?? ctx.cwd, { model: args.model }, { model });
    // Another vendor is asked for its figures only when it may get the work.
    if (!args.cached) await refreshUsage(ctx, accountsOf(ctx, otherClients(clients)), FRESHNESS.command);
    const listed = withUsage(ctx, [...roster.accounts, ...accountsOf(ctx, otherClients(CLIENTS))]);
    const reach = reachOn(ctx, clients, { roster, session });
    const need = subagentNeed(ctx, model, reach);
    const busy = busyAccounts(agentsWithWorker(ctx));
    const choice = placeRun(withUsage(ctx, reach.accounts), need, busy);
    const rows = listed.map((metered) => ({
      metered,
      score: headroom(metered, need) === undefined ? null : Number(expiringScore(metered, need).toFixed(2)),
      running: busy.filter((id) => id === metered.account.id).length,
      next: choice.account?.id === metered.account.id,
      skipped: clients.includes(clientOf(metered.account))
        ? (reach.leftOut.find(({ account }) => account === metered.account) ?? obstacleOf(metered, need))?.reason
        : `only with --client ${clientOf(metered.account)} or any`,
    }));
    if (args.json) {
      const all = rows.map(({ metered, ...rest }) => ({ ...accountJson(metered, need.now), ...rest }));
      const { length } = roster.accounts;
      return await printJson(ctx, { accounts: all.slice(0, length), codexAccounts: all.slice(length) });
    }
    const view = terminalView(ctx, roster);
    const cards = renderCards(listed.map(withRunName), view);
    const blocks = rows.map(({ metered, score, running, next, skipped }, index) => {
      const verdict = next ? "← next" : skipped && `skipped: ${skipped}`;
      const unlimited = !hasFiveHourLimit(metered) && "no 5h limit";
      const summary = joined(" · ", [unlimited, `score ${score?.toFixed(2) ?? "?"}`, `${running} running`, verdict]);
      return [...(cards[index] ?? []), `  ${summary}`].join("\n");
    });
    await ctx.print(blocks.join("\n\n") || "No accounts yet.");
  },
});

/** The card shows the name that `--account` takes. */
function withRunName({ account, usage }: Metered): Metered {
  return { account: { ...account, alias: account.alias && runAccountName(account) }, usage };
}
