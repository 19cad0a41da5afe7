// One check of auto-swap: look, decide, and switch if that is the decision.

import { type Account, accountName } from "../../../accounts/logins/account.ts";
import { readSwitches } from "../../../accounts/logins/moves.ts";
import { reconcile } from "../../../accounts/logins/reconcile.ts";
import { type Roster, readRoster } from "../../../accounts/logins/roster.ts";
import { busySessions, isBusy, sessionsIn } from "../../../accounts/logins/sessions.ts";
import { switchAccount } from "../../../accounts/logins/switch.ts";
import { poolsFor } from "../../../accounts/routing/pools.ts";
import { billedModel, excludedModel } from "../../../accounts/usage/quota.ts";
import { type Metered, withUsage } from "../../../accounts/usage/record.ts";
import { FRESHNESS, refreshPeriodically, refreshUsage } from "../../../accounts/usage/refresh.ts";
import { defaultProfile } from "../../../clients/claude/profile.ts";
import { liveSession, registeredPids } from "../../../clients/claude/sessions.ts";
import type { Context } from "../../../core/context.ts";
import { readNote, writeNote } from "../../../core/notes.ts";
import { readSetting } from "../../../core/settings.ts";
import { SECOND } from "../../../core/time.ts";
import { pollUntil } from "../../../core/wait.ts";
import { notify } from "../../../os/notify.ts";
import { modelsOnLogin } from "../room.ts";
import {
  type AutoDecision,
  type AutoMemory,
  type AutoSituation,
  decide,
  NO_MEMORY,
  remember,
  stay,
  type Trigger,
} from "./decide.ts";
import { type AutoEvent, decisionEvent, modelWarnings, pollEvent, quarantineEvents } from "./events.ts";
import { AUTO_SWAP, type AutoPolicy, readPolicy } from "./settings.ts";

export type Check = { decision: AutoDecision; events: AutoEvent[]; from?: Account };

export async function check(ctx: Context, policy: AutoPolicy, dryRun = false): Promise<Check> {
  const before = readNote<AutoMemory>(ctx, "auto", "memory") ?? NO_MEMORY;
  const { accounts, live } = await reconcile(ctx);
  await refreshPeriodically(ctx, accounts, { ...FRESHNESS.unattended, inUse: [live], isIdle: !hasOpenSession(ctx) });
  let seen = assess(ctx, policy, before);
  // Another machine may have used the target since it was last probed.
  const mayHaveChanged =
    seen.decision.action === "switch" &&
    (await refreshUsage(
      ctx,
      accounts.filter(({ disabled }) => !disabled),
      FRESHNESS.unattended,
    ));
  if (mayHaveChanged) seen = assess(ctx, policy, before);
  const { roster, memory } = seen;
  const metered = withUsage(ctx, roster.accounts);
  if (!dryRun) writeNote(ctx, "auto", "memory", memory);
  const decision = dryRun ? seen.decision : await carryOut(ctx, seen.decision, roster.live);
  const events = [
    ...quarantineEvents(metered, before, memory, ctx.now()),
    pollEvent(metered, roster.live, policy, ctx.now()),
    ...modelWarnings(metered, policy),
    decisionEvent(decision, roster.live, dryRun, ctx.now()),
  ];
  return { decision, events, from: roster.live };
}

function assess(
  ctx: Context,
  policy: AutoPolicy,
  before: AutoMemory,
): { roster: Roster; memory: AutoMemory; decision: AutoDecision } {
  const roster = readRoster(ctx);
  const accounts = withUsage(ctx, roster.accounts);
  const live = accounts.find(({ account }) => account === roster.live);
  if (!live) {
    const reason = roster.unregisteredEmail === undefined ? "no-active-account" : "unmanaged-active-account";
    return { roster, memory: before, decision: stay(reason, "sign in to Claude Code, then run: overkit add") };
  }
  const arrival = readSwitches(ctx, { since: roster.liveSince }).findLast(({ to }) => to?.id === live.account.id);
  const observed = { now: ctx.now(), accounts, live, arrival };
  const memory = remember(before, observed, policy);
  // An API key is in no pool, so the way back leads to the pool that the work came from.
  const origin = live.account.kind === "apiKey" && roster.accounts.find(({ id }) => id === arrival?.from?.id);
  const pools = poolsFor(ctx, origin || live.account);
  const situation: AutoSituation = {
    ...observed,
    ...memory,
    accounts: withPlanFor(live, accounts, modelsOnLogin(ctx, {}).join(), ctx.now()),
    pools,
    countSessions() {
      const sessions = sessionsIn(ctx, [defaultProfile(ctx)]);
      return { open: sessions.length, busy: sessions.filter(isBusy).length };
    },
  };
  return { roster, memory, decision: decide(situation, policy) };
}

// Nobody asked for this switch, so it must not take away a model that the user works with, or bill for one.
function withPlanFor(live: Metered, accounts: Metered[], models: string, now: number): Metered[] {
  const free = accounts.filter((one) => one === live || !billedModel(one, models, now));
  return excludedModel(live, models) ? free : free.filter((one) => !excludedModel(one, models));
}

async function carryOut(ctx: Context, decision: AutoDecision, from: Account | undefined): Promise<AutoDecision> {
  if (decision.action !== "switch") return decision;
  const reason = `${decision.trigger}: ${decision.reason}`;
  const { switched } = await switchAccount(ctx, decision.to, { trigger: "auto", reason, onlyFrom: from });
  return switched ? decision : stay("already-switched", "something else changed the account first");
}

function hasOpenSession(ctx: Context): boolean {
  const profile = defaultProfile(ctx);
  return registeredPids(profile).some((pid) => liveSession(profile, pid));
}

// A session counts as busy until its Stop hooks have ended, and one of those may have started this check.
const SETTLING_TIME = 3 * SECOND;

const CAUSES: Record<Trigger, string> = {
  proactive: "was near a limit",
  "at-limit": "was at a limit",
  failover: "needs a new login",
  "consume-first": "can wait",
};

export default async function autoSwap(ctx: Context): Promise<void> {
  if (!readSetting(ctx, AUTO_SWAP)) return;
  await pollUntil(() => busySessions(ctx).length === 0, SETTLING_TIME);
  const { decision, from } = await check(ctx, readPolicy(ctx));
  if (decision.action !== "switch" || !from) return;
  const { to, trigger, reason } = decision;
  const body = `${accountName(from)} ${CAUSES[trigger]}. ${accountName(to)}: ${reason}.`;
  await notify(ctx, { title: `Switched to ${accountName(to)}`, body });
}
