// API list prices, in US dollars for a million tokens.

import type { Context } from "../../core/context.ts";
import { type MeteredCall, promptTokens, type Tokens } from "../../core/metered.ts";
import { readSetting } from "../../core/settings.ts";
import { sumBy } from "../../core/sum.ts";
import type { Total } from "./ledger.ts";
import { OWN_PRICES } from "./settings.ts";

/** A class of tokens that has no figure here is unpriced. */
export type Price = Partial<Tokens> & {
  /** Multiplies every class in fast mode, which Codex also calls the priority tier. Without it the surcharge is unpriced. */
  fast?: number;
  /** Past a prompt of `above` tokens, these multiply the whole call's prompt and its output. */
  longPrompt?: { above: number; input: number; output: number };
  /** Multiplies every class at a cloud provider's regional endpoint. */
  regional?: number;
};

export const PRICES_DATED = "2027-01-02";

const US_ONLY = 1.1;
const REGIONAL = 1.1;
const WEB_SEARCH_USD = 0.01;
const TOKEN_CLASSES = ["input", "output", "cacheWrite5m", "cacheWrite1h", "cacheRead"] as const;

function claude(input: number, output: number, cacheRead: number, fast?: number): Price {
  return { input, output, cacheRead, cacheWrite5m: 1.25 * input, cacheWrite1h: 2 * input, fast };
}

const LONG_GPT = { longPrompt: { above: 272_000, input: 2, output: 1.5 } };
const LONG_SONNET = { longPrompt: { above: 200_000, input: 2, output: 1.5 } };

function gpt(input: number, output: number, cacheRead: number, fast?: number): Price {
  return { input, output, cacheRead, fast };
}

function recentGpt(input: number, output: number, cacheRead: number, fast?: number): Price {
  return { ...gpt(input, output, cacheRead, fast), cacheWrite5m: 1.25 * input, ...LONG_GPT };
}

// The sources are listed in docs/spend.md.
const LIST_PRICES: Record<string, Price> = {
  "claude-fable-5-2": claude(8, 40, 0.2, 2),
  "claude-fable-5-1": claude(10, 50, 0.25, 1),
  "claude-fable-5": claude(10, 50, 1, 1),
  "claude-mythos-5-2": { input: 8, output: 40 },
  "claude-mythos-5-1": claude(10, 50, 0.25),
  "claude-mythos-5": claude(10, 50, 1),
  "claude-opus-5-6": claude(4, 20, 0.2, 2),
  "claude-opus-5-5": claude(4, 20, 0.2, 2),
  "claude-opus-5": claude(5, 25, 0.5, 2),
  "claude-opus-4-8": claude(5, 25, 0.5, 2),
  "claude-opus-4-7": claude(5, 25, 0.5),
  "claude-opus-4-6": claude(5, 25, 0.5),
  "claude-opus-4-5": claude(5, 25, 0.5),
  "claude-opus-4-1": claude(15, 75, 1.5),
  "claude-opus-4": claude(15, 75, 1.5),
  "claude-sonnet-5-6": claude(2, 10, 0.1, 1),
  "claude-sonnet-5-5": claude(2, 10, 0.1, 1),
  "claude-sonnet-5": claude(2, 10, 0.2, 1),
  "claude-sonnet-4-6": claude(3, 15, 0.3),
  "claude-sonnet-4-5": { ...claude(3, 15, 0.3), ...LONG_SONNET },
  "claude-sonnet-4": { ...claude(3, 15, 0.3), ...LONG_SONNET },
  "claude-haiku-5-5": { ...claude(0.1, 0.5, 0.01, 1), longPrompt: { above: 100_000, input: 5, output: 5 } },
  "claude-haiku-4-5": claude(1, 5, 0.1, 1),
  "claude-3-7-sonnet": claude(3, 15, 0.3),
  "claude-3-5-sonnet": claude(3, 15, 0.3),
  "claude-3-5-haiku": claude(0.8, 4, 0.08),
  "claude-3-opus": claude(15, 75, 1.5),
  "claude-3-haiku": { ...claude(0.25, 1.25, 0.03), cacheWrite5m: 0.3 },
  "gpt-6.3-astra": recentGpt(8, 40, 0.4),
  "gpt-6.2-astra": recentGpt(8, 40, 0.4, 2),
  "gpt-6-astra": recentGpt(10, 50, 1, 2),
  "gpt-6.2-sol": recentGpt(2, 10, 0.1, 2),
  "gpt-6.1-sol": recentGpt(2, 10, 0.1, 2),
  "gpt-6-sol": recentGpt(2, 10, 0.2, 2),
  "gpt-6.1-terra": recentGpt(1, 5, 0.05, 2),
  "gpt-6-luna": recentGpt(0.1, 0.5, 0.01, 2),
  "gpt-5.6-sol": recentGpt(4, 20, 0.4, 2),
  "gpt-5.6-terra": recentGpt(2, 12, 0.2, 2),
  "gpt-5.6-luna": recentGpt(0.2, 1.2, 0.02, 2),
  "gpt-5.5": { ...gpt(5, 30, 0.5, 2.5), ...LONG_GPT },
  "gpt-5.4": { ...gpt(2.5, 15, 0.25, 2), ...LONG_GPT },
  "gpt-5.4-mini": gpt(0.75, 4.5, 0.075, 2),
  "gpt-5.3-codex": gpt(1.75, 14, 0.175),
  "gpt-5.2-codex": gpt(1.75, 14, 0.175),
  "gpt-5.2": gpt(1.75, 14, 0.175, 2),
  "gpt-5.1-codex-max": gpt(1.25, 10, 0.125),
  "gpt-5.1-codex-mini": gpt(0.25, 2, 0.025),
  "gpt-5.1-codex": gpt(1.25, 10, 0.125, 2),
  "gpt-5.1": gpt(1.25, 10, 0.125, 2),
  "gpt-5-codex": gpt(1.25, 10, 0.125, 2),
  "gpt-5": gpt(1.25, 10, 0.125, 2),
  "gpt-5-mini": gpt(0.25, 2, 0.025, 1.8),
  "gpt-5-nano": gpt(0.05, 0.4, 0.005),
  "gpt-4.1": gpt(2, 8, 0.5, 1.75),
  o3: gpt(2, 8, 0.5),
};

