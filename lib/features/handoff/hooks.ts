import type { Hook } from "../../clients/claude/hook-protocol.ts";

/** The client caps what one hook may tell the model, so each part of a package has a hook of its own. */
export const PART_HOOKS = ["part-1", "part-2", "part-3", "part-4", "part-5", "part-6"];

const COMMON = { executable: "ctx-watch", timeoutSeconds: 10 } as const;

export const HANDOFF_HOOKS: Hook[] = [
  { ...COMMON, name: "offer", event: "UserPromptSubmit", handlers: [() => import("./on-prompt.ts")] },
  ...PART_HOOKS.map(
    (name): Hook => ({
      ...COMMON,
      name,
      event: "SessionStart",
      matcher: "startup|clear",
      handlers: [() => import("./on-start.ts")],
    }),
  ),
  {
    ...COMMON,
    name: "compacted",
    event: "SessionStart",
    matcher: "compact",
    handlers: [() => import("./on-compact.ts")],
  },
  {
    ...COMMON,
    name: "artifact",
    event: "PostToolUse",
    matcher: "Artifact",
    handlers: [() => import("../artifacts/on-tool.ts")],
  },
];
