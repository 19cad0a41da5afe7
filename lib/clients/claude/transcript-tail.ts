// What the end of a Claude Code 2.1.358 transcript says of the conversation's size.
import * as v from "valibot";
import { lenient, parseJson } from "../../core/json.ts";
import { lastLinesWith } from "../../core/lines.ts";

export type ContextSize = { tokens: number; model?: string };

const SEARCHED_BYTES = 8 * 1024 * 1024;

const count = v.fallback(v.number(), 0);
const INPUT = { input_tokens: count, cache_read_input_tokens: count, cache_creation_input_tokens: count };

const Row = v.variant("type", [
  v.object({
    type: v.literal("assistant"),
    isSidechain: lenient(v.boolean()),
    message: v.object({
      model: lenient(v.string()),
      usage: v.object({ ...INPUT, iterations: lenient(v.array(v.object({ type: v.string(), ...INPUT }))) }),
    }),
  }),
  v.object({
    type: v.literal("system"),
    subtype: v.literal("compact_boundary"),
    compactMetadata: lenient(v.object({ postTokens: count })),
  }),
]);

/** The context that the last reply was given, or what a compaction since has left. The file's size does not matter. */
export function readContextTokens(transcript: string): ContextSize | undefined {
  for (const line of lastLinesWith(transcript, ['"usage":{', '"compact_boundary"'], SEARCHED_BYTES)) {
    const row = parseJson(Row, line);
    if (row?.type === "system") return { tokens: row.compactMetadata?.postTokens ?? 0 };
    // The client writes its own error messages as replies from this model.
    if (!row || row.isSidechain || row.message.model === "<synthetic>") continue;
    const { model, usage } = row.message;
    // A reply that consulted an advisor read the context several times, and its totals add those up.
    const input = usage.iterations?.findLast((iteration) => iteration.type === "message") ?? usage;
    return { model, tokens: input.input_tokens + input.cache_read_input_tokens + input.cache_creation_input_tokens };
  }
  return undefined;
}
