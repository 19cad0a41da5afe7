// A session's usage figures, as the function hook in readings.js passes them on from Claude Code 2.1.358.
import * as v from "valibot";
import { lenient } from "../../core/json.ts";
import type { Limit } from "./limits.ts";

export type Reading = {
  limits: Limit[];
  /** The request that brought the figures was sent between these two times. */
  sentAfter: number;
  readAt: number;
  model?: string;
};

const KINDS = new Map<string, Limit["kind"]>([
  ["five_hour", "five_hour"],
  ["seven_day", "weekly"],
]);

const Payload = v.object({
  rateLimits: v.array(v.object({ kind: v.string(), percentUsed: v.number(), resetsAt: lenient(v.string()) })),
  sentAfter: v.number(),
  readAt: v.number(),
  model: lenient(v.string()),
});

export function parseReading(payload: unknown): Reading | undefined {
  const parsed = v.safeParse(Payload, payload);
  if (!parsed.success) return undefined;
  const { rateLimits, ...rest } = parsed.output;
  const limits = rateLimits.flatMap(({ kind: name, percentUsed: percent, resetsAt = "" }): Limit[] => {
    const kind = KINDS.get(name);
    return kind ? [{ kind, percent, resetsAt: Date.parse(resetsAt) || undefined }] : [];
  });
  return { limits, ...rest };
}
