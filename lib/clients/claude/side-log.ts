// The logs of /btw and other side requests. They start with a copy of the session's replies, under new request ids.
import { basename, dirname } from "node:path";
import { parseJsonObject } from "../../core/json.ts";
import { linesWith } from "../../core/lines.ts";
import type { UsageLogFormat } from "../../core/metered.ts";
import { TRANSCRIPT } from "./transcript-usage.ts";

type Row = { requestId?: unknown; message?: { id?: unknown } };

/** The request ids under which a session logged each message id. Its side logs are mostly read one after another. */
let session: { path: string; requests: Map<unknown, Set<unknown>> } | undefined;

/** An ordinary subagent's log is named by a hexadecimal id alone, and a side log by its purpose too. */
export function isSideLog(path: string): boolean {
  return basename(dirname(path)) === "subagents" && !/^agent-[\da-f]+\.jsonl$/.test(basename(path));
}

/** Reads a side log without the replies that it copied. */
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
