// What Codex 0.177.4 sends to a hook, and what it accepts in reply. A key that it does not know voids the whole reply.
import * as v from "valibot";
import { maybeFlag, maybeText, parseJson } from "../../core/json.ts";

const CodexHookInput = v.object({
  hook_event_name: v.string(),
  session_id: v.string(),
  cwd: v.string(),
  /** Absent in an ephemeral run. */
  transcript_path: maybeText,
  turn_id: maybeText,
  /** Set inside a subagent. */
  agent_id: maybeText,
  /** SessionStart, which comes with the first prompt: startup, resume, clear or compact. */
  source: maybeText,
  prompt: maybeText,
  last_assistant_message: maybeText,
  /** PostModelRequest: why the request failed, in the words that the user sees. */
  error: maybeText,
  /** Stop: this turn has already been sent back to work once. */
  stop_hook_active: maybeFlag,
});

export type CodexHookInput = v.InferOutput<typeof CodexHookInput>;

export type CodexHookReply = {
  /** For the model. */
  context?: string;
  /** For the user alone. */
  message?: string;
  /** Answers a prompt with no model call. At Stop, it is the model's next instruction. */
  block?: string;
  /** For the user, after a model request. Codex shows nothing from that hook but the stderr of one that fails. */
  alert?: string;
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
