// Reads the calls that a log has gained since the last scan.

import { edenGC, fullGC } from "bun:jsc";
import { readFileSync, readSync } from "node:fs";
import { readTitle } from "../../clients/claude/transcript-files.ts";
import { isSideLog, MODEL_CALLS, sideLogFormat, TRANSCRIPT } from "../../clients/claude/transcript-usage.ts";
import { ROLLOUT } from "../../clients/codex/rollout-usage.ts";
import { errorCode } from "../../core/errors.ts";
import { openFile } from "../../core/files.ts";
import { compileLightly } from "../../core/jit.ts";
import { markedLines } from "../../core/lines.ts";
import type { LogMemory, MeteredCall, UsageLogFormat } from "../../core/metered.ts";

const FORMATS = { transcript: TRANSCRIPT, modelCalls: MODEL_CALLS, rollout: ROLLOUT };

export type LogKind = keyof typeof FORMATS;

/** Where a scan stopped: after the last whole line. `seam` hashes the bytes before it, to detect a rewritten file. */
export type Bookmark = { offset: number; seam: number; memory: LogMemory };

export type ReadRequest = { path: string; kind: LogKind; bookmark?: Bookmark };

/** With `isUnfinished`, there is more to read from the new bookmark. */
export type ReadResult<Calls = MeteredCall[]> =
  { calls: Calls; bookmark: Bookmark; isUnfinished?: boolean; title?: string } | { error: string };

/** Few functions are hot, and compiling the others costs more than it saves. Each thread has its own policy. */
export const READER_JIT_POLICY = 4;

const NEWLINE = 10;
const SEAM_BYTES = 256;
// Small enough that a chunk is still in the processor's cache for each search.
const CHUNK_BYTES = 256 * 1024;
const LONGEST_LINE = 64 * 1024 * 1024;
const LARGEST_UNPACKED = 1024 * 1024 * 1024;
const MOST_CALLS = 10_000;
const COLLECT_EVERY_BYTES = 8 * 1024 * 1024;
const FULL_COLLECTION_EVERY = 6;

let [uncollectedBytes, collections] = [0, 0];
let buffer = Buffer.allocUnsafeSlow(2 * CHUNK_BYTES);

compileLightly(markedLines);

export function readLog({ path, kind, bookmark }: ReadRequest): ReadResult {
  try {
    if (path.endsWith(".zst")) return readCompressed(path, FORMATS[kind]);
    using file = openFile(path, "r");
    const { descriptor } = file;
    const isSameFile = bookmark && seamAt(descriptor, bookmark.offset) === bookmark.seam;
    const format = kind === "transcript" && isSideLog(path) ? sideLogFormat(path) : FORMATS[kind];
    const result = readFrom(descriptor, format, isSameFile ? bookmark : { offset: 0, seam: 0, memory: {} });
    const isSession = kind === "transcript" && !path.includes("/subagents/");
    return isSession ? { ...result, title: readTitle(descriptor) } : result;
  } catch (error) {
    if (!errorCode(error)) throw error;
    return { error: errorCode(error) };
  }
}

function readFrom(descriptor: number, format: UsageLogFormat, start: Bookmark): ReadResult {
  const calls: MeteredCall[] = [];
  const memory = { ...start.memory };
  let { offset } = start;
  let held = 0;
  while (calls.length < MOST_CALLS) {
    if (held >= LONGEST_LINE) [offset, held] = [offset + held, 0];
    if (held + CHUNK_BYTES > buffer.length) buffer = Buffer.concat([buffer], buffer.length * 2);
    const count = readSync(descriptor, buffer, held, CHUNK_BYTES, offset + held);
    if (count === 0) break;
    collectGarbage(count);
    const lastBreak = buffer.subarray(held, held + count).lastIndexOf(NEWLINE);
    const whole = lastBreak < 0 ? 0 : held + lastBreak + 1;
    held += count - whole;
    if (whole === 0) continue;
    format.readLines(markedLines(buffer.subarray(0, whole), format.markers), memory, calls);
    buffer.copyWithin(0, whole, whole + held);
    offset += whole;
  }
  const isUnfinished = calls.length >= MOST_CALLS;
  // The last line may lack only its newline. It is read again once it has one, so it must not change `memory` now.
  if (!isUnfinished) format.readLines(markedLines(buffer.subarray(0, held), format.markers), { ...memory }, calls);
  return { calls, bookmark: { offset, seam: seamAt(descriptor, offset), memory }, isUnfinished };
}

// Left to itself, the collector lets each thread's garbage grow by tens of megabytes.
function collectGarbage(bytesRead: number): void {
  uncollectedBytes += bytesRead;
  if (uncollectedBytes < COLLECT_EVERY_BYTES) return;
  uncollectedBytes = 0;
  if (++collections % FULL_COLLECTION_EVERY === 0) fullGC();
  else edenGC();
}

function readCompressed(path: string, format: UsageLogFormat): ReadResult {
  const bytes = require("node:zlib").zstdDecompressSync(readFileSync(path), { maxOutputLength: LARGEST_UNPACKED });
  const calls: MeteredCall[] = [];
  format.readLines(markedLines(bytes, format.markers), {}, calls);
  return { calls, bookmark: { offset: 0, seam: 0, memory: {} } };
}

function seamAt(descriptor: number, offset: number): number {
  const length = Math.min(offset, SEAM_BYTES);
  return Bun.hash.crc32(buffer.subarray(0, readSync(descriptor, buffer, 0, length, offset - length)));
}
