// Every hook that the plugin registers with Claude Code. What each one runs is in lib/app/hooks/table.ts.

import type { Hook } from "../../clients/claude/hook-protocol.ts";
import { PART_HOOKS } from "../../features/handoff/package.ts";

const SWAP_GUARD = { executable: "swap-guard", timeoutSeconds: 10 } as const;
const CTX_WATCH = { executable: "ctx-watch", timeoutSeconds: 10 } as const;

const REGISTERED = [
  { ...SWAP_GUARD, name: "session-start", event: "SessionStart" },
  { ...SWAP_GUARD, name: "prompt", event: "UserPromptSubmit", timeoutSeconds: 90 },
  { ...SWAP_GUARD, name: "request", event: "turn.step", runBy: "function hook" },
  { ...SWAP_GUARD, name: "compaction", event: "PreCompact", timeoutSeconds: 90 },
  { ...SWAP_GUARD, name: "folder-added", event: "DirectoryAdded" },
  { ...SWAP_GUARD, name: "typed", event: "UserPromptExpansion", matcher: "^overkit:", timeoutSeconds: 120 },
  { ...SWAP_GUARD, name: "failure", event: "StopFailure", timeoutSeconds: 120 },
  { ...SWAP_GUARD, name: "stop", event: "Stop", timeoutSeconds: 30 },
  { ...SWAP_GUARD, name: "watch-login", event: "CwdChanged" },
  { ...SWAP_GUARD, name: "save-login", event: "FileChanged", matcher: ".credentials.json", timeoutSeconds: 30 },
  { ...CTX_WATCH, name: "departure", event: "SessionEnd" },
  { ...CTX_WATCH, name: "offer", event: "UserPromptSubmit" },
  ...PART_HOOKS.map((name) => ({ ...CTX_WATCH, name, event: "SessionStart", matcher: "startup|clear" }) as const),
  { ...CTX_WATCH, name: "compacted", event: "SessionStart", matcher: "compact" },
  { ...CTX_WATCH, name: "artifact", event: "PostToolUse", matcher: "Artifact" },
  { ...SWAP_GUARD, name: "function-hooks", event: "session.start", runBy: "function hook" },
  { ...SWAP_GUARD, name: "reading", event: "session.measure", runBy: "function hook" },
  { ...SWAP_GUARD, name: "note-mode", event: "PreToolUse", matcher: "Bash", onlyIf: "Bash(*ccherd*)" },
  { ...SWAP_GUARD, name: "note-mode-overkit", event: "PreToolUse", matcher: "Bash", onlyIf: "Bash(*overkit spawn*)" },
  { ...SWAP_GUARD, name: "note-mode-unfiltered", event: "PreToolUse", matcher: "Monitor|PowerShell" },
  { ...SWAP_GUARD, name: "vendor", event: "PreToolUse", matcher: "Bash", onlyIf: "Bash(*overnight*)" },
  { ...SWAP_GUARD, name: "vendor-overkit", event: "PreToolUse", matcher: "Bash", onlyIf: "Bash(*overkit queue*)" },
  { ...SWAP_GUARD, name: "vendor-review", event: "PreToolUse", matcher: "Bash", onlyIf: "Bash(*codex-review*)" },
  { ...SWAP_GUARD, name: "routing", event: "PreToolUse", matcher: "Agent|Workflow" },
  { ...SWAP_GUARD, name: "tool-failure", event: "PostToolUseFailure", runBy: "loop guard" },
  { ...SWAP_GUARD, name: "tool-batch", event: "PostToolBatch", runBy: "loop guard" },
] as const;

export type HookName = (typeof REGISTERED)[number]["name"];

export const HOOKS: readonly Hook<HookName>[] = REGISTERED;
