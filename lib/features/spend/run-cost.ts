// The cost of a subagent or a night job whose client reports none.
import type { Context } from "../../core/context.ts";
import { type MeteredCall, promptTokens } from "../../core/metered.ts";
import { readSetting } from "../../core/settings.ts";
import { costOf, priceOf } from "./prices.ts";
import { OWN_PRICES } from "./settings.ts";

/** At API prices. Nothing if some of it has no price. */
export function costOfCalls(ctx: Context, calls: MeteredCall[]): number | undefined {
  const own = readSetting(ctx, OWN_PRICES);
  const costs = calls.map((call) =>
    costOf(
      { ...call, fast: +call.fast, usOnly: +call.usOnly, promptOver: promptTokens(call) - 1 },
      priceOf(call.model, own),
    ),
  );
  return costs.some(({ isPartial }) => isPartial) ? undefined : costs.reduce((sum, { costUsd }) => sum + costUsd, 0);
}
