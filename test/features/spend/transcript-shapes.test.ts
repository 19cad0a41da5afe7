import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { TRANSCRIPT } from "../../../lib/clients/claude/transcript-usage.ts";
import { markedLines } from "../../../lib/core/lines.ts";
import { replyRow } from "../../support/transcripts.ts";

const LOOKALIKE = {
  id: "msg_other",
  requestId: "req_other",
  content: [],
  stop_reason: null,
  usage: { output_tokens: 999 },
};

function write(value, salt, space) {
  const inner = (part) => write(part, salt, space);
  if (Array.isArray(value)) return `[${value.map(inner).join(`,${space}`)}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const keys = Object.keys(value);
  if (salt > 0) keys.sort((one, other) => Bun.hash.xxHash32(one, salt) - Bun.hash.xxHash32(other, salt));
  return `{${keys.map((key) => `"${key}":${space}${inner(value[key])}`).join(`,${space}`)}}`;
}

function toRow({ id, output, hasLookalike, hasRequestId }) {
  const usage = { iterations: [{ type: "message", output_tokens: 5 }] };
  const row = JSON.parse(replyRow({ id: `${id}`, output, usage, at: 1e12, model: `model-${id}` }));
  if (hasLookalike) row.message.content = [{ type: "tool_use", input: LOOKALIKE }];
  if (!hasRequestId) delete row.requestId;
  return { ...row, message: { ...row.message, more: [] } };
}

test("no order of keys, spacing or lookalike in a tool's input changes what is counted", async () => {
  const block = fc.record({ id: fc.nat(2), output: fc.integer({ min: 1, max: 200 }), hasLookalike: fc.boolean() });
  const blocks = fc.array(block, { maxLength: 6 });
  const salts = fc.oneof(fc.constant(0), fc.nat());
  const property = fc.property(
    blocks,
    salts,
    fc.constantFrom("", " "),
    fc.boolean(),
    (all, salt, space, hasRequestId) => {
      const text = all.map((one) => `${write(toRow({ ...one, hasRequestId }), salt, space)}\n`).join("");
      const calls = [];
      TRANSCRIPT.readLines(markedLines(Buffer.from(text), TRANSCRIPT.markers), {}, calls);
      const largest = (parts) => Math.max(...parts.map((part) => part.output));
      const counted = [...Map.groupBy(calls, (call) => call.key).values()].map((same) => [
        same[0].model,
        largest(same),
      ]);
      const expected = [...Map.groupBy(all, (one) => one.id)].map(([id, same]) => [`model-${id}`, largest(same)]);
      expect(counted.sort()).toEqual(expected.sort());
    },
  );
  await fc.assert(property, { numRuns: 2000 });
});
