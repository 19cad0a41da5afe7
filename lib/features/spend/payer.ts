// Who paid for a call. The ledger keeps an account's id where that is certain. Otherwise it keeps ":<organization>",
// which a report gives to the organization's account if there is just one, also one that was registered later.
import type { Account } from "../../accounts/logins/account.ts";
import type { Move } from "../../accounts/logins/moves.ts";
import { accountOfProfile, type Roster } from "../../accounts/logins/roster.ts";
import type { ProfileUse } from "../../accounts/usage/session-profile.ts";
import { profileAt } from "../../clients/claude/profile.ts";
import type { MeteredCall } from "../../core/metered.ts";

export type Evidence = {
  roster: Roster;
  /** The default profile's changes of account, newest first. */
  swaps: Move[];
  uses: ProfileUse[];
  /** The home that alone writes to the transcript's folder, or else empty. */
  home: string;
  /** Set for a call that is never marked with an organization: who paid for its session's last reply. */
  lastPayer?: string;
};

/** The payer of a session that was seen to run on a key or a cloud provider, which no plan covers. */
export const OWN_KEY = ":key";

export function payerOf(call: Pick<MeteredCall, "at" | "organization">, evidence: Evidence): string {
  const { at, organization } = call;
  const use = evidence.uses.findLast((entry) => entry.at <= at);
  const profile = use?.profile ?? (evidence.home ? profileAt(evidence.home) : undefined);
  const fallback = organization ? `:${organization}` : (evidence.lastPayer ?? "");
  if (use?.hasOwnKey) return fallback || OWN_KEY;
  if (!organization && !profile) return fallback;
  const isPinned = profile?.isDefault === false;
  const candidates = isPinned ? [accountOfProfile(evidence.roster, profile)?.id] : liveAround(at, evidence.swaps);
  if (organization) return candidates.find((id) => id?.endsWith(fallback)) ?? fallback;
  // A login's replies name their organization. Others ran on a token, which hooks cannot see in their environment.
  const [id] = candidates;
  return id && (isPinned || fallback || id.startsWith("token:")) ? id : fallback;
}

/** When the session's payer may next change, other than by its organization. */
export function nextChange(at: number, { swaps, uses }: Evidence): number {
  const [swap, use] = [swaps[swapsAfter(at, swaps) - 1], uses.find((entry) => entry.at > at)];
  return Math.min(swap?.at ?? Infinity, use?.at ?? Infinity);
}

/** The registered account that a payer of the ledger stands for. */
export function accountOfPayer(payer: string, accounts: Account[]): Account | undefined {
  const matches = accounts.filter(({ id }) => (payer.startsWith(":") ? id.endsWith(payer) : id === payer));
  return matches.length === 1 ? matches[0] : undefined;
}

// The previous account is the second candidate, because it still serves a reply that was under way at the swap.
function liveAround(at: number, swaps: Move[]): (string | undefined)[] {
  const swap = swaps[swapsAfter(at, swaps)];
  return [swap?.to?.id, swap?.from?.id];
}

// This is a binary search, because a first scan looks through a year's swaps for each quarter hour of each session.
function swapsAfter(at: number, swaps: Move[]): number {
  let [low, high] = [0, swaps.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((swaps[middle]?.at ?? 0) > at) low = middle + 1;
    else high = middle;
  }
  return low;
}
