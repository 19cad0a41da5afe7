// Which account gets a headless run.
import { type Account, accountName } from "../../accounts/logins/account.ts";
import {
  type Choice,
  chooseAccount,
  expiringScore,
  headroom,
  type Need,
  rankAccounts,
} from "../../accounts/routing/choose.ts";
import type { Metered } from "../../accounts/usage/record.ts";
import { formatUpcoming } from "../../core/time.ts";

/**
 * The account whose weekly quota is most likely to expire unused. `busy` has an id for each run under way: figures lag
 * behind them, so an account's score is shared among its runs.
 */
export function placeRun(candidates: Metered[], need: Need, busy: string[] = []): Choice {
  const ranked = rankAccounts(candidates, "expiring", need);
  const inPlan = rankAccounts(ranked, "expiring", { ...need, allowExtraUsage: false, allowApiKeys: false });
  const measured = inPlan.filter((candidate) => headroom(candidate, need) !== undefined);
  const rivals = [measured, inPlan, ranked].find((some) => some.length > 0) ?? [];
  const runsOn = (account: Account): number => busy.filter((id) => id === account.id).length;
  const [first] = rivals
    .map((candidate) => {
      const runs = runsOn(candidate.account);
      return { candidate, runs, share: expiringScore(candidate, need) / (1 + runs) };
    })
    .sort((one, other) => other.share - one.share || one.runs - other.runs);
  return chooseAccount(first ? [first.candidate] : candidates, "expiring", need);
}

/** The sentence that says when there will be room again, if that is known. */
export function describeFreeing(
  { freesFirst }: Extract<Choice, { account: undefined }>,
  now: number,
): string | undefined {
  return freesFirst && `${accountName(freesFirst.account)} frees at ${formatUpcoming(freesFirst.freesAt, now)}.`;
}
