// What Claude Code 2.1.358 sends to a hook, and what it accepts in reply.
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { lenient, maybeFlag, maybeNumber, maybeText, parseJson } from "../../core/json.ts";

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
  | "DirectoryAdded"
  | "Stop"
  | "StopFailure"
  | "SubagentStop"
  | "CwdChanged"
  | "FileChanged"
  | "turn.step"
  | "session.start"
  | "session.measure";

const list = lenient(v.array(v.unknown()));
const anything = v.optional(v.unknown());

const HookInput = v.object({
  hook_event_name: v.string(),
  session_id: v.string(),
  transcript_path: maybeText,
  cwd: maybeText,
  prompt_id: maybeText,
  permission_mode: maybeText,
  model: maybeText,
  context_window: lenient(v.object({ context_window_size: maybeNumber })),
  /** Set inside a subagent, where `session_id` is the parent's. */
  agent_id: maybeText,
  /** SessionStart: startup, resume, fork, clear or compact. */
  source: maybeText,
  /** SessionEnd. */
  reason: maybeText,
  /** UserPromptSubmit also fires for peer messages and task notifications, so this may not be the user's. */
  prompt: maybeText,
  command_name: maybeText,
  command_args: maybeText,
  /** The conversation's last message, which only a function hook can tell. */
  last_message_id: maybeText,
  tool_name: maybeText,
  tool_use_id: maybeText,
  tool_input: anything,
  tool_response: anything,
  tool_calls: list,
  error: maybeText,
  is_interrupt: maybeFlag,
  last_assistant_message: maybeText,
  background_tasks: list,
  /** DirectoryAdded. */
  directory: maybeText,
  /** turn.step: whether CLAUDE_CODE_OAUTH_TOKEN is set, which only a function hook can ask. */
  has_token: lenient(v.boolean()),
  /** session.measure. */
  reading: anything,
});

export type HookInput = v.InferOutput<typeof HookInput>;

export type HookReply = {
  /** For the model. On Stop this would start another model call. */
  context?: string;
  /** For the user alone. */
  message?: string;
  /** Answers a prompt or typed command with this text, and no model call. */
  answer?: string;
  /** Refuses a tool call, for this reason. */
  deny?: string;
  /** Has the user approve a tool call, whatever the allow rules say. With nobody there, it is refused. */
  ask?: string;
  /** Files whose changes raise FileChanged. A change of folder empties the list. */
  watchPaths?: string[];
};

/** Past this many UTF-16 units of context from one hook, the model gets only a short preview. */
export const CONTEXT_LIMIT = 10_000;

export function parseHookInput(json: string): HookInput | undefined {
  return parseJson(HookInput, json);
}

export function formatHookReply(event: string, reply: HookReply): string {
  const specific = {
    additionalContext: reply.context,
    watchPaths: reply.watchPaths,
    // For any other event this key makes the reply invalid, and the client then goes ahead.
    ...(reply.answer !== undefined && event.startsWith("UserPrompt") && { suppressOriginalPrompt: true }),
    ...(reply.ask !== undefined && { permissionDecision: "ask", permissionDecisionReason: reply.ask }),
    ...(reply.deny !== undefined && { permissionDecision: "deny", permissionDecisionReason: reply.deny }),
  };
  const hasSpecific = Object.values(specific).some((value) => value !== undefined);
  return JSON.stringify({
    systemMessage: reply.message,
    ...(reply.answer !== undefined && { decision: "block", reason: reply.answer }),
    ...(hasSpecific && { hookSpecificOutput: { hookEventName: event, ...specific } }),
  });
}

/** One feature's part in a hook. It waits on no network and no git, and returns nothing when it has nothing to say. */
export type HookHandler = (ctx: Context, input: HookInput, hookName: string) => Promise<HookReply | undefined>;

/** One entry of the plugin's hooks.json, run as `<executable> hook <name>`. */
export type Hook<Name = string> = {
  name: Name;
  executable: "swap-guard" | "ctx-watch";
  event: HookEvent;
  matcher?: string;
  /** A permission rule. The client starts no process for a tool call that it can tell does not match. */
  onlyIf?: string;
  /** What runs it, if not the main plugin's hooks.json. */
  runBy?: "function hook" | "loop guard";
  timeoutSeconds: number;
};

export type ToolFailure = { id?: string; tool: string; input: unknown; error: string };

// A call that fails validation, or that a hook refuses, never runs. It shows only in the batch, which has no error flag.
const NeverRan = v.object({
  tool_use_id: v.optional(v.string()),
  tool_name: v.string(),
  tool_input: v.unknown(),
  tool_response: v.pipe(v.string(), v.regex(/^(<tool_use_error>|PreToolUse:\S+ hook error)/)),
});

/** The failed calls in PostToolUseFailure and PostToolBatch. A call that the user interrupted did not fail. */
export function toolFailures(hook: HookInput): ToolFailure[] {
  const { tool_use_id: id, tool_name: tool, tool_input: input, error } = hook;
  if (tool !== undefined && error !== undefined) return hook.is_interrupt ? [] : [{ id, tool, input, error }];
  return (hook.tool_calls ?? [])
    .filter((call) => v.is(NeverRan, call))
    .map((call) => ({ id: call.tool_use_id, tool: call.tool_name, input: call.tool_input, error: call.tool_response }));
}

/** Set in the sessions of overkit's headless runner. */
export const RUNNER_VARIABLE = "OVERKIT_RUNNER";

/** `claude -p` or an SDK run: its caller decides for itself what to send next. */
export function isDriven(ctx: Context): boolean {
  return ctx.env.CLAUDE_CODE_ENTRYPOINT?.startsWith("sdk") ?? false;
}

/** Whether nobody is there: `claude -p`, an SDK run, a background session or a subagent. */
export function isHeadless(ctx: Context, input?: HookInput): boolean {
  const entrypoint = ctx.env.CLAUDE_CODE_ENTRYPOINT ?? "cli";
  if (input?.agent_id || isDriven(ctx)) return true;
  // An editor drives the client through pipes too, under an entrypoint of its own, with a person at the other end.
  return entrypoint === "cli" && ctx.env.CLAUDE_CODE_SESSION_ATTENDED === "0";
}
