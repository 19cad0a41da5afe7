// The one decision of which account gets the work: filter, then rank.

import { formatPercent } from "../../core/text.ts";
import { formatDuration, HOUR, WEEK } from "../../core/time.ts";
import { type Account, type Client, clientOf, loginState } from "../logins/account.ts";
import { planName, planOf } from "../logins/plans.ts";
import { billedModel, excludedModel, quotaLeft } from "../usage/quota.ts";
import type { Metered } from "../usage/record.ts";
import { capsOf, endOfCaps, isCapped, type Window, type Workload, windowLabel, windowsFor } from "../usage/usage.ts";
import { fitsPools } from "./pools.ts";

export type Strategy = "best" | "consume-first" | "expiring";

/** An account that would bill the work as extra usage ranks last. */
export type Need = Workload & {
  /** The pools to choose from. Only a choice that the user asked for leaves this out. */
  pools?: string[];
  /** The models of other work that moves along. An account that would bill one is out, and one that lacks one ranks lower. */
  otherModels?: string[];
  allowApiKeys?: boolean;
  /** Whose accounts may take the work, the preferred client first. Default: Claude's. */
  clients?: Client[];
  /** A night job or a subagent, which must leave the share that the user has reserved. */
  isUnattended?: boolean;
  /** The ids of accounts with no spare quota, which unattended work uses only when it must. */
  withoutSpare?: string[];
};

/** Why an account cannot take the work, and when it can, if waiting is all it needs. */
export type Obstacle = { account: Account; reason: string; freesAt?: number; wouldBill?: boolean };

export type Choice =
  | { account: Account; reason: string }
  | { account: undefined; obstacles: Obstacle[]; freesFirst?: Obstacle & { freesAt: number } };

export function chooseAccount(candidates: Metered[], strategy: Strategy, need: Need): Choice {
  const [first] = rankAccounts(candidates, strategy, need);
  if (first) return { account: first.account, reason: explain(first, strategy, need) };
  const obstacles = candidates.flatMap((candidate) => obstacleOf(candidate, need) ?? []);
  const [freesFirst] = obstacles
    .flatMap(({ freesAt, ...obstacle }) => (freesAt === undefined ? [] : [{ ...obstacle, freesAt }]))
    .sort((one, other) => one.freesAt - other.freesAt);
  return { account: undefined, obstacles, freesFirst };
}

/** The accounts that can take the work, best first. Those with no figures come after those known to have room. */
export function rankAccounts(candidates: Metered[], strategy: Strategy, need: Need): Metered[] {
  return candidates
    .filter((candidate) => !obstacleOf(candidate, need))
    .map((candidate) => ({ candidate, key: [tier(candidate, need), ...score(candidate, strategy, need)] }))
    .sort((one, other) => compareKeys(one.key, other.key))
    .map(({ candidate }) => candidate);
}

export function ceilingsAt(percent: number): Need["ceilings"] {
  return { five_hour: percent, weekly: percent, model: percent };
}

export function obstacleOf(candidate: Metered, need: Need): Obstacle | undefined {
  const { account, usage } = candidate;
  const client = clientOf(account);
  if (!(need.clients ?? ["claude"]).includes(client)) return { account, reason: "another client's account" };
  if (account.disabled) return { account, reason: "disabled" };
  const state = loginState(account, need.now);
  if (state !== "ok") return { account, reason: `login ${state}` };
  if (account.kind === "apiKey" && !need.allowApiKeys) return { account, reason: "an API key" };
  // An API key or a Codex account belongs to no pool: allowing one is the consent to use it.
  if (account.kind !== "apiKey" && need.pools && !fitsPools(account, need.pools)) {
    return { account, reason: "in another pool" };
  }
  const mayPay = need.allowExtraUsage && usage.extra?.enabled;
  const excluded = !mayPay && client === "claude" && excludedModel(candidate, need.model);
  if (excluded) return { account, reason: `${excluded} is not in its plan` };
  const billed = !need.allowExtraUsage && billedModel(candidate, need.otherModels?.join(), need.now);
  if (billed) return { account, reason: `${billed} would be billed to usage credits`, wouldBill: true };
  const caps = capsOf(usage, need);
  if (!caps[0]) return need.isUnattended ? reserveObstacle(candidate, need) : undefined;
  const level = caps[0].percent === undefined ? "limit reached" : `at ${formatPercent(caps[0].percent)}`;
  return { account, reason: `${windowLabel(caps[0])} ${level}`, freesAt: endOfCaps(caps) };
}

