// A rollout is Codex 0.177.4's log of one thread. It holds the conversation, the context's size and the rate limits.

import { lstatSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { addFile, addRequest, type Conversation } from "../../core/conversation.ts";
import { filesUnder, listFolder, newestFirst } from "../../core/files.ts";
import { lenient, maybeNumber, maybeText, parseEach, parseJson } from "../../core/json.ts";
import { lastLinesWith, linesWith } from "../../core/lines.ts";
import { DAY, dayOf } from "../../core/time.ts";
import type { CodexHome } from "./homes.ts";
import { type Bucket, PLAN_BUCKET, windowOf } from "./limits.ts";

/** The rollouts written to last, newest first. A resumed thread appends to its old file, so names do not tell. */
export function newestRollouts({ home }: CodexHome, count: number): string[] {
  const folder = join(home, "sessions");
  // Through a link the folder is another account's too, and a line does not say who served it.
  if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return newestFirst(filesUnder(folder, ".jsonl")).slice(0, count);
}

/** The rollout of a thread that has just begun. Its folder is named after the local date. */
export function findRollout({ home }: CodexHome, threadId: string, now: number): string | undefined {
  return [now, now - DAY]
    .map((time) => join(home, "sessions", ...dayOf(time).split("-")))
    .flatMap((folder) => listFolder(folder).map((name) => join(folder, name)))
    .find((path) => path.endsWith(`${threadId}.jsonl`));
}

export type RolloutTail = {
  /** `percent` is 100 less the figure in Codex's footer. */
  fill?: { tokens: number; percent?: number };
  bucket?: Bucket;
  /** Why the last turn failed, where a handoff is the way on. */
  failure?: "limit" | "unreadable-history";
};

const SEARCHED_BYTES = 8 * 1024 * 1024;
/** What Codex sets aside for its own prompt, and leaves out of the footer's sum. */
const BASELINE_TOKENS = 12_000;

const Window = lenient(v.object({ used_percent: v.number(), window_minutes: maybeNumber, resets_at: maybeNumber }));
const Limits = v.object({
  limit_id: maybeText,
  limit_name: maybeText,
  primary: Window,
  secondary: Window,
  credits: lenient(v.object({ has_credits: v.boolean() })),
});
const Line = v.object({
  timestamp: v.string(),
  payload: v.object({
    type: v.string(),
    info: lenient(
      v.object({ last_token_usage: v.object({ total_tokens: v.number() }), model_context_window: maybeNumber }),
    ),
    rate_limits: lenient(Limits),
    error: lenient(v.object({ message: v.string(), codex_error_info: maybeText })),
  }),
});

/** Reads only the end of the file, so its size does not matter. */
export function readRolloutTail(path: string): RolloutTail {
  let ending: RolloutTail | undefined;
  for (const parsed of parseEach(Line, lastLinesWith(path, ['"token_count"', '"task_complete"'], SEARCHED_BYTES))) {
    if (parsed.payload.type === "task_complete") ending ??= { failure: failureOf(parsed.payload.error) };
    if (parsed.payload.type !== "token_count") continue;
    const { info, rate_limits } = parsed.payload;
    return {
      ...ending,
      fill: info && fillOf(info.last_token_usage.total_tokens, info.model_context_window),
      bucket: rate_limits && bucketOf(rate_limits, Date.parse(parsed.timestamp) || 0),
    };
  }
  return ending ?? {};
}

/** The file without a final refusal, which Codex would replay on resuming, and then perhaps drop the new prompt. */
export function withoutLastRefusal(path: string): Buffer {
  const bytes = readFileSync(path);
  if (readRolloutTail(path).failure !== "limit") return bytes;
  return bytes.subarray(0, bytes.lastIndexOf("\n", bytes.lastIndexOf('"type":"task_complete"')) + 1);
}

function fillOf(tokens: number, windowSize = 0): RolloutTail["fill"] {
  const room = windowSize - BASELINE_TOKENS;
  if (room <= 0) return { tokens };
  const left = Math.max(0, room - Math.max(0, tokens - BASELINE_TOKENS));
  return { tokens, percent: 100 - Math.round((100 * left) / room) };
}

function bucketOf(limits: v.InferOutput<typeof Limits>, readAt: number): Bucket | undefined {
  const { limit_id: id = PLAN_BUCKET, limit_name: name, primary, secondary } = limits;
  const windows = [primary, secondary].flatMap((one) =>
    windowOf(one?.used_percent, one?.window_minutes, one?.resets_at),
  );
  return windows.length > 0
    ? { id, name, windows, readAt, ...(limits.credits?.has_credits && { hasCredits: true }) }
    : undefined;
}

function failureOf(error: { message: string; codex_error_info?: string } | undefined): RolloutTail["failure"] {
  if (error?.codex_error_info === "usage_limit_exceeded") return "limit";
  return error?.message.includes("invalid_encrypted_content") ? "unreadable-history" : undefined;
}

export type CodexThread = { id: string; path: string; home: CodexHome };

const THREADS_SEARCHED = 200;

const Opening = v.object({
  type: v.literal("session_meta"),
  payload: v.object({
    id: maybeText,
    cwd: maybeText,
    source: v.unknown(),
    /** A rewind or a fork starts a new rollout, which names the one that holds its past, and how much of that counts. */
    history_base: lenient(v.object({ thread_id: v.string(), end_ordinal_exclusive: v.number() })),
  }),
});
const Completed = v.object({
  ordinal: maybeNumber,
  payload: v.object({
    type: v.literal("item_completed"),
    item: v.object({
      type: v.string(),
      content: lenient(v.array(v.object({ text: maybeText }))),
      changes: lenient(v.record(v.string(), v.unknown())),
    }),
  }),
});

/** Whether a person opened the thread. `codex exec` gives its name as the source, and a subagent gives an object. */
export function isAttended(path: string): boolean {
  const source = openingOf(path)?.source;
  return typeof source === "string" && source !== "exec" && source !== "mcp";
}

function openingOf(path: string): v.InferOutput<typeof Opening>["payload"] | undefined {
  const [first] = linesWith(path, ['"session_meta"']);
  return parseJson(Opening, first)?.payload;
}

/** The thread that a person last worked on in one of the folders, or the latest copy of the one that is wanted. */
export function lastThreadIn(homes: CodexHome[], folders: string[], wanted?: string): CodexThread | undefined {
  const threads = homes.flatMap((home) =>
    newestRollouts(home, THREADS_SEARCHED)
      .values()
      .flatMap((path) => {
        const { id, cwd = "" } = openingOf(path) ?? {};
        return id && id === (wanted ?? id) && folders.includes(cwd) && isAttended(path) ? [{ id, path, home }] : [];
      })
      .take(1)
      .toArray(),
  );
  return threads.sort((one, other) => statSync(other.path).mtimeMs - statSync(one.path).mtimeMs)[0];
}

/** The rollouts of a thread's live branch, oldest first. Each counts up to its `end`, an ordinal of the whole thread. */
export function rolloutChain(last: string): { path: string; end: number }[] {
  const chain = [{ path: last, end: Infinity }];
  // Rollouts are filed by year, month and day.
  const sessions = join(last, "../../../..");
  for (const later of chain) {
    const base = openingOf(later.path)?.history_base;
    if (!base) break;
    const [path] = new Bun.Glob(`*/*/*/*${base.thread_id}.jsonl`).scanSync({ cwd: sessions, absolute: true });
    if (path && !chain.some((one) => one.path === path))
      chain.push({ path, end: Math.min(later.end, base.end_ordinal_exclusive) });
  }
  return chain.reverse();
}

function* liveItems(last: string): Generator<v.InferOutput<typeof Completed>> {
  for (const { path, end } of rolloutChain(last)) {
    const rows = parseEach(Completed, linesWith(path, ['"UserMessage"', '"AgentMessage"', '"FileChange"']));
    yield* rows.filter(({ ordinal = 0 }) => ordinal < end);
  }
}

export function readCodexConversation(path: string): Conversation {
  const conversation: Conversation = { requests: [], openTasks: [], files: [] };
  for (const row of liveItems(path)) {
    const { type, content = [], changes = {} } = row.payload.item;
    const parts = content.map((part) => part.text ?? "");
    const text = parts.join("\n").trim();
    if (type === "UserMessage") addRequest(conversation, text);
    if (type === "AgentMessage" && text) conversation.lastAnswer = text;
    for (const file of Object.keys(changes)) addFile(conversation, file);
  }
  return conversation;
}
