// API list prices, in US dollars for a million tokens.
import type { Tokens } from "../../core/metered.ts";
import type { Total } from "./ledger.ts";

/** A class of tokens that has no figure here is unpriced. */
export type Price = Partial<Tokens> & {
  /** Multiplies every class in fast mode. */
  fast?: number;
  /** Past a prompt of `above` tokens, these multiply the whole call's prompt and its output. */
  longPrompt?: { above: number; input: number; output: number };
};

export const PRICES_DATED = "2027-01-02";

const US_ONLY = 1.1;
const WEB_SEARCH_USD = 0.01;
const TOKEN_CLASSES = ["input", "output", "cacheWrite5m", "cacheWrite1h", "cacheRead"] as const;

function claude(input: number, output: number, cacheRead: number, fast?: number): Price {
  return { input, output, cacheRead, cacheWrite5m: 1.25 * input, cacheWrite1h: 2 * input, fast };
}

function gpt6(input: number, output: number, cacheRead: number): Price {
  return {
    input,
    output,
    cacheRead,
    cacheWrite5m: 1.25 * input,
    longPrompt: { above: 272_000, input: 2, output: 1.5 },
  };
}

const LIST_PRICES: Record<string, Price> = {
  "claude-fable-5-2": claude(8, 40, 0.2, 2),
  "claude-fable-5-1": claude(10, 50, 0.25),
  "claude-fable-5": claude(10, 50, 1),
  "claude-mythos-5-2": { input: 8, output: 40 },
  "claude-mythos-5-1": { input: 10, output: 50 },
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
  "claude-sonnet-5-6": claude(2, 10, 0.1),
  "claude-sonnet-5-5": claude(2, 10, 0.1),
  "claude-sonnet-5": claude(2, 10, 0.2),
  "claude-sonnet-4-6": claude(3, 15, 0.3),
  "claude-sonnet-4-5": claude(3, 15, 0.3),
  "claude-sonnet-4": claude(3, 15, 0.3),
  "claude-haiku-5-5": { ...claude(0.1, 0.5, 0.01), longPrompt: { above: 100_000, input: 5, output: 5 } },
  "claude-haiku-4-5": claude(1, 5, 0.1),
  "claude-3-5-haiku": claude(0.8, 4, 0.08),
  "gpt-6.3-astra": gpt6(8, 40, 0.4),
  "gpt-6.2-astra": gpt6(8, 40, 0.4),
  "gpt-6-astra": gpt6(10, 50, 1),
  "gpt-6.2-sol": gpt6(2, 10, 0.1),
  "gpt-6.1-sol": gpt6(2, 10, 0.1),
  "gpt-6-sol": gpt6(2, 10, 0.2),
  "gpt-6.1-terra": gpt6(1, 5, 0.05),
  "gpt-6-luna": gpt6(0.1, 0.5, 0.01),
  "gpt-5.6-sol": { input: 4, output: 20, cacheRead: 0.4 },
  "gpt-5.6-terra": { input: 2, output: 12, cacheRead: 0.2 },
  "gpt-5.6-luna": { input: 0.2, output: 1.2, cacheRead: 0.02 },
  "gpt-5.5": { input: 5, output: 30, cacheRead: 0.5 },
  "gpt-5.4": { input: 2.5, output: 15, cacheRead: 0.25 },
  "gpt-5.3-codex": { input: 1.75, output: 14, cacheRead: 0.175 },
  "gpt-5.2-codex": { input: 1.75, output: 14, cacheRead: 0.175 },
  "gpt-5-codex": { input: 1.25, output: 10, cacheRead: 0.125 },
};

/** The list price with the user's own figures over it. A release date or a "[1m]" on the id makes no difference. */
export function priceOf(model: string, own: Record<string, Price>): Price {
  const id = model.toLowerCase();
  const plain = id.replace(/(-\d{8}|-\d{4}-\d\d-\d\d)?(\[1m\])?$/, "");
  return { ...LIST_PRICES[plain], ...own[plain], ...own[id] };
}

/** What the priced part costs, and whether there is another. */
export function costOf(
  total: Pick<Total, keyof Tokens | "searches" | "fast" | "usOnly" | "promptOver">,
  price: Price,
): { costUsd: number; isPartial: boolean } {
  const long = price.longPrompt && total.promptOver >= price.longPrompt.above ? price.longPrompt : undefined;
  let [microUsd, isPartial] = [0, false];
  for (const name of TOKEN_CLASSES) {
    const rate = price[name];
    if (rate === undefined) isPartial ||= total[name] > 0;
    else microUsd += total[name] * rate * ((name === "output" ? long?.output : long?.input) ?? 1);
  }
  const factor = (total.fast ? (price.fast ?? 1) : 1) * (total.usOnly ? US_ONLY : 1);
  return { costUsd: (microUsd * factor) / 1e6 + total.searches * WEB_SEARCH_USD, isPartial };
}
