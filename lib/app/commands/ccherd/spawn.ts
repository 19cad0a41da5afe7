import { type Account, runAccountName } from "../../../accounts/logins/account.ts";
import { reconcile } from "../../../accounts/logins/reconcile.ts";
import { hasPool, poolOf } from "../../../accounts/routing/pools.ts";
import { FRESHNESS, refreshUsage } from "../../../accounts/usage/refresh.ts";
import type { PermissionMode } from "../../../clients/claude/headless.ts";
import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { printJson } from "../../../core/json.ts";
import { readSetting } from "../../../core/settings.ts";
import { oneLine } from "../../../core/text.ts";
import { claimsOf, requireCodexAllowed, requireInPool } from "../../../features/projects/boundary.ts";
import { callerClaims } from "../../../features/projects/claims.ts";
import { clientsFor } from "../../../features/projects/clients.ts";
import { reachOn } from "../../../features/subagents/accounts.ts";
import { checkName } from "../../../features/subagents/agent.ts";
import { spawnAgent } from "../../../features/subagents/dispatch.ts";
import { adoptNewSiblings } from "../../../features/subagents/folders.ts";
import { askedGrant, callerGrant } from "../../../features/subagents/grant.ts";
import { agentJson } from "../../../features/subagents/report.ts";
import { callerOf, callingSession } from "../../../features/subagents/sessions.ts";
import { SUBAGENT_MODEL } from "../../../features/subagents/settings.ts";
import { readAgent } from "../../../features/subagents/store.ts";
import { CLIENT_FLAG, HOME_CLIENT, leavesHome, modelFor, namedRunAccount } from "../../../services/runner/clients.ts";
import { DRIVERS, driverFor } from "../../../services/runner/driver.ts";
import { readMessage } from "./_arguments.ts";

export default defineCommand({
  summary: "Start a background subagent on the account whose quota is most likely to expire",
  examples: ['ccherd spawn review "Review the last commit"', "ccherd spawn docs - --model opus < task.md"],
  passthrough: true,
  args: {
    name: { type: "positional", required: true, description: "What to call it" },
    task: { type: "positional", required: false, description: "What it is to do, or - to read that from stdin" },
    model: { type: "string", description: "Its model. Default: the setting `model`" },
    account: { type: "string", default: "auto", description: "The account to start on. For Codex: codex:NAME" },
    ...CLIENT_FLAG,
    "permission-mode": { type: "string", valueHint: "MODE", description: "Default: the calling session's, or manual" },
    ...JSON_FLAG,
  },
  async run(ctx, { args, rest }) {
    const { name } = args;
    checkName(name);
    const text = await readMessage(ctx, args.task, rest);
    const model = args.model ?? readSetting(ctx, SUBAGENT_MODEL);
    if (!/^\w[\w.[\]-]*$/.test(model)) throw new KitError("UsageError", `"${oneLine(model)}" is not a model's name.`);
    await adoptNewSiblings(ctx);
    const session = await callingSession(ctx);
    const callers = await callerGrant(ctx, session);
    const grant = askedGrant(callers, args["permission-mode"]);
    const roster = await reconcile(ctx);
    // A session's folder decides its project's rules and where it may edit, wherever its shell has wandered.
    const cwd = session?.cwd ?? ctx.cwd;
    const named = args.account.toLowerCase() === "auto" ? undefined : namedRunAccount(ctx, args.account);
    if (named) requireInPool(ctx, claimsOf(ctx, [cwd]), named);
    const clients = clientsFor(ctx, cwd, { client: args.client, account: named, model: args.model }, { model });
    if (leavesHome(clients)) requireCodexAllowed(ctx, cwd, callerClaims(ctx, session?.sessionId, cwd));
    DRIVERS[clients[0] ?? HOME_CLIENT].requireInstalled(ctx);
    if (!session) for (const client of clients) DRIVERS[client].requireTrust(ctx, cwd);
    let reach = reachOn(ctx, clients, { roster, session, named });
    const isInReach = (account: Account): boolean => !hasPool(account) || reach.pools.includes(poolOf(account));
    if (await refreshUsage(ctx, named ? [named] : reach.accounts.filter(isInReach), FRESHNESS.launch)) {
      reach = reachOn(ctx, clients, { roster: await reconcile(ctx), session, named });
    }
    const task = { text, grant, sender: callerOf(session) };
    const { agent, reason } = spawnAgent(ctx, { name, cwd, model, task, reach, named });
    for (const key of driverFor(agent.account.id).ignoredVariables(ctx.env))
      await ctx.notice(`${key} is left out, so that the subscription is used.`);
    if (args.json) return await printJson(ctx, { ...agentJson(ctx, readAgent(ctx, agent.id) ?? agent), reason });
    const next = nextStep(name, session && callers?.mode);
    await ctx.print(
      `Started ${name} on ${runAccountName(agent.account)} (${reason}).\nIt uses ${modelFor(agent.account, model) ?? "its default model"}, in ${grant.mode} mode. ${next}`,
    );
  },
});

function nextStep(name: string, sessionMode: PermissionMode | undefined): string {
  const wait = `ccherd result ${name} --wait`;
  if (!sessionMode) return `For its report: ${wait}`;
  if (sessionMode !== "bypassPermissions") return "Its report will arrive as a message.";
  return `A session in this mode holds its report for the user's approval. To get it directly: ${wait}`;
}
