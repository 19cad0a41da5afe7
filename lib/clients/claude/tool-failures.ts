// The failed tool calls in a hook's input, as Claude Code 2.1.358 reports them.
import * as v from "valibot";
import type { HookInput } from "./hook-protocol.ts";

export type ToolFailure = { id?: string; tool: string; input: unknown; error: string };

// A call that fails validation, or that a hook refuses, never runs. It shows only in the batch, which has no error flag.
const NeverRan = v.object({
  tool_use_id: v.optional(v.string()),
  tool_name: v.string(),
  tool_input: v.unknown(),
  tool_response: v.pipe(v.string(), v.regex(/^(<tool_use_error>|PreToolUse:\S+ hook error)/)),
});

/** From PostToolUseFailure and PostToolBatch. A call that the user interrupted did not fail. */
export function toolFailures(hook: HookInput): ToolFailure[] {
  const { tool_use_id: id, tool_name: tool, tool_input: input, error } = hook;
  if (tool !== undefined && error !== undefined) return hook.is_interrupt ? [] : [{ id, tool, input, error }];
  return (hook.tool_calls ?? [])
    .filter((call) => v.is(NeverRan, call))
    .map((call) => ({ id: call.tool_use_id, tool: call.tool_name, input: call.tool_input, error: call.tool_response }));
}
