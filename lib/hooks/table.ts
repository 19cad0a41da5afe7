// Every hook that the plugin registers with Claude Code. Jobs that want the same event share one process.
import type { Hook } from "../claude/hook.ts";
import { HANDOFF_HOOKS } from "../handoff/hooks.ts";

export const HOOKS: Hook[] = [
  {
    name: "session-start",
    executable: "swap-guard",
    event: "SessionStart",
    timeoutSeconds: 10,
    handlers: [
      () => import("./keep-logins.ts"),
      () => import("../spend/session-profile.ts"),
      () => import("../auto/tell-model.ts"),
      () => import("../tick/pulse.ts"),
    ],
  },
  {
    name: "prompt",
    executable: "swap-guard",
    event: "UserPromptSubmit",
    timeoutSeconds: 10,
    handlers: [
      () => import("./keep-logins.ts"),
      () => import("../setup/settings-warning.ts"),
      () => import("../swap/on-prompt.ts"),
      () => import("../auto/tell-model.ts"),
    ],
  },
  {
    name: "typed",
    executable: "swap-guard",
    event: "UserPromptExpansion",
    matcher: "^overkit:",
    timeoutSeconds: 120,
    handlers: [() => import("./on-typed.ts")],
  },
  {
    name: "failure",
    executable: "swap-guard",
    event: "StopFailure",
    timeoutSeconds: 120,
    handlers: [() => import("../swap/on-failure.ts")],
  },
  {
    name: "stop",
    executable: "swap-guard",
    event: "Stop",
    timeoutSeconds: 30,
    handlers: [
      () => import("./keep-logins.ts"),
      () => import("../swap/on-stop.ts"),
      () => import("../handoff/on-stop.ts"),
      () => import("../auto/at-stop.ts"),
      () => import("../tick/pulse.ts"),
    ],
  },
  {
    name: "departure",
    executable: "ctx-watch",
    event: "SessionEnd",
    timeoutSeconds: 10,
    handlers: [() => import("../handoff/on-end.ts"), () => import("../swap/on-end.ts")],
  },
  ...HANDOFF_HOOKS,
  {
    name: "note-mode",
    executable: "swap-guard",
    event: "PreToolUse",
    matcher: "Bash|Monitor|PowerShell",
    timeoutSeconds: 10,
    handlers: [() => import("../herd/note-mode.ts")],
  },
  {
    name: "routing",
    executable: "swap-guard",
    event: "PreToolUse",
    matcher: "Agent|Workflow",
    timeoutSeconds: 10,
    handlers: [() => import("../guards/routing.ts")],
  },
  {
    name: "tool-failure",
    executable: "swap-guard",
    event: "PostToolUseFailure",
    timeoutSeconds: 10,
    handlers: [() => import("../guards/loop.ts")],
  },
  {
    name: "tool-batch",
    executable: "swap-guard",
    event: "PostToolBatch",
    timeoutSeconds: 10,
    handlers: [() => import("../guards/loop.ts")],
  },
];
