// The Claude plans: how large each one is and what it includes. Anthropic publishes only ratios and changes them often,
// so these sizes, from November 2026, are estimates for comparing accounts. An account's own meters outrank them.
import { capitalised, oneLine } from "../../core/text.ts";
import type { Account } from "./account.ts";

/** Sizes are in Pro weeks: 1 is all that a Pro account can use in a week. */
export type Plan = {
  /** How settings and reports name the plan. */
  key: string;
  name: string;
  week: number;
  /** The size of the 5-hour window, on an account that has one. */
  fiveHour: number;
  /** Whether an account has a 5-hour limit only if the server reports one. */
  isFiveHourOptional?: boolean;
  /** A plan without Fable bills it to usage credits. */
  includesFable: boolean;
  /** The list price. Team and enterprise seats have no one price. */
  monthlyUsd?: number;
};

// Only the 5-hour sizes of the team seats are known, so their weeks are taken to be in Pro's proportion.
export const PLANS = {
  pro: { key: "pro", name: "Pro", week: 1, fiveHour: 0.1, includesFable: false, monthlyUsd: 20 },
  max: { key: "max_5x", name: "Max", week: 5, fiveHour: 0.5, includesFable: true, monthlyUsd: 100 },
  ultra: {
    key: "max_20x",
    name: "Ultra",
    week: 10,
    fiveHour: 2,
    isFiveHourOptional: true,
    includesFable: true,
    monthlyUsd: 200,
  },
  teamStandard: { key: "team", name: "Team", week: 1.25, fiveHour: 0.125, includesFable: false },
  teamPremium: { key: "team", name: "Team Premium", week: 6.25, fiveHour: 0.625, includesFable: true },
} satisfies Record<string, Plan>;

/** The share of its week that a plan may spend on a model with a limit of its own, such as Fable. */
export const MODEL_SHARE = 0.5;

/** A plan that the login does not identify is taken to be the size of Max, and to include every model. */
export function planOf({ login: { subscription, tier } }: Pick<Account, "login">): Plan {
  const maxTier = /max_\d+x/.exec(tier ?? "")?.[0];
  if (subscription === "pro") return PLANS.pro;
  // A premium seat reports a Max tier.
  if (subscription === "team" && tier) return maxTier ? PLANS.teamPremium : PLANS.teamStandard;
  if (subscription === "ultra") return PLANS.ultra;
  // Ultra was called Max 20x, and its logins still report that tier.
  const byTier = (subscription ?? "max") === "max" && [PLANS.max, PLANS.ultra].find(({ key }) => key === maxTier);
  if (byTier) return byTier;
  const name = capitalised(oneLine(subscription ?? ""));
  return { ...PLANS.max, key: subscription ?? "unknown", name, monthlyUsd: undefined };
}

/** "Ultra", "Team", "API key". */
export function planName(account: Account): string {
  if (account.kind === "login")
    return account.client === "codex" ? oneLine(account.login.subscription ?? "") : planOf(account).name;
  return account.kind === "apiKey" ? "API key" : "setup token";
}
