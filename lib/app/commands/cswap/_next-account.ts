// Where `cswap switch` goes when no account is named.
import { type Account, accountName } from "../../../accounts/logins/account.ts";
import {
  chooseAccount,
  hasMoreRoom,
  headroom,
  type Need,
  type Obstacle,
  obstacleOf,
  type Strategy,
} from "../../../accounts/routing/choose.ts";
import type { Metered } from "../../../accounts/usage/record.ts";
import { NO_USAGE } from "../../../accounts/usage/usage.ts";
import { formatUpcoming } from "../../../core/time.ts";

export const SWITCH_STRATEGIES = ["rotation", "next-available", "best", "consume-first", "expiring"] as const;

export type SwitchStrategy = (typeof SWITCH_STRATEGIES)[number];

/** `reason` is one of claude-swap's, which scripts test for. */
type Stay = { reason: string; message: string };

export type Next = ({ target: Account; why: string } | { target?: undefined; stay: Stay }) & { skipped: Obstacle[] };

export function nextAccount(all: Metered[], liveId: string | undefined, strategy: SwitchStrategy, need: Need): Next {
  const position = all.findIndex(({ account }) => account.id === liveId);
  const live = all[position];
  const others = [...all.slice(position + 1), ...all.slice(0, Math.max(0, position))];
  if (others.length === 0) return stay("only-one-account", "There is no other account. To add one: cswap add --login");
  if (strategy !== "rotation" && strategy !== "next-available") return ranked(live, others, strategy, need);
  const skipped: Obstacle[] = [];
  for (const candidate of others) {
    const obstacle = obstacleOf(strategy === "rotation" ? unmetered(candidate) : candidate, need);
    if (!obstacle) return { target: candidate.account, why: strategy, skipped };
    skipped.push(obstacle);
  }
  return nowhere(others, need);
}

function ranked(live: Metered | undefined, others: Metered[], strategy: Strategy, need: Need): Next {
  const usable = live && !obstacleOf(live, need) ? live : undefined;
  const choice = chooseAccount(usable ? [usable, ...others] : others, strategy, need);
  if (!choice.account) return nowhere(others, need);
  const go = { target: choice.account, why: choice.reason, skipped: [] };
  if (!usable) return go;
  const room = headroom(usable, need);
  const winner = others.find(({ account }) => account === choice.account);
  const isWinner = !winner || (strategy === "best" && !hasMoreRoom(winner, usable, need));
  const isUnknown = (one: Metered): boolean => !obstacleOf(one, need) && headroom(one, need) === undefined;
  if (room === undefined || (isWinner && others.some(isUnknown))) {
    return stay("usage-unavailable", "Some usage is unknown, and no account is known to be better than the live one.");
  }
  return isWinner ? stay("already-best", `${accountName(usable.account)} is already the best: ${choice.reason}.`) : go;
}

function nowhere(others: Metered[], need: Need): Next {
  const skipped = others.flatMap((candidate) => obstacleOf(candidate, need) ?? []);
  if (others.every((candidate) => obstacleOf(unmetered(candidate), need))) {
    return { ...stay("no-valid-target", "No other account can be used."), skipped };
  }
  const choice = chooseAccount(others, "best", need);
  const first = choice.account ? undefined : choice.freesFirst;
  const nextFree = first
    ? ` ${accountName(first.account)} frees up first, at ${formatUpcoming(first.freesAt, need.now)}.`
    : "";
  return { ...stay("candidates-exhausted", `No other account has room.${nextFree}`), skipped };
}

function unmetered({ account }: Metered): Metered {
  return { account, usage: NO_USAGE };
}

function stay(reason: string, message: string): Next {
  return { stay: { reason, message }, skipped: [] };
}
