// The model calls in Claude Code 2.1.358's transcripts. A gigabyte holds 150,000 such rows, and a schema would double
// the time of a scan, so each field is checked where it is used.

import { basename, dirname } from "node:path";
import { compileLightly } from "../../core/jit.ts";
import { parseJsonObject } from "../../core/json.ts";
import { linesWith } from "../../core/lines.ts";
import { callKey, type MeteredCall, promptTokens, UNKNOWN_MODEL, type UsageLogFormat } from "../../core/metered.ts";
import { isContinuedBy, type Outline, outline, REQUEST_ID_LENGTH, USAGE, withoutContent } from "./reply-outline.ts";

type Usage = {
  type?: unknown;
  model?: unknown;
  input_tokens?: unknown;
  output_tokens?: unknown;
  cache_read_input_tokens?: unknown;
  cache_creation_input_tokens?: unknown;
  cache_creation?: { ephemeral_5m_input_tokens?: unknown; ephemeral_1h_input_tokens?: unknown };
  server_tool_use?: { web_search_requests?: unknown };
  speed?: unknown;
  inference_geo?: unknown;
  iterations?: unknown;
};

type Row = {
  type?: unknown;
  uuid?: unknown;
  parentUuid?: unknown;
  apiBlockIndex?: unknown;
  timestamp?: unknown;
  sessionId?: unknown;
  cwd?: unknown;
  requestId?: unknown;
  isApiErrorMessage?: unknown;
  message?: { id?: unknown; model?: unknown; stop_reason?: unknown; usage?: Usage };
  data?: { message?: Row };
  attachment?: {
    type?: unknown;
    organizationUuid?: unknown;
    sent?: { model?: unknown };
    came?: { requestId?: unknown; usage?: Usage };
  };
};

/** The last row of a reply whose ids may not be its own. */
type LastRow = { ids: string; identity: string; uuid: string; prompt: number; startedAt: number; hasEnded: boolean };

type Memory = { organization?: string; model?: string; project?: string; at?: number; last?: LastRow };

// The end of "credential_org". A search slows down at each byte that could start a match, and quotes are everywhere.
const ORGANIZATION = Buffer.from('_org"');
const ASSISTANT = Buffer.from('"assistant"');
const ATTACHMENT = Buffer.from('"attachment"');

/** A session, a subagent or a workflow's agent. Each block of a reply is a row that repeats the reply's usage. */
export const TRANSCRIPT: UsageLogFormat<Memory> = { markers: [USAGE, ORGANIZATION], readLines };

/** Compaction calls. One row names the model as the call is sent, and the next has the usage that came back. */
export const MODEL_CALLS: UsageLogFormat<Memory> = { markers: [Buffer.from('"model_call"'), ORGANIZATION], readLines };

compileLightly(readLines, readLine, addReply, parseWithoutContent, addCalls, toCall);

/** Which of the two a file under `projects/` is, if either. */
export function transcriptKind(name: string): "transcript" | "modelCalls" | undefined {
  if (name === "calls.jsonl.record") return "modelCalls";
  return name.endsWith(".jsonl") ? "transcript" : undefined;
}

function readLines(lines: Buffer[], memory: Memory, calls: MeteredCall[]): void {
  let next = lines[0] && outline(lines[0]);
  for (let index = 0; index < lines.length; index++) {
    const current = next;
    const following = lines[index + 1];
    next = following && outline(following);
    if (!current || !next || !isContinuedBy(current, next)) readLine(lines[index] as Buffer, current, memory, calls);
  }
}

function readLine(line: Buffer, shape: Outline | undefined, memory: Memory, calls: MeteredCall[]): void {
  const row = (shape && parseWithoutContent(shape)) ?? parseWhole(line);
  if (!row) return;
  const { attachment } = row;
  if (row.type === "assistant") {
    addReply(row, memory, calls);
  } else if (row.type === "progress" && row.data?.message?.type === "assistant") {
    // Older versions logged a subagent's replies inside the session's progress rows, and sometimes only there.
    const { sessionId, cwd, timestamp } = row;
    addReply({ timestamp, ...row.data.message, sessionId, cwd }, memory, calls);
  } else if (attachment?.type === "credential_org") {
    memory.organization = text(attachment.organizationUuid);
  } else if (attachment?.type === "model_call") {
    const { sent, came } = attachment;
    if (sent) memory.model = text(sent.model);
    if (came?.usage) addCalls(`:${text(came.requestId) || text(row.uuid)}`, came.usage, row, memory, calls);
  }
}

function addReply(row: Row, memory: Memory, calls: MeteredCall[]): void {
  const { message } = row;
  if (!message?.usage || row.isApiErrorMessage || message.model === "<synthetic>") return;
  memory.model = text(message.model);
  const ids = `${text(message.id)}:${text(row.requestId)}`;
  if (message.id && text(row.requestId).length === REQUEST_ID_LENGTH) addCalls(ids, message.usage, row, memory, calls);
  else addRelayedReply(ids, message.usage, row, memory, calls);
}

