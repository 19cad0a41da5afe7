// The model calls in Codex 0.177.4's rollouts. It logs each as a record with an id. Earlier versions logged only the
// thread's running total, which a failed turn repeats and a fork replays under new timestamps.
import { readFileSync } from "node:fs";
import * as v from "valibot";
import { lenient, maybeText, parseJson } from "../../core/json.ts";
import { markedLines } from "../../core/lines.ts";
import { callKey, type MeteredCall, UNKNOWN_MODEL, type UsageLogFormat } from "../../core/metered.ts";

const count = v.fallback(v.pipe(v.number(), v.safeInteger(), v.minValue(0)), 0);

const UsageSchema = v.object({
  /** Includes the cached tokens, as the output includes the reasoning. */
  input_tokens: count,
  cached_input_tokens: count,
  cache_write_input_tokens: count,
  output_tokens: count,
});

const Spawned = v.object({ subagent: v.object({ thread_spawn: v.object({ parent_thread_id: v.string() }) }) });

const Line = v.object({
  timestamp: maybeText,
  type: v.string(),
  payload: v.object({
    type: maybeText,
    id: maybeText,
    session_id: maybeText,
    forked_from_id: maybeText,
    source: lenient(Spawned),
    cwd: maybeText,
    model: maybeText,
    service_tier: maybeText,
    thread_settings: lenient(v.object({ service_tier: maybeText })),
    response_id: maybeText,
    usage: lenient(UsageSchema),
    info: lenient(v.object({ total_token_usage: UsageSchema, last_token_usage: lenient(UsageSchema) })),
  }),
});

type Usage = v.InferOutput<typeof UsageSchema>;
type LoggedThread = { id: string; session: string; project: string; startedAt: number; parent?: string };
type Memory = { thread?: LoggedThread; model?: string; total?: Usage; hasRecords?: boolean; tier?: string };

const NOTHING: Usage = { input_tokens: 0, cached_input_tokens: 0, cache_write_input_tokens: 0, output_tokens: 0 };

// OpenAI's own form. A relay may give every response the same id.
const UNIQUE_ID = /^resp_[\da-f]{32,}$/;

/** The folders of a home that hold rollouts. */
export const ROLLOUT_FOLDERS = ["sessions", "archived_sessions"];

export const ROLLOUT: UsageLogFormat<Memory> = {
  markers: ["session_meta", "turn_context", "token_usage_record", "token_count", "thread_settings_applied"].map(
    (word) => Buffer.from(`"${word}"`),
  ),
  readLines(lines, memory, calls) {
    for (const line of lines) readLine(line, memory, calls);
  },
};

export function readRolloutCalls(path: string): MeteredCall[] {
  const calls: MeteredCall[] = [];
  ROLLOUT.readLines(markedLines(readFileSync(path), ROLLOUT.markers), {}, calls);
  return calls;
}

/** Codex may compress a rollout that has been idle for a week. Names sort by the time the thread started. */
export function isRollout(name: string): boolean {
  return /^rollout-.*\.jsonl(\.zst)?$/.test(name);
}

function readLine(line: Buffer, memory: Memory, calls: MeteredCall[]): void {
  const parsed = parseJson(Line, line.toString().trimStart());
  if (!parsed) return;
  const { type, payload } = parsed;
  const at = Date.parse(parsed.timestamp ?? "") || (memory.thread?.startedAt ?? 0);
  if (type === "session_meta") {
    const { id = "", session_id: session = id, cwd: project = "" } = payload;
    const parent = payload.forked_from_id ?? payload.source?.subagent.thread_spawn.parent_thread_id;
    // A fork replays its parent's first line too.
    memory.thread ??= { id, session, project, startedAt: at, parent };
  } else if (type === "turn_context") {
    memory.model = payload.model ?? memory.model;
    memory.tier = payload.service_tier ?? memory.tier;
  } else if (payload.type === "thread_settings_applied" && payload.thread_settings) {
    memory.tier = payload.thread_settings.service_tier;
  } else if (type === "token_usage_record" && payload.usage && payload.response_id) {
    memory.hasRecords = true;
    memory.model = payload.model ?? memory.model;
    const call = toCall(`codex:${payload.response_id}`, at, payload.usage, memory);
    calls.push(UNIQUE_ID.test(payload.response_id) ? call : { ...call, startedAt: at });
  } else if (payload.type === "token_count" && payload.info) {
    const { total_token_usage: total, last_token_usage: last } = payload.info;
    if (!Bun.deepEquals(total, memory.total)) calls.push(callOfTotal(total, last, at, memory));
    memory.total = total;
  }
}

// Where records already count the call, it is still noted, with no tokens, so that a replay of it is recognised.
function callOfTotal(total: Usage, last: Usage | undefined, at: number, memory: Memory): MeteredCall {
  const { thread } = memory;
  const identity = (id = ""): string => `codex:${id}:${Object.values(total).join()}`;
  const before = memory.total ?? (thread?.parent ? undefined : NOTHING);
  const added = (before && growth(before, total)) ?? last ?? total;
  const call = toCall(identity(thread?.id), at, memory.hasRecords ? NOTHING : added, memory);
  if (thread?.parent) call.original = { key: callKey(identity(thread.parent)), before: thread.startedAt };
  return call;
}

/** Nothing when the total has started again from a lower figure. */
function growth(before: Usage, after: Usage): Usage | undefined {
  const entries = Object.entries(after).map(([name, value]) => [name, value - before[name as keyof Usage]] as const);
  return entries.every(([, value]) => value >= 0) ? (Object.fromEntries(entries) as Usage) : undefined;
}

function toCall(identity: string, at: number, usage: Usage, memory: Memory): MeteredCall {
  return {
    key: callKey(identity),
    at,
    startedAt: 0,
    model: memory.model ?? UNKNOWN_MODEL,
    session: memory.thread?.session ?? "",
    project: memory.thread?.project ?? "",
    organization: "",
    input: Math.max(0, usage.input_tokens - usage.cached_input_tokens - usage.cache_write_input_tokens),
    output: usage.output_tokens,
    cacheWrite5m: usage.cache_write_input_tokens,
    cacheWrite1h: 0,
    cacheRead: usage.cached_input_tokens,
    searches: 0,
    fast: memory.tier === "priority" || memory.tier === "fast",
    usOnly: false,
  };
}
