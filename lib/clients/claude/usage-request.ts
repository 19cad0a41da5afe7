// Claude Code 2.1.358's `get_usage` control request. The client renews an expired token under its own locks, asks the
// server, and calls no model.

import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { lenient, maybeNumber, maybeText, parseJsonLines } from "../../core/json.ts";
import { MINUTE } from "../../core/time.ts";
import { runClaude } from "./client.ts";
import { type ExtraUsage, isSameLimit, type Limit, NAMED_WINDOWS } from "./limits.ts";
import type { Profile } from "./profile.ts";

export type UsageReport = { limits: Limit[]; extra?: ExtraUsage };

const GIVE_UP_AFTER_MS = 10 * MINUTE;

const FLAGS = ["-p", "--safe-mode", "--no-session-persistence", "--verbose"];
const STREAMS = ["--input-format", "stream-json", "--output-format", "stream-json"];
const REQUEST = `${JSON.stringify({ type: "control_request", request_id: "1", request: { subtype: "get_usage" } })}\n`;

const FixedWindow = lenient(v.object({ utilization: v.number(), resets_at: maybeText }));
const ListedWindow = lenient(
  v.object({
    kind: v.string(),
    percent: v.number(),
    resets_at: maybeText,
    scope: lenient(v.object({ model: v.object({ display_name: v.pipe(v.string(), v.nonEmpty()) }) })),
  }),
);
const FIXED_WINDOWS = ["five_hour", "seven_day", "seven_day_opus", "seven_day_sonnet"] as const;
const Extra = v.object({
  is_enabled: v.boolean(),
  monthly_limit: maybeNumber,
  used_credits: maybeNumber,
  currency: maybeText,
  decimal_places: maybeNumber,
});
const Figures = v.object({
  ...v.entriesFromList(FIXED_WINDOWS, FixedWindow),
  limits: lenient(v.array(ListedWindow)),
  extra_usage: lenient(Extra),
});
const Response = v.object({
  type: v.literal("control_response"),
  response: v.object({ response: v.object({ rate_limits: Figures }) }),
});

/** The account's usage, or nothing when the client could not get it. */
export async function requestUsage(ctx: Context, profile: Profile): Promise<UsageReport | undefined> {
  const { stdout } = await runClaude(ctx, profile, [...FLAGS, ...STREAMS], {
    // A project's own settings could name another login.
    cwd: ctx.paths.data,
    stdin: REQUEST,
    timeoutMs: GIVE_UP_AFTER_MS,
  });
  return parseUsageResponse(stdout);
}

export function parseUsageResponse(output: string): UsageReport | undefined {
  const [response] = parseJsonLines(Response, output);
  const figures = response?.response.response.rate_limits;
  // When the server throttles it, the client answers with its old figures and leaves this list out.
  if (!figures?.limits) return undefined;
  const all = [
    ...figures.limits.flatMap(listedLimit),
    ...FIXED_WINDOWS.flatMap((name) => limitOf(figures[name], NAMED_WINDOWS[name])),
  ];
  const limits = all.filter((limit) => limit === all.find((other) => isSameLimit(limit, other)));
  return { limits, extra: figures.extra_usage && extraUsage(figures.extra_usage) };
}

function listedLimit(window: v.InferOutput<typeof ListedWindow>): Limit[] {
  if (!window) return [];
  const figures = { utilization: window.percent, resets_at: window.resets_at };
  if (window.scope) return limitOf(figures, { kind: "model", model: window.scope.model.display_name });
  if (window.kind === "session") return limitOf(figures, { kind: "five_hour" });
  return window.kind === "weekly_all" ? limitOf(figures, { kind: "weekly" }) : [];
}

function limitOf(window: v.InferOutput<typeof FixedWindow>, named?: Pick<Limit, "kind" | "model">): Limit[] {
  if (!window || !named) return [];
  return [{ ...named, percent: window.utilization, resetsAt: Date.parse(window.resets_at ?? "") || undefined }];
}

function extraUsage(extra: v.InferOutput<typeof Extra>): ExtraUsage {
  const whole = (minor?: number): number | undefined => minor && minor / 10 ** (extra.decimal_places ?? 2);
  const amounts = { used: whole(extra.used_credits), limit: whole(extra.monthly_limit) };
  return { enabled: extra.is_enabled, ...amounts, currency: extra.currency ?? "USD" };
}