/** Tells replies apart by their place in the conversation, where their ids may be missing or repeated. */
function addRelayedReply(ids: string, usage: Usage, row: Row, memory: Memory, calls: MeteredCall[]): void {
  const [uuid, prompt] = [text(row.uuid), promptTokens(toCall(ids, "", usage, row, memory))];
  const at = Date.parse(text(row.timestamp)) || memory.at || 1;
  const last = memory.last?.ids === ids ? memory.last : undefined;
  // The ledger tells replies with one id apart by the size of their prompts, so equal sizes need another identity.
  const suffix = last?.prompt === prompt ? `#${uuid}` : "";
  const fresh = { identity: row.message?.id ? ids + suffix : uuid + ids, startedAt: at };
  const { identity, startedAt } = last && isSameReply(last, row, prompt) ? last : fresh;
  const hasEnded = row.message?.stop_reason === "end_turn";
  memory.last = { ids, identity, uuid, prompt, startedAt, hasEnded };
  const first = calls.length;
  addCalls(identity, usage, row, memory, calls);
  for (const call of calls.slice(first)) call.startedAt = startedAt;
  // A relay may correct the prompt's size in a reply's last row, so only that row counts.
  const [earlier, later] = [calls[first - 1], calls[first] as MeteredCall];
  const isCorrected = earlier?.key === later.key && earlier.startedAt === startedAt && earlier.output <= later.output;
  if (isCorrected && prompt > 0) calls.splice(first - 1, 1);
}

// A tool's result can come between two rows of one reply. The next request's prompt is longer by that result.
function isSameReply(last: LastRow, row: Row, prompt: number): boolean {
  if (last.uuid && (row.parentUuid === last.uuid || row.uuid === last.uuid)) return true;
  if (typeof row.apiBlockIndex === "number") return row.apiBlockIndex > 0;
  return prompt === last.prompt && !(last.hasEnded && row.parentUuid);
}

function parseWithoutContent(shape: Outline): Row | undefined {
  const json = withoutContent(shape);
  const row = json === undefined ? undefined : (parseJsonObject(json) as Row | undefined);
  return row?.message?.usage && row.message.model ? row : undefined;
}

// A subagent's result quotes its usage too, in a row that can be very long.
function parseWhole(line: Buffer): Row | undefined {
  if (!line.includes(ASSISTANT) && !line.includes(ATTACHMENT)) return undefined;
  return parseJsonObject(line.toString().trimStart()) as Row | undefined;
}

function addCalls(identity: string, usage: Usage, row: Row, memory: Memory, calls: MeteredCall[]): void {
  memory.at = Date.parse(text(row.timestamp)) || memory.at;
  // A later row's folder follows every `cd` of the session.
  memory.project ||= text(row.cwd);
  calls.push(toCall(identity, memory.model, usage, row, memory));
  if (!Array.isArray(usage.iterations)) return;
  // The other iterations are already part of the reply's own figures.
  for (const [index, step] of (usage.iterations as (Usage | null)[]).entries()) {
    if (step?.type === "advisor_message") calls.push(toCall(`${identity}:${index}`, step.model, step, row, memory));
  }
}

function toCall(identity: string, model: unknown, usage: Usage, row: Row, memory: Memory): MeteredCall {
  const cacheWrite1h = count(usage.cache_creation?.ephemeral_1h_input_tokens);
  const unsplit = count(usage.cache_creation_input_tokens) - cacheWrite1h;
  return {
    key: callKey(identity),
    at: memory.at ?? 0,
    startedAt: 0,
    model: text(model) || UNKNOWN_MODEL,
    session: text(row.sessionId),
    project: memory.project ?? "",
    organization: memory.organization ?? "",
    input: count(usage.input_tokens),
    output: count(usage.output_tokens),
    cacheWrite5m: Math.max(unsplit, count(usage.cache_creation?.ephemeral_5m_input_tokens)),
    cacheWrite1h,
    cacheRead: count(usage.cache_read_input_tokens),
    searches: count(usage.server_tool_use?.web_search_requests),
    fast: usage.speed === "fast",
    usOnly: usage.inference_geo === "us",
    original: undefined,
  };
}

function text(value: unknown): string {
  return typeof value === "string" ? value : "";
}

function count(value: unknown): number {
  return typeof value === "number" && value > 0 && Number.isSafeInteger(value) ? value : 0;
}

/** The request ids under which a session logged each message id. Its side logs are mostly read one after another. */
let session: { path: string; requests: Map<unknown, Set<unknown>> } | undefined;

/** An ordinary subagent's log is named by a hexadecimal id alone, and a side log by its purpose too. */
export function isSideLog(path: string): boolean {
  return basename(dirname(path)) === "subagents" && !/^agent-[\da-f]+\.jsonl$/.test(basename(path));
}

/** The log of /btw or another side request first repeats the session's replies under new request ids. This skips those. */
export function sideLogFormat(path: string): UsageLogFormat {
  const requests = requestsOf(`${dirname(dirname(path))}.jsonl`);
  const isOwn = (line: Buffer): boolean => {
    const row = parseJsonObject(line.toString()) as Row | undefined;
    // An id that the session has under several requests, or under none, may be one that a relay gives to every reply.
    return !row?.requestId || requests.get(row.message?.id)?.size !== 1;
  };
  return { ...TRANSCRIPT, readLines: (lines, ...rest) => TRANSCRIPT.readLines(lines.filter(isOwn), ...rest) };
}

function requestsOf(path: string): Map<unknown, Set<unknown>> {
  if (session?.path === path) return session.requests;
  const requests = new Map<unknown, Set<unknown>>();
  for (const line of linesWith(path, ['"requestId"'])) {
    const row = parseJsonObject(line) as Row | undefined;
    if (row?.message?.id) requests.getOrInsertComputed(row.message.id, () => new Set()).add(row.requestId);
  }
  session = { path, requests };
  return requests;
}
