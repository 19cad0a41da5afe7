// The loop guard tells the model when one tool call keeps failing in the same way.
import { type HookInput, type HookReply, type ToolFailure, toolFailures } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { readSetting } from "../../core/settings.ts";
import { shortHash } from "../../core/text.ts";
import { hasElapsed, MINUTE } from "../../core/time.ts";
import { LOOP_GUARD, loopMax } from "./settings.ts";

const LOCK_WAIT_MS = 2000;
const IDS_KEPT = 50;
const LONGEST_GAP = 30 * MINUTE;

/** The model rewrites these fields each time without changing the command. */
const INCIDENTAL_INPUT = new Set(["description", "timeout"]);

/** What differs between two runs of one failure. Other numbers, such as how many tests failed, show progress. */
const NOISE = [
  /(\d{4}-\d\d-\d\d[T ]|(?<![\w:]))\d\d?:\d\d(:\d\d)?([.,]\d+)?(?!\d)/g,
  /\b(\d{1,9}(\.\d{1,9})? ?([nµμum]?s|[mh]|secs?|(milli)?seconds?|mins?|minutes?)(?![a-z]) ?)+/gi,
  /\b(lines?|ln|col|column|pid|duration(_ms)?|elapsed|time|took)["':= ]{1,3}\d[\d.]*/gi,
  /(?<=[\w>]):\d+\b|\(\d+, ?\d+\)|#L\d+|\b0x[\da-f]+/gi,
  // The gutter of a code frame, and the spaces that align it.
  /^[ \t>]{0,12}\d+ *[|│]/gm,
];

type Streak = { signature: string; count: number; at: number };

/** Each subagent has a streak of its own. The note holds a hash, and nothing of the call or its output. */
export default async function guardLoops(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  // An open session keeps running this hook after the guard is turned off.
  if (!readSetting(ctx, LOOP_GUARD)) return undefined;
  const failures = toolFailures(input);
  if (failures.length === 0) return undefined;
  // Parallel tool calls run their hooks at the same time.
  using _lock = await acquireMutex(ctx, "loop-guard", LOCK_WAIT_MS);
  const key = `${input.session_id}-${input.agent_id ?? "main"}`;
  const noted = readNote<Streak & { counted?: string[] }>(ctx, "loop", key);
  const counted = noted?.counted ?? [];
  let streak: Streak | undefined = noted;
  let context: string | undefined;
  for (const failure of failures) {
    // A session with function hooks and the guard's own plugin reports each failure twice.
    if (failure.id && counted.includes(failure.id)) continue;
    if (failure.id) counted.push(failure.id);
    streak = nextStreak(streak, failure, ctx.now());
    context = loopAdvice(failure.tool, streak.count, loopMax(ctx)) ?? context;
  }
  if (streak) writeNote(ctx, "loop", key, { ...streak, counted: counted.slice(-IDS_KEPT) });
  return context === undefined ? undefined : { context };
}

export function nextStreak(streak: Streak | undefined, failure: ToolFailure, now: number): Streak {
  const signature = signatureOf(failure);
  const isRepeat = streak?.signature === signature && !hasElapsed(streak.at, LONGEST_GAP + 1, now);
  return { signature, count: isRepeat ? streak.count + 1 : 1, at: now };
}

function loopAdvice(tool: string, count: number, max: number): string | undefined {
  const fact = `[overkit loop guard] This ${tool} call has now failed the same way ${count} times in a row.`;
  if (count >= 2 * max) return `${fact} Stop, and tell the user what you tried, the error, and what you need to go on.`;
  if (count !== max) return undefined;
  return `${fact} Do not repeat it as it is. Find the cause in the error, and try a different approach.`;
}

function signatureOf({ tool, input, error }: ToolFailure): string {
  const fields = Object.entries(input ?? {}).filter(([name]) => tool !== "Bash" || !INCIDENTAL_INPUT.has(name));
  const gist = NOISE.reduce((text, noise) => text.replace(noise, ""), Bun.stripANSI(error)).replace(/\s+/g, "");
  return shortHash(JSON.stringify([tool, fields.sort(([one], [other]) => (one < other ? -1 : 1)), gist]), 16);
}
