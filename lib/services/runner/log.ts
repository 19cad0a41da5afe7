// The log of a run: what it was told, what it said and what it ran.

import { appendFileSync } from "node:fs";
import { dirname } from "node:path";
import type { ModelReply } from "../../clients/claude/headless.ts";
import type { Context } from "../../core/context.ts";
import { redactSecrets } from "../../core/failures.ts";
import { makePrivateFolder } from "../../core/files.ts";
import { printable, truncate } from "../../core/text.ts";
import { formatDuration, formatTime, MINUTE, SECOND } from "../../core/time.ts";

export type RunLog = { add(speaker: string, text: string): void; addReply(speaker: string, reply: ModelReply): void };

/** Whole lines of a log. `next` is the byte at which the following part starts. */
export type LogPart = { text: string; next: number; hasMore: boolean; isActive: boolean };

export const FOLLOW_FLAG = {
  follow: { type: "boolean", alias: "f", description: "Keep printing until it has ended" },
} as const;

const LOGGED_INPUT = 300;
const PART_BYTES = 512 * 1024;
const POLL_MS = 500;

export function openLog(ctx: Context, path: string, redact: (text: string) => string = redactSecrets): RunLog {
  const add = (speaker: string, text: string): void => {
    makePrivateFolder(dirname(path));
    const entry = `${formatTime(ctx.now())} ${speaker}: ${redact(text).trim().replaceAll("\n", "\n  ")}\n`;
    appendFileSync(path, entry, { mode: 0o600 });
  };
  return {
    add,
    addReply(speaker, { text, calls, isSubagent }) {
      if (text && !isSubagent) add(speaker, text);
      for (const { name, input } of calls) add(name, truncate(redact(JSON.stringify(input ?? {})), LOGGED_INPUT));
    },
  };
}

/** Find out `isActive` before the call, so that a run's last lines are not missed. */
export async function readLog(path: string, from: number, isActive: boolean): Promise<LogPart> {
  const file = Bun.file(path);
  const bytes = Buffer.from(file.size > from ? await file.slice(from, from + PART_BYTES).bytes() : []);
  const end = bytes.lastIndexOf("\n") + 1 || bytes.length;
  return { text: bytes.toString("utf8", 0, end), next: from + end, hasMore: bytes.length === PART_BYTES, isActive };
}

export async function printLog(
  ctx: Context,
  follows: boolean,
  read: (from: number) => Promise<LogPart>,
): Promise<void> {
  for (let from = 0; ; ) {
    const { text, next, hasMore, isActive } = await read(from);
    if (text) await ctx.print(printable(text.trimEnd()));
    from = next;
    if (hasMore) continue;
    if (!follows || !isActive) return from === 0 ? await ctx.print("Nothing yet.") : undefined;
    await Bun.sleep(POLL_MS);
  }
}

/** The time and the cost of a run in words, as far as they are known. */
export function describeEffort(workedMs: number | undefined, costUsd: number | undefined): string[] {
  const time =
    workedMs !== undefined && (workedMs < MINUTE ? `${Math.ceil(workedMs / SECOND)}s` : formatDuration(workedMs));
  const cost = costUsd !== undefined && `$${costUsd.toFixed(2)} at API prices`;
  return [time && `took ${time}`, cost].flatMap((fact) => fact || []);
}
