import type { TokenCounts } from "./reply.ts";

export type PlanFacts = {
  subscriptionType: "pro" | "max" | "team" | "enterprise";
  rateLimitTier: string;
  /** The size of each limit, in Pro's 5-hour windows. A plan may have no 5-hour limit. */
  size: { fiveHour?: number; week: number };
  includesFable: boolean;
};

// Anthropic publishes ratios only. The weeks of team and enterprise seats are guesses, at ten windows like Pro's.
export const PLANS = {
  pro: plan("pro", "default_claude_ai", { fiveHour: 1, week: 10 }, false),
  max: plan("max", "default_claude_max_5x", { fiveHour: 5, week: 50 }, true),
  ultra: plan("max", "default_claude_max_20x", { week: 100 }, true),
  unverifiedUltra: plan("max", "default_claude_max_20x", { fiveHour: 20, week: 100 }, true),
  team: plan("team", "default_claude_ai", { fiveHour: 1.25, week: 12.5 }, false),
  teamPremium: plan("team", "default_claude_max_5x", { fiveHour: 6.25, week: 62.5 }, true),
  enterprise: plan("enterprise", "default_claude_ai", { fiveHour: 6.25, week: 62.5 }, true),
};

export type Plan = keyof typeof PLANS;

// By users' measurements, 200,000 uncached tokens of Opus are about 11% of a Pro window.
const TOKENS_PER_POINT = 18_000;

/** What a reply uses, in percent of a Pro's 5-hour window. Every model weighs as Opus does. */
export function costOf({ input, output, cacheRead, cacheWrite }: TokenCounts): number {
  return (input + cacheWrite + 5 * output + cacheRead / 100) / TOKENS_PER_POINT;
}

function plan(
  subscriptionType: PlanFacts["subscriptionType"],
  rateLimitTier: string,
  size: PlanFacts["size"],
  includesFable: boolean,
): PlanFacts {
  return { subscriptionType, rateLimitTier, size, includesFable };
}
