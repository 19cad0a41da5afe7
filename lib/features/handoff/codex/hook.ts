// The one command behind all of the kit's Codex hooks.
import {
  type CodexHookInput,
  type CodexHookReply,
  formatCodexHookReply,
  parseCodexHookInput,
} from "../../../clients/codex/hook-protocol.ts";
import type { Context } from "../../../core/context.ts";
import { quietly } from "../../../core/failures.ts";

/** A thread that has a rollout, which an ephemeral run lacks. */
export type Call = CodexHookInput & { transcript_path: string };
type Handler = (ctx: Context, call: Call) => Promise<CodexHookReply | undefined>;

const MAX_INPUT_BYTES = 64 * 1024 * 1024;

export const CODEX_HOOKS: Record<string, () => Promise<{ default: Handler }>> = {
  SessionStart: () => import("./on-start.ts"),
  UserPromptSubmit: () => import("./on-prompt.ts"),
  Stop: () => import("./on-stop.ts"),
  PreCompact: () => import("./on-compact.ts"),
};

/** It never breaks the session: a failure is logged, and the exit is 0. */
export async function runCodexHook(ctx: Context): Promise<number> {
  await quietly(ctx, "codex hook", async () => {
    const input = parseCodexHookInput(await ctx.stdin(MAX_INPUT_BYTES));
    if (!input) throw new Error("The input was not a Codex hook's JSON of at most 64 MiB.");
    const { hook_event_name: event, transcript_path } = input;
    if (!transcript_path || input.agent_id) return;
    const reply = await (await CODEX_HOOKS[event]?.())?.default(ctx, { ...input, transcript_path });
    if (reply) await ctx.print(formatCodexHookReply(event, reply));
  });
  return 0;
}
