// What Codex 0.177.4 sends to a hook, and what it accepts in reply. A key that it does not know voids the whole reply.
import * as v from "valibot";
import { lenient, parseJson } from "../../core/json.ts";

const text = lenient(v.string());

const CodexHookInput = v.object({
  hook_event_name: v.string(),
  session_id: v.string(),
  cwd: v.string(),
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
  stop_hook_active: lenient(v.boolean()),
});

export type CodexHookInput = v.InferOutput<typeof CodexHookInput>;

export type CodexHookReply = {
  /** For the model. */
  context?: string;
  /** For the user alone. */
  message?: string;
  /** Answers a prompt with no model call. At Stop, it is the model's next instruction. */
  block?: string;
};

export function parseCodexHookInput(json: string): CodexHookInput | undefined {
  return parseJson(CodexHookInput, json);
}

export function formatCodexHookReply(event: string, { context, message, block }: CodexHookReply): string {
  return JSON.stringify({
    systemMessage: message,
    ...(block !== undefined && { decision: "block", reason: block }),
    ...(context !== undefined && { hookSpecificOutput: { hookEventName: event, additionalContext: context } }),
  });
}
