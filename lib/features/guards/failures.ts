import type { HookInput, HookReply } from "../../clients/claude/hook-protocol.ts";
import { toolFailures } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { loopMax } from "./settings.ts";
import { loopAdvice, nextStreak, type Streak } from "./streak.ts";

const LOCK_WAIT_MS = 2000;
const IDS_KEPT = 50;

/** Each subagent has a streak of its own. The note holds a hash, and nothing of the call or its output. */
export async function countFailures(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  const failures = toolFailures(input);
  if (failures.length === 0) return undefined;
  // Parallel tool calls run their hooks at the same time.
  using _turn = await (await import("../../core/mutex.ts")).acquireMutex(ctx, "loop-guard", LOCK_WAIT_MS);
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