// Bedrock's regional endpoints cost more than its global one, for models from Claude 4.5 on.
const REGIONAL_ENDPOINT = /(^|\/)(?!global\.)[a-z-]+\.anthropic\.claude-(?!3|[a-z]+-4-(1-)?\d{8})/;

/** The list price with the user's own figures over it, which can be under the exact id or the plain one. */
export function priceOf(model: string, own: Record<string, Price>): Price {
  const id = model.toLowerCase();
  const plain = plainId(id);
  const regional = REGIONAL_ENDPOINT.test(id) && !own[id] ? REGIONAL : undefined;
  return { ...LIST_PRICES[plain], regional, ...own[undated(id)], ...own[plain], ...own[id] };
}

function undated(id: string): string {
  return id.replace(/(-\d{8}|-\d{4}-\d\d-\d\d)?(\[1m\])?$/, "");
}

/** The vendor's own name for a model that Bedrock, Vertex or a router such as OpenRouter spells differently. */
function plainId(id: string): string {
  const name = undated(id.replace(/^.*(\/|\b(anthropic|openai)\.)/, "").replace(/(-v\d(:\d+)?)?(@\w+)?(\[1m\])?$/, ""));
  if (!name.startsWith("claude-")) return name;
  return name
    .replaceAll(".", "-")
    .replace(/-(0|latest)$/, "")
    .replace(/^claude-([4-9](?:-\d)?)-([a-z]+)$/, "claude-$2-$1");
}

/** A price for weighing the calls of a model that has none. */
const TYPICAL = claude(4, 20, 0.2);

/**
 * What calls take from a subscription's limits, in dollars of input. As others have measured Claude's meters, models
 * weigh as their prices do, a cache write as input, and a cache read as a hundredth of that.
 */
export function quotaWeight(tokens: Tokens, price: Price, client: Total["client"] = "claude"): number {
  const { input = 0, output = 0, cacheRead = 0 } = price.input && price.output ? price : TYPICAL;
  const read = tokens.cacheRead * (client === "claude" ? input / 100 : cacheRead);
  return ((tokens.input + tokens.cacheWrite5m + tokens.cacheWrite1h) * input + read + tokens.output * output) / 1e6;
}

/** What the priced part costs, and whether there is another. */
export function costOf(
  total: Pick<Total, keyof Tokens | "searches" | "fast" | "usOnly" | "promptOver">,
  price: Price,
): { costUsd: number; isPartial: boolean } {
  const long = price.longPrompt && total.promptOver >= price.longPrompt.above ? price.longPrompt : undefined;
  let [microUsd, isPartial] = [0, !!total.fast && price.fast === undefined];
  for (const name of TOKEN_CLASSES) {
    const rate = price[name];
    if (rate === undefined) isPartial ||= total[name] > 0;
    else microUsd += total[name] * rate * ((name === "output" ? long?.output : long?.input) ?? 1);
  }
  const factor = (total.fast ? (price.fast ?? 1) : 1) * (total.usOnly ? US_ONLY : (price.regional ?? 1));
  return { costUsd: (microUsd * factor) / 1e6 + total.searches * WEB_SEARCH_USD, isPartial };
}

/** The cost of a subagent or a night job whose client reports none. Nothing if some of it has no price. */
export function costOfCalls(ctx: Context, calls: MeteredCall[]): number | undefined {
  const own = readSetting(ctx, OWN_PRICES);
  const costs = calls.map((call) => {
    const total = { ...call, fast: +call.fast, usOnly: +call.usOnly, promptOver: promptTokens(call) - 1 };
    return costOf(total, priceOf(call.model, own));
  });
  return costs.some(({ isPartial }) => isPartial) ? undefined : sumBy(costs, "costUsd");
}
