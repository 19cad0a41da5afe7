// Whether to move the default profile before a limit stops it, and where to.
import { type Account, needsRelogin } from "../../../accounts/logins/account.ts";
import type { Move } from "../../../accounts/logins/moves.ts";
import {
  ceilingsAt,
  chooseAccount,
  headroom,
  type Need,
  obstacleOf,
  rankAccounts,
} from "../../../accounts/routing/choose.ts";
import type { Metered } from "../../../accounts/usage/record.ts";
import { activeBlocks, currentWindows, isRefused, isSameReset } from "../../../accounts/usage/usage.ts";
import { formatDuration, hasElapsed } from "../../../core/time.ts";
import type { AutoPolicy } from "./settings.ts";

export type AutoSituation = {
  now: number;
  accounts: Metered[];
  live: Metered;
  /** The pools that the live account's work may go to. */
  pools: string[];
  /** The move that made it live. */
  arrival?: Pick<Move, "at" | "trigger">;
  /** The user chose it although it was already over the threshold. */
  isInsistedOn: boolean;
  /** Checks in a row that have found its login dead, this one included. */
  deadChecks: number;
  /** Counts the default profile's sessions. That reads two files for each, and most checks do not need it. */
  countSessions(): { open: number; busy: number };
};

export type Trigger = "proactive" | "at-limit" | "failover" | "consume-first";

export type AutoDecision =
  | { action: "switch"; trigger: Trigger; to: Account; reason: string }
  /** `isBlocked`: a switch is called for, and there is nowhere to go. */
  | { action: "stay"; reason: string; detail: string; isBlocked: boolean }
  | { action: "exhausted"; freesAt: number };

export function decide(situation: AutoSituation, policy: AutoPolicy): AutoDecision {
  const { live, now, deadChecks } = situation;
  if (needsRelogin(live.account, now)) {
    if (deadChecks >= policy.unhealthyTicks) return leaveNow("failover", situation, policy);
    return stay("active-login-dead", `check ${deadChecks} of ${policy.unhealthyTicks}`);
  }
  const used = usedPercent(live, policy, now);
  if (used !== undefined && used >= 100) return leaveNow("at-limit", situation, policy);
  const decision = considerEarlyMove(situation, policy, used);
  return (decision.action === "switch" && reasonToWait(situation, policy)) || decision;
}

/** The fullest limit that counts, or nothing with no figures. Any refusal that still stands makes it 100. */
export function usedPercent(one: Metered, { model }: Pick<AutoPolicy, "model">, now: number): number | undefined {
  if (isRefused(one.usage, model, now)) return 100;
  const room = headroom(one, { now, model });
  return room === undefined ? undefined : 100 - room;
}

function isUsersChoice(arrival: AutoSituation["arrival"]): boolean {
  return arrival?.trigger === "manual" || arrival?.trigger === "login";
}

// Work has stopped or is being billed, so any room will do and nothing is waited for.
function leaveNow(trigger: Trigger, situation: AutoSituation, policy: AutoPolicy): AutoDecision {
  const candidates = others(situation);
  const underThreshold = chooseAccount(candidates, policy.strategy, needUnder(policy.threshold, situation, policy));
  // Claude Code 2.1.358 reads an API key only as it starts, so a switch to one would sign out every open session.
  const allowApiKeys = policy.includeApiKeys && situation.countSessions().open === 0;
  const anyRoom = { ...needUnder(100, situation, policy), allowApiKeys };
  const choice = underThreshold.account ? underThreshold : chooseAccount(candidates, "best", anyRoom);
  if (choice.account) return { action: "switch", trigger, to: choice.account, reason: choice.reason };
  if (!choice.freesFirst) return blocked("no-candidates", "no other account in this pool can be used");
  const liveFreesAt = obstacleOf(situation.live, anyRoom)?.freesAt ?? Infinity;
  return { action: "exhausted", freesAt: Math.min(choice.freesFirst.freesAt, liveFreesAt) };
}

function considerEarlyMove(situation: AutoSituation, policy: AutoPolicy, used: number | undefined): AutoDecision {
  const { live, arrival } = situation;
  if (live.account.kind === "apiKey") {
    const choice = arrival?.trigger === "auto" ? findRoom(situation, policy, 100) : undefined;
    return choice?.action === "switch" ? choice : stay("active-api-key", "an API key has no limits to watch");
  }
  if (used === undefined) return stay("active-usage-unknown", "no figures yet");
  if (used >= policy.threshold) {
    if (situation.isInsistedOn) return stay("manual-choice", "you chose this account, so it stays until its limit");
    return findRoom(situation, policy, used);
  }
  const sooner = policy.strategy === "consume-first" && !isUsersChoice(arrival) && findSoonerReset(situation, policy);
  return sooner || stay("below-threshold", `${Number(used.toFixed(1))}% < ${policy.threshold}%`);
}

