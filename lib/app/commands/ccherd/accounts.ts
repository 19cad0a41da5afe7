import { accountName } from "../../../accounts/logins/account.ts";
import { expiringScore, headroom, obstacleOf } from "../../../accounts/routing/choose.ts";
import { accountJson } from "../../../accounts/usage/account-json.ts";
import { hasFiveHourLimit } from "../../../accounts/usage/quota.ts";
import { type Metered, withUsage } from "../../../accounts/usage/record.ts";
import { FRESHNESS_FLAGS, freshRoster } from "../../../accounts/usage/refresh.ts";
import { currentWindows, staleAge, type Window } from "../../../accounts/usage/usage.ts";
import { callerSession } from "../../../clients/claude/sessions.ts";
import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { printJson } from "../../../core/json.ts";
import { formatPercent } from "../../../core/percent.ts";
import { readSetting } from "../../../core/settings.ts";
import { table } from "../../../core/text.ts";
import { formatDuration } from "../../../core/time.ts";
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
    const need = subagentNeed(ctx, args.model ?? readSetting(ctx, SUBAGENT_MODEL), reach.pools);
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
    const lines = rows.map(({ metered, score, running, next, skipped }) => [
      `${metered.account.number} ${accountName(metered.account)}`,
      hasFiveHourLimit(metered) ? meter(metered, "five_hour", need.now) : "no limit",
      meter(metered, "weekly", need.now),
      score?.toFixed(2) ?? "?",
      String(running),
      [next ? "← next" : skipped && `skipped: ${skipped}`, staleness(metered, need.now)].filter(Boolean).join(" "),
    ]);
    await ctx.print(table([["Account", "5 hours", "Week", "Score", "Running"], ...lines], ctx.columns()));
  },
});

function meter({ usage }: Metered, kind: Window["kind"], now: number): string {
  const window = currentWindows(usage, now).find((one) => one.kind === kind);
  if (!window) return "?";
  return `${formatPercent(window.percent)}${window.resetsAt ? `, ${formatDuration(window.resetsAt - now)} left` : ""}`;
}

function staleness({ usage }: Metered, now: number): string {
  const age = staleAge(usage, now);
  return age ? `(figures ${formatDuration(age)} old)` : "";
}