/** Set once an account has no more left than the user has reserved with `cswap reserve`. */
export function reserveObstacle(candidate: Metered, need: Pick<Need, "now" | "model">): Obstacle | undefined {
  const { account } = candidate;
  const reserved = account.reservedPercent ?? 0;
  if (reserved === 0) return undefined;
  if (reserved >= 100) return { account, reason: "reserved" };
  const reached = relevantWindows(candidate, need).find(
    (one) => one.kind !== "five_hour" && one.percent >= 100 - reserved,
  );
  const share = `the last ${formatPercent(reserved)}`;
  return reached && { account, reason: `${share} of its week is reserved`, freesAt: reached.resetsAt };
}

/** The percentage left of the fullest window that the work would use, or nothing when there are no figures. */
export function headroom(candidate: Metered, need: Pick<Need, "now" | "model">): number | undefined {
  const windows = relevantWindows(candidate, need);
  return windows.length === 0 ? undefined : Math.max(0, 100 - Math.max(...windows.map((window) => window.percent)));
}

/** Whether the first account can take more of this work than the second. One with no figures can take none. */
export function hasMoreRoom(one: Metered, other: Metered, need: Pick<Need, "now" | "model">): boolean {
  return compareKeys(roomKey(one, need), roomKey(other, need)) < 0;
}

/** The week left, in percent of a Pro week, for each hour until the reset, times the free share of the 5-hour window. */
export function expiringScore(candidate: Metered, need: Pick<Need, "now" | "model">): number {
  const { week, weekUsed, fiveHourUsed } = usedOf(candidate, need);
  const hoursLeft = Math.max(1, ((week?.resetsAt ?? need.now + WEEK) - need.now) / HOUR);
  const weekLeft = planOf(candidate.account).week * Math.max(0, 100 - weekUsed);
  return (weekLeft / hoursLeft) * Math.max(0, 1 - fiveHourUsed / 100);
}

function tier(candidate: Metered, need: Need): number {
  if (candidate.account.kind === "apiKey") return 4;
  if (isBilled(candidate, need)) return 3;
  if (excludedModel(candidate, need.otherModels?.join())) return 2;
  return headroom(candidate, need) === undefined ? 1 : 0;
}

function isBilled(candidate: Metered, need: Need): boolean {
  const isOutsidePlan =
    isCapped(candidate.usage, { ...need, allowExtraUsage: false }) ||
    excludedModel(candidate, need.model) !== undefined;
  return isOutsidePlan || candidate.account.kind === "apiKey";
}

// Lower is better, part by part.
function score(candidate: Metered, strategy: Strategy, need: Need): number[] {
  const { account } = candidate;
  const byRoom = [...roomKey(candidate, need), -planOf(account).week, account.number];
  if (strategy === "expiring") return [-expiringScore(candidate, need), ...byRoom];
  if (strategy === "consume-first") return [usedOf(candidate, need).week?.resetsAt ?? need.now + WEEK, ...byRoom];
  return byRoom;
}

function roomKey(candidate: Metered, need: Pick<Need, "now" | "model">): number[] {
  const { untilLimit = 0, week = 0 } = quotaLeft(candidate, need) ?? {};
  return [-untilLimit, -week];
}

function compareKeys(one: number[], other: number[]): number {
  return one.map((part, index) => part - (other[index] ?? 0)).find(Boolean) ?? 0;
}

function explain(candidate: Metered, strategy: Strategy, need: Need): string {
  const room = headroom(candidate, need);
  if (isBilled(candidate, need)) return "no account has room in its plan, and paid usage is allowed";
  if (room === undefined) return "no figures yet, and not known to be at a limit";
  const { week, weekUsed } = usedOf(candidate, need);
  if (strategy === "best" || week?.resetsAt === undefined) {
    return `most room (${formatPercent(room)} of ${planName(candidate.account) || "its plan"} left)`;
  }
  const resets = formatDuration(week.resetsAt - need.now);
  if (strategy === "consume-first") return `its week resets first, in ${resets}`;
  return `${formatPercent(100 - weekUsed)} of its week expires in ${resets}`;
}

type Used = { week?: Window; weekUsed: number; fiveHourUsed: number };

function usedOf(candidate: Metered, need: Pick<Need, "now" | "model">): Used {
  const windows = relevantWindows(candidate, need);
  const used = (kind: Window["kind"]): number =>
    Math.max(0, ...windows.filter((window) => window.kind === kind).map((window) => window.percent));
  const week = windows.find((window) => window.kind === "weekly");
  return { week, weekUsed: used("weekly"), fiveHourUsed: used("five_hour") };
}

function relevantWindows({ usage }: Metered, need: Pick<Need, "now" | "model">): Window[] {
  return windowsFor(usage, need.model, need.now);
}