function findRoom(situation: AutoSituation, policy: AutoPolicy, used: number): AutoDecision {
  const need = needUnder(policy.threshold, situation, policy);
  const choice = chooseAccount(usingAtMost(used - policy.hysteresis, situation, policy), policy.strategy, need);
  if (choice.account) return { action: "switch", trigger: "proactive", to: choice.account, reason: choice.reason };
  const detail = `no account in this pool is under ${policy.threshold}% with ${policy.hysteresis} points more room`;
  return blocked("no-qualifying-candidate", detail);
}

// The live account still has room, so the target must have it for every model, or a cap would bounce the work back.
function findSoonerReset(situation: AutoSituation, policy: AutoPolicy): AutoDecision | undefined {
  const { now, live, pools } = situation;
  const weekEnd = ({ usage }: Metered): number | undefined =>
    currentWindows(usage, now).find((window) => window.kind === "weekly")?.resetsAt;
  const sooner = usingAtMost(policy.threshold - policy.hysteresis, situation, policy).filter(
    (one) => (weekEnd(one) ?? Infinity) < (weekEnd(live) ?? 0) && !isSameReset(weekEnd(one), weekEnd(live)),
  );
  const candidates = rankAccounts(sooner, "best", { now, pools, model: "all" });
  const choice = chooseAccount(candidates, "consume-first", needUnder(policy.threshold, situation, policy));
  return choice.account && { action: "switch", trigger: "consume-first", to: choice.account, reason: choice.reason };
}

function reasonToWait({ arrival, now, countSessions }: AutoSituation, policy: AutoPolicy): AutoDecision | undefined {
  if (arrival && !isUsersChoice(arrival) && !hasElapsed(arrival.at, policy.cooldown, now)) {
    return stay("cooldown", `${formatDuration(arrival.at + policy.cooldown - now)} left`);
  }
  const { busy } = countSessions();
  return busy > 0 ? stay("sessions-busy", `${busy} in mid-task`) : undefined;
}

// A refusal of any model shows that the user's work needs that model, whatever the settings say.
function usingAtMost(percent: number, situation: AutoSituation, policy: AutoPolicy): Metered[] {
  const { now } = situation;
  return others(situation).filter(
    (one) => (usedPercent(one, policy, now) ?? Infinity) <= percent && activeBlocks(one.usage, now).length === 0,
  );
}

// After an instant swap, an account that is out of any model may be the one that stopped the work, so skip it.
function others({ accounts, live, arrival, now }: AutoSituation): Metered[] {
  const wasJustCapped = arrival?.trigger === "cap" && !obstacleOf(live, { now });
  return accounts.filter(
    (one) => one.account.id !== live.account.id && !(wasJustCapped && headroom(one, { now, model: "all" }) === 0),
  );
}

function needUnder(percent: number, { now, pools }: AutoSituation, { model }: AutoPolicy): Need {
  return { now, pools, model, ceilings: ceilingsAt(percent) };
}

export function stay(reason: string, detail: string): AutoDecision {
  return { action: "stay", reason, detail, isBlocked: false };
}

function blocked(reason: string, detail: string): AutoDecision {
  return { action: "stay", reason, detail, isBlocked: true };
}

/** What one check of auto-swap leaves for the next. */
export type AutoMemory = Pick<AutoSituation, "isInsistedOn" | "deadChecks"> & {
  /** When the live account became live. */
  arrivedAt?: number;
  /** Account ids. */
  overThreshold: string[];
  dead: string[];
};

export const NO_MEMORY: AutoMemory = { isInsistedOn: false, deadChecks: 0, overThreshold: [], dead: [] };

type Observation = Pick<AutoSituation, "now" | "accounts" | "live" | "arrival">;

export function remember(
  before: AutoMemory,
  { now, accounts, live, arrival }: Observation,
  policy: AutoPolicy,
): AutoMemory {
  const isOver = (one: Metered): boolean => (usedPercent(one, policy, now) ?? 0) >= policy.threshold;
  const ids = (some: Metered[]): string[] => some.map(({ account }) => account.id);
  const isSameStay = before.arrivedAt === arrival?.at;
  const windowsThen = live.usage.windows.filter(({ readAt }) => readAt <= (arrival?.at ?? 0));
  const wasOverOnArrival = isSameStay
    ? before.isInsistedOn
    : before.overThreshold.includes(live.account.id) ||
      isOver({ ...live, usage: { windows: windowsThen, blocks: [] } });
  return {
    arrivedAt: arrival?.at,
    isInsistedOn: isUsersChoice(arrival) && wasOverOnArrival && isOver(live),
    deadChecks: needsRelogin(live.account, now) ? (isSameStay ? before.deadChecks : 0) + 1 : 0,
    overThreshold: ids(accounts.filter(isOver)),
    dead: ids(accounts.filter(({ account }) => needsRelogin(account, now))),
  };
}
