// What Codex 0.177.4 sends to a hook, and what it accepts in reply. A key that it does not know voids the whole reply.
import { type Fields, flag, objectOf, text } from "../../core/fields.ts";
import { parseJsonObject } from "../../core/json.ts";

const INPUT = {
  hook_event_name: text,
  session_id: text,
  cwd: text,
  /** Absent in an ephemeral run. */
  transcript_path: text,
  turn_id: text,
  /** Set inside a subagent. */
  agent_id: text,
  /** SessionStart, which comes with the first prompt: startup, resume, clear or compact. */
  source: text,
  /** PreCompact: manual or auto. */
  trigger: text,
  prompt: text,
  last_assistant_message: text,
  /** Stop: this turn has already been sent back to work once. */
  stop_hook_active: flag,
};

export type CodexHookInput = Fields<typeof INPUT> & { hook_event_name: string; session_id: string; cwd: string };

export type CodexHookReply = {
  /** For the model. */
  context?: string;
  /** For the user alone. */
  message?: string;
  /** Answers a prompt with no model call. At Stop, it is the model's next instruction. */
  block?: string;
};

export function parseCodexHookInput(json: string): CodexHookInput | undefined {
  const { hook_event_name, session_id, cwd, ...rest } = objectOf(INPUT)(parseJsonObject(json)) ?? {};
  if (hook_event_name === undefined || session_id === undefined || cwd === undefined) return undefined;
  return { hook_event_name, session_id, cwd, ...rest };
}

export function formatCodexHookReply(event: string, { context, message, block }: CodexHookReply): string {
  return JSON.stringify({
    systemMessage: message,
    ...(block !== undefined && { decision: "block", reason: block }),
    ...(context !== undefined && { hookSpecificOutput: { hookEventName: event, additionalContext: context } }),
  });
}
