// What one check of auto-swap leaves for the next.
import { needsRelogin } from "../../../accounts/logins/account.ts";
import type { Metered } from "../../../accounts/usage/record.ts";
import { isUsersChoice, type Situation, usedPercent } from "./decide.ts";
import type { Policy } from "./policy.ts";

export type Memory = Pick<Situation, "isInsistedOn" | "deadChecks"> & {
  /** When the live account became so. */
  arrivedAt?: number;
  /** Account ids. */
  overThreshold: string[];
  dead: string[];
};

export const NO_MEMORY: Memory = { isInsistedOn: false, deadChecks: 0, overThreshold: [], dead: [] };

export type Sight = Pick<Situation, "now" | "accounts" | "live" | "arrival">;

export function remember(before: Memory, { now, accounts, live, arrival }: Sight, policy: Policy): Memory {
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
