import * as v from "valibot";
import { parseJsonObject } from "../../core/json.ts";
import type { Setting } from "../../core/settings.ts";
import { PROMPT_STEPS } from "./ledger.ts";
import type { Price } from "./prices.ts";

const PRICE_FIELDS = ["input", "output", "cacheRead", "cacheWrite5m", "cacheWrite1h", "fast"];
const amount = v.pipe(v.number(), v.finite(), v.minValue(0));

/** A TOML table with keys in any letter case, or the same typed as JSON. */
function tableOf<T>(entry: v.GenericSchema<unknown, T>): v.GenericSchema<unknown, Record<string, T>> {
  const fromTyped = v.transform((value: unknown) => (typeof value === "string" ? parseJsonObject(value) : value));
  return v.pipe(v.unknown(), fromTyped, v.record(v.pipe(v.string(), v.toLowerCase()), entry));
}

export const OWN_PRICES: Setting<Record<string, Price>> = {
  key: "spend.prices",
  description: "Your own prices by model id, in US dollars for a million tokens",
  default: {},
  range: "a table of models, each with numbers for input, output, cacheRead, cacheWrite5m, cacheWrite1h or fast",
  schema: tableOf(
    v.strictObject({
      ...v.entriesFromList(PRICE_FIELDS, v.exactOptional(amount)),
      longPrompt: v.exactOptional(v.strictObject({ above: v.picklist(PROMPT_STEPS), input: amount, output: amount })),
    }),
  ),
};

export const OWN_PLANS: Setting<Record<string, number>> = {
  key: "spend.plans",
  description: "What you pay a month, in US dollars, by account or by plan",
  default: {},
  range: "a table of accounts or plans, each with a number",
  schema: tableOf(amount),
};
