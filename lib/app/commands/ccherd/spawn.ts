import { basename } from "node:path";
import { type Account, runAccountName } from "../../../accounts/logins/account.ts";
import { reconcile } from "../../../accounts/logins/reconcile.ts";
import { fitsPools } from "../../../accounts/routing/pools.ts";
import { FRESHNESS, refreshUsage } from "../../../accounts/usage/refresh.ts";
import type { PermissionMode } from "../../../clients/claude/headless.ts";
import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { KitError } from "../../../core/errors.ts";
import { printJson } from "../../../core/json.ts";
import { readSetting } from "../../../core/settings.ts";
import { oneLine, shellQuote } from "../../../core/text.ts";
import { slugOf } from "../../../features/overnight/job.ts";
import { storedProfiles } from "../../../features/overnight/profile.ts";
import { repoAt, trustedRepos } from "../../../features/overnight/trust.ts";
import { claimsOf, requireCodexAllowed, requireInPool } from "../../../features/projects/boundary.ts";
import { callerClaims } from "../../../features/projects/claims.ts";
import { clientsFor } from "../../../features/projects/clients.ts";
import { reachOn } from "../../../features/subagents/accounts.ts";
import { checkName, type Grant, type Isolation } from "../../../features/subagents/agent.ts";
import { requireConsent } from "../../../features/subagents/consent.ts";
import { spawnAgent } from "../../../features/subagents/dispatch.ts";
import { adoptNewSiblings } from "../../../features/subagents/folders.ts";
import { askedGrant, callerGrant } from "../../../features/subagents/grant.ts";
import { confinedFlags } from "../../../features/subagents/isolated.ts";
import { agentJson } from "../../../features/subagents/report.ts";
import { callerOf, callingSession } from "../../../features/subagents/sessions.ts";
import { SUBAGENT_MODEL } from "../../../features/subagents/settings.ts";
import { newClonePath, readAgent } from "../../../features/subagents/store.ts";
import { commitOf } from "../../../services/clone/create.ts";
import { CLIENT_FLAG, hasOtherClient, modelFor, namedRunAccount } from "../../../services/runner/clients.ts";
import { sandboxProblem } from "../../../services/runner/confinement.ts";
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
    isolated: { type: "boolean", description: "Work in a confined clone, and hand back a branch" },
    "permission-mode": { type: "string", valueHint: "MODE", description: "Default: the calling session's, or manual" },
    ...JSON_FLAG,
  },
  async run(ctx, { args, rest }) {
    const { name } = args;
    checkName(name);
    const text = await readMessage(ctx, args.task, rest);
    const model = args.model ?? readSetting(ctx, SUBAGENT_MODEL);
    if (!/^\w[\w.[\]-]*$/.test(model)) throw new KitError("UsageError", `"${oneLine(model)}" is not a model's name.`);
    await requireConsent(ctx, args);
    await adoptNewSiblings(ctx);
    const session = await callingSession(ctx);
    const callers = await callerGrant(ctx, session);
    const grant = askedGrant(callers, args["permission-mode"]);
    const roster = await reconcile(ctx);
    // A session's folder decides its project's rules and where it may edit, even after a `cd` in its shell.
    const cwd = session?.cwd ?? ctx.cwd;
    const isolation = args.isolated ? await isolationFor(ctx, name, cwd, grant) : undefined;
    const named = args.account.toLowerCase() === "auto" ? undefined : namedRunAccount(ctx, args.account);
    if (named) requireInPool(ctx, claimsOf(ctx, [cwd]), named);
    const clients = clientsFor(ctx, cwd, { client: args.client, account: named, model: args.model }, { model });
    if (hasOtherClient(clients)) requireCodexAllowed(ctx, cwd, callerClaims(ctx, session?.sessionId, cwd));
    for (const first of clients.slice(0, 1)) DRIVERS[first].requireInstalled(ctx);
    if (!session) for (const client of clients) DRIVERS[client].requireTrust(ctx, cwd);
    let reach = reachOn(ctx, clients, { roster, session, named });
    const isInReach = (account: Account): boolean => fitsPools(account, reach.pools);
    if (await refreshUsage(ctx, named ? [named] : reach.accounts.filter(isInReach), FRESHNESS.launch)) {
      reach = reachOn(ctx, clients, { roster: await reconcile(ctx), session, named });
    }
    const task = { text, grant, sender: callerOf(session) };
    const { agent, reason } = spawnAgent(ctx, { name, cwd, isolation, model, task, reach, named });
    for (const key of driverFor(agent.account.id).ignoredVariables(ctx.env))
      await ctx.notice(`${key} is left out, so that the subscription is used.`);
    if (args.json) return await printJson(ctx, { ...agentJson(ctx, readAgent(ctx, agent.id) ?? agent), reason });
    const next = nextStep(name, session && callers?.mode);
    await ctx.print(
      `Started ${name} on ${runAccountName(agent.account)} (${reason}).\nIt uses ${modelFor(agent.account, model) ?? "its default model"}, ${isolation ? `in a clone, for the branch ${isolation.clone.branch}` : `in ${grant.mode} mode`}. ${next}`,
    );
  },
});

// Trusting the repository is the user's consent to whatever runs in the sandbox. A subagent never bypasses that.
async function isolationFor(ctx: Context, name: string, cwd: string, grant: Grant): Promise<Isolation> {
  confinedFlags(grant);
  const repo = await repoAt(ctx, ".", cwd);
  if (!trustedRepos(ctx).has(repo)) {
    const fix = `The user can allow that with: overnight trust ${shellQuote(repo)}`;
    throw new KitError("ValidationError", `${repo} is not trusted for work in a clone.`, fix);
  }
  const missing = await sandboxProblem(ctx);
  if (missing) throw new KitError("ProcessError", missing.problem, missing.fix);
  const worktree = newClonePath(ctx);
  const branch = `ccherd/${slugOf(name, 30)}-${basename(worktree).slice(0, 6)}`;
  const clone = { repo, branch, worktree, from: await commitOf(ctx, repo, "HEAD") };
  return { clone, profile: storedProfiles(ctx)[repo] ?? {} };
}

function nextStep(name: string, sessionMode: PermissionMode | undefined): string {
  const wait = `ccherd result ${name} --wait`;
  if (!sessionMode) return `For its report: ${wait}`;
  if (sessionMode !== "bypassPermissions") return "Its report will arrive as a message.";
  return `A session in this mode holds its report for the user's approval. To get it directly: ${wait}`;
}
