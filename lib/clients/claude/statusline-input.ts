// What Claude Code 2.1.358 sends to a statusline command, and how much of the answer it shows.

import * as v from "valibot";
import { lenient, maybeText, parseJson } from "../../core/json.ts";
import { isPossiblePercent } from "../../core/text.ts";
import { HOUR, MINUTE, SECOND } from "../../core/time.ts";
import type { Limit } from "./limits.ts";

export type StatuslineInput = {
  sessionId?: string;
  /** Changes with each prompt. */
  promptId?: string;
  cwd?: string;
  transcriptPath?: string;
  modelId?: string;
  modelName?: string;
  effort?: string;
  tokens?: number;
  windowSize?: number;
  /** From the last response that the client's process got. They outlast /clear and a change of login. */
  limits: Limit[];
  /** Changes with each reply in the conversation itself, and not with a subagent's or a title's. */
  replyMark?: string;
  /** The time that the session's successful requests have taken, added up. */
  requestMs: number;
  /** When the conversation last used the prompt cache, to the second. */
  cachedAt?: number;
  cacheEndsAt?: number;
};

export const MAX_INPUT_BYTES = 1024 * 1024;
export const ROWS_SHOWN = 7;
/** The client keeps this many of the terminal's columns for itself. */
export const MARGIN_COLUMNS = 4;

const CACHE_LIFETIMES = new Map([
  ["5m", 5 * MINUTE],
  ["1h", HOUR],
]);

const amount = lenient(v.pipe(v.number(), v.minValue(0), v.maxValue(1e12)));
const Meter = lenient(v.object({ used_percentage: amount, resets_at: amount }));
const Usage = v.object({
  input_tokens: amount,
  output_tokens: amount,
  cache_creation_input_tokens: amount,
  cache_read_input_tokens: amount,
});

const Payload = v.object({
  session_id: maybeText,
  prompt_id: maybeText,
  cwd: maybeText,
  transcript_path: maybeText,
  workspace: lenient(v.object({ current_dir: maybeText })),
  model: lenient(v.object({ id: maybeText, display_name: maybeText })),
  effort: lenient(v.object({ level: maybeText })),
  cost: lenient(v.object({ total_api_duration_ms: amount })),
  context_window: lenient(v.object({ context_window_size: amount, current_usage: lenient(Usage) })),
  prompt_cache: lenient(v.object({ ttl: maybeText, expires_at: amount, requests: amount })),
  rate_limits: lenient(v.object({ five_hour: Meter, seven_day: Meter })),
});

/** Fields that cannot be read are left out, so even text that is not JSON gives a result. */
export function parseStatuslineInput(json: string): StatuslineInput {
  const payload = parseJson(Payload, json) ?? {};
  const { context_window: context, prompt_cache: cache, rate_limits: limits } = payload;
  const used = context?.current_usage;
  const tokens =
    used && (used.input_tokens ?? 0) + (used.cache_creation_input_tokens ?? 0) + (used.cache_read_input_tokens ?? 0);
  const lifetime = CACHE_LIFETIMES.get(cache?.ttl ?? "");
  return {
    sessionId: payload.session_id,
    promptId: payload.prompt_id,
    cwd: payload.workspace?.current_dir ?? payload.cwd,
    transcriptPath: payload.transcript_path,
    modelId: payload.model?.id,
    modelName: payload.model?.display_name ?? payload.model?.id,
    effort: payload.effort?.level,
    tokens,
    windowSize: context?.context_window_size,
    limits: [...limitOf("five_hour", limits?.five_hour), ...limitOf("weekly", limits?.seven_day)],
    replyMark: tokens ? `${tokens}:${used?.output_tokens}:${cache?.requests}` : undefined,
    requestMs: payload.cost?.total_api_duration_ms ?? 0,
    cachedAt: lifetime && cache?.expires_at ? cache.expires_at * SECOND - lifetime : undefined,
    cacheEndsAt: cache?.expires_at ? cache.expires_at * SECOND : undefined,
  };
}

function limitOf(kind: Limit["kind"], figures: v.InferOutput<typeof Meter>): Limit[] {
  if (figures?.used_percentage === undefined || !isPossiblePercent(figures.used_percentage)) return [];
  return [{ kind, percent: figures.used_percentage, resetsAt: (figures.resets_at ?? 0) * SECOND || undefined }];
}
