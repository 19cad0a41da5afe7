// What Claude Code 2.1.358 sends to a hook, and what it accepts in reply.
import { anything, type Fields, figure, flag, list, objectOf, text } from "../../core/fields.ts";
import { parseJsonObject } from "../../core/json.ts";

export type HookEvent =
  | "SessionStart"
  | "SessionEnd"
  | "UserPromptSubmit"
  | "UserPromptExpansion"
  | "PreToolUse"
  | "PostToolUse"
  | "PostToolUseFailure"
  | "PostToolBatch"
  | "PreCompact"
  | "Stop"
  | "StopFailure"
  | "SubagentStop"
  | "session.start"
  | "session.measure";

const INPUT = {
  hook_event_name: text,
  session_id: text,
  transcript_path: text,
  cwd: text,
  scratchpad_dir: text,
  prompt_id: text,
  permission_mode: text,
  model: text,
  context_window: objectOf({ context_window_size: figure }),
  /** Set inside a subagent, where `session_id` is the parent's. */
  agent_id: text,
  /** SessionStart: startup, resume, fork, clear or compact. */
  source: text,
  /** SessionEnd. */
  reason: text,
  /** UserPromptSubmit also fires for peer messages and task notifications, so this may not be the user's. */
  prompt: text,
  command_name: text,
  command_args: text,
  tool_name: text,
  tool_use_id: text,
  tool_input: anything,
  tool_response: anything,
  tool_calls: list,
  error: text,
  is_interrupt: flag,
  last_assistant_message: text,
  background_tasks: list,
  /** session.measure. */
  reading: anything,
};

export type HookInput = Fields<typeof INPUT> & { hook_event_name: string; session_id: string };

export type HookReply = {
  /** For the model. On Stop this would start another model call. */
  context?: string;
  /** For the user alone. */
  message?: string;
  /** Answers a prompt or typed command with this text, and no model call. */
  answer?: string;
  /** Refuses a tool call, for this reason. */
  deny?: string;
  title?: string;
};

/** Past this many UTF-16 units of context from one hook, the model gets only a short preview. */
export const CONTEXT_LIMIT = 10_000;

export function parseHookInput(json: string): HookInput | undefined {
  const { hook_event_name, session_id, ...rest } = objectOf(INPUT)(parseJsonObject(json)) ?? {};
  return hook_event_name === undefined || session_id === undefined
    ? undefined
    : { hook_event_name, session_id, ...rest };
}

export function formatHookReply(event: string, reply: HookReply): string {
  const specific = {
    additionalContext: reply.context,
    sessionTitle: reply.title,
    ...(reply.answer !== undefined && { suppressOriginalPrompt: true }),
    ...(reply.deny !== undefined && { permissionDecision: "deny", permissionDecisionReason: reply.deny }),
  };
  const hasSpecific = Object.values(specific).some((value) => value !== undefined);
  return JSON.stringify({
    systemMessage: reply.message,
    ...(reply.answer !== undefined && { decision: "block", reason: reply.answer }),
    ...(hasSpecific && { hookSpecificOutput: { hookEventName: event, ...specific } }),
  });
}
