// Whether a project stays on its account, and where it goes if not.
import type { Account } from "../../accounts/logins/account.ts";
import { type Choice, ceilingsAt, chooseAccount, obstacleOf, type Strategy } from "../../accounts/routing/choose.ts";
import type { Metered } from "../../accounts/usage/record.ts";
import type { Mapping } from "./mappings.ts";

export type ProjectPolicy = { strategy: Strategy; switchAt: number; model?: string; otherModels?: string[] };

export type ProjectSituation = {
  mode: Mapping["mode"];
  /** Absent when the project's account has been removed. */
  current?: Metered;
  accounts: Metered[];
  pools: string[];
  now: number;
};

export type ProjectDecision =
  | { action: "stay" | "move"; account: Account; reason: string }
  /** No account has room, and this one is the first that will. */
  | { action: "wait"; account: Account; reason: string; freesAt: number }
  | { action: "stuck"; account?: undefined; reason: string };

// A move resends the whole context, so an account with less than a tenth left is a last resort.
const ROOMY_BELOW = 90;

export function decide(situation: ProjectSituation, policy: ProjectPolicy): ProjectDecision {
  const { mode, current, now } = situation;
  const stop = current ? stopOf(situation, current, policy) : { reason: "its account was removed" };
  if (mode === "fixed") {
    if (current && !stop) return { action: "stay", account: current.account, reason: "it is fixed to this account" };
    return waitFor(current && { account: current.account, ...stop }, stop?.reason ?? "");
  }
  if (current && !stop && mode === "auto") return aheadOfLimit(situation, current, policy);
  const choice = bestAccount(situation, policy);
  const why = mode === "unplaced" || !stop ? "first start" : stop.reason;
  if (choice.account) return { action: "move", account: choice.account, reason: `${why}; ${choice.reason}` };
  const freesFirst = choice.freesFirst && choice.freesFirst.freesAt > now ? choice.freesFirst : undefined;
  return waitFor(freesFirst, `${why}; no account in its pool has room`);
}

export function bestAccount(situation: Omit<ProjectSituation, "mode">, policy: ProjectPolicy): Choice {
  const roomy = chooseUnder(situation, policy, roomyBelow(policy));
  return roomy.account ? roomy : chooseUnder(situation, { ...policy, strategy: "best" }, 100);
}

function aheadOfLimit(situation: ProjectSituation, current: Metered, policy: ProjectPolicy): ProjectDecision {
  const near = stopOf(situation, current, policy, policy.switchAt);
  const choice = near && chooseUnder(situation, policy, roomyBelow(policy));
  if (!near || !choice?.account) return { action: "stay", account: current.account, reason: "its account has room" };
  return { action: "move", account: choice.account, reason: `${near.reason}, ahead of the limit; ${choice.reason}` };
}

// `best` already compares amounts, and the last tenth of a large plan can be more than all of a small one.
function roomyBelow({ strategy, switchAt }: ProjectPolicy): number {
  return strategy === "best" ? switchAt : Math.min(ROOMY_BELOW, switchAt);
}

type StopReason = { reason: string; freesAt?: number };

// An API key is no reason to move, nor is a disabled account for a fixed project, because the user chose them.
function stopOf(
  { mode, now }: ProjectSituation,
  { account, usage }: Metered,
  policy: ProjectPolicy,
  ceiling = 100,
): StopReason | undefined {
  const inUse = { account: { ...account, disabled: account.disabled && mode !== "fixed" }, usage };
  return obstacleOf(inUse, { now, model: policy.model, ceilings: ceilingsAt(ceiling), allowApiKeys: true });
}

function waitFor(first: { account: Account; freesAt?: number } | undefined, reason: string): ProjectDecision {
  if (first?.freesAt === undefined) return { action: "stuck", reason };
  return { action: "wait", account: first.account, freesAt: first.freesAt, reason };
}

function chooseUnder(
  { accounts, pools, now }: Omit<ProjectSituation, "mode">,
  policy: ProjectPolicy,
  ceiling: number,
): Choice {
  const { strategy, model, otherModels } = policy;
  return chooseAccount(accounts, strategy, { now, pools, model, otherModels, ceilings: ceilingsAt(ceiling) });
}
