import { expiringScore, headroom, obstacleOf } from "../../../accounts/routing/choose.ts";
import { accountJson } from "../../../accounts/usage/account-json.ts";
import { renderCards } from "../../../accounts/usage/cards.ts";
import { hasFiveHourLimit } from "../../../accounts/usage/quota.ts";
import { withUsage } from "../../../accounts/usage/record.ts";
import { FRESHNESS_FLAGS, freshRoster, terminalView } from "../../../accounts/usage/refresh.ts";
import { callerSession } from "../../../clients/claude/sessions.ts";
import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { printJson } from "../../../core/json.ts";
import { joined } from "../../../core/layout.ts";
import { readSetting } from "../../../core/settings.ts";
import { allowedAccounts, busyAccounts, subagentNeed } from "../../../features/subagents/accounts.ts";
import { adoptNewSiblings } from "../../../features/subagents/folders.ts";
import { SUBAGENT_MODEL } from "../../../features/subagents/settings.ts";
import { agentsWithWorker } from "../../../features/subagents/store.ts";
import { placeRun } from "../../../services/runner/placement.ts";

export default defineCommand({
  summary: "Show each account's 5-hour and weekly usage, and which gets the next subagent",
  examples: ["ccherd accounts", "ccherd accounts --model fable --json"],
  args: { model: { type: "string", description: "The model to choose for" }, ...FRESHNESS_FLAGS, ...JSON_FLAG },
  async run(ctx, { args }) {
    await adoptNewSiblings(ctx);
    const roster = await freshRoster(ctx, args);
    const reach = allowedAccounts(ctx, roster, callerSession(ctx));
    const need = subagentNeed(ctx, args.model ?? readSetting(ctx, SUBAGENT_MODEL), reach);
    const busy = busyAccounts(agentsWithWorker(ctx));
    const choice = placeRun(withUsage(ctx, reach.accounts), need, busy);
    const rows = withUsage(ctx, roster.accounts).map((metered) => ({
      metered,
      score: headroom(metered, need) === undefined ? null : Number(expiringScore(metered, need).toFixed(2)),
      running: busy.filter((id) => id === metered.account.id).length,
      next: choice.account?.id === metered.account.id,
      skipped: (reach.leftOut.find(({ account }) => account === metered.account) ?? obstacleOf(metered, need))?.reason,
    }));
    if (args.json) {
      return await printJson(ctx, {
        accounts: rows.map(({ metered, ...rest }) => ({ ...accountJson(metered, need.now), ...rest })),
      });
    }
    const view = terminalView(ctx, roster);
    const cards = renderCards(withUsage(ctx, roster.accounts), view);
    const blocks = rows.map(({ metered, score, running, next, skipped }, index) => {
      const verdict = next ? "← next" : skipped && `skipped: ${skipped}`;
      const unlimited = !hasFiveHourLimit(metered) && "no 5h limit";
      const summary = joined(" · ", [unlimited, `score ${score?.toFixed(2) ?? "?"}`, `${running} running`, verdict]);
      return [...(cards[index] ?? []), `  ${summary}`].join("\n");
    });
    await ctx.print(blocks.join("\n\n") || "No accounts yet.");
  },
});
