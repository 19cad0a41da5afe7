// What each hook runs. Features that want the same event share one process, and run in the order given.

import type { HookHandler } from "../../clients/claude/hook-protocol.ts";
import { hasMappings } from "../../features/projects/file.ts";
import type { HookName } from "../install/hooks.ts";

// This copies the client's renewals to the spare and the loan, even for a user without overkit's statusline.
const keepLogins = async (): Promise<HookHandler> => async (ctx) =>
  void (await (await import("../../accounts/logins/reconcile.ts")).reconcileQuietly(ctx));
const watchLogin = async (): Promise<HookHandler> => (await import("../../accounts/logins/watch.ts")).watchLogin;
const LOAD_HANDOFF = [async () => (await import("../../features/handoff/hooks.ts")).onStart];
const askVendor = async (): Promise<HookHandler> => (await import("../../features/subagents/consent.ts")).default;
const BEFORE_SPAWN = [async () => (await import("../../features/subagents/note-mode.ts")).default, askVendor];

/** While nothing is mapped, the guard costs one look at a file and is not loaded. */
function guard(name: keyof typeof import("../../features/projects/guard.ts")): () => Promise<HookHandler> {
  return async () => async (ctx, input) =>
    hasMappings(ctx) ? (await import("../../features/projects/guard.ts"))[name](ctx, input) : undefined;
}

export const HOLD_IF_OUTSIDE_POOL = guard("beforeRequest");

export const HANDLERS: Record<HookName, (() => Promise<HookHandler>)[]> = {
  "session-start": [
    keepLogins,
    watchLogin,
    guard("onSessionStart"),
    async () => (await import("../../accounts/usage/session-profile.ts")).default,
    async () => (await import("../../features/swap/usage-note.ts")).default,
    async () => (await import("../../services/scheduler/tick.ts")).default,
  ],
  prompt: [
    HOLD_IF_OUTSIDE_POOL,
    keepLogins,
    async () => (await import("../settings/warning.ts")).default,
    async () => (await import("../../features/swap/on-prompt.ts")).default,
    async () => (await import("../../features/swap/move-ahead.ts")).beforePrompt,
    async () => (await import("../../features/swap/usage-note.ts")).default,
    async () => (await import("../install/loop-plugin.ts")).default,
  ],
  request: [HOLD_IF_OUTSIDE_POOL],
  compaction: [HOLD_IF_OUTSIDE_POOL],
  "folder-added": [guard("onFolderAdded")],
  typed: [async () => (await import("./on-typed.ts")).default],
  failure: [async () => (await import("../../features/swap/on-failure.ts")).default],
  stop: [
    keepLogins,
    async () => (await import("../../features/swap/on-stop.ts")).default,
    async () => (await import("../../features/handoff/hooks.ts")).onStop,
    async () => (await import("../../features/swap/auto/on-stop.ts")).default,
    async () => (await import("../../services/scheduler/tick.ts")).default,
  ],
  "watch-login": [watchLogin],
  "save-login": [async () => (await import("../../accounts/logins/renewal.ts")).onLoginChanged],
  departure: [
    async () => (await import("../../features/handoff/hooks.ts")).onEnd,
    async () => (await import("../../features/swap/on-failure.ts")).onSessionEnd,
    guard("onSessionEnd"),
  ],
  offer: [async () => (await import("../../features/handoff/hooks.ts")).onPrompt],
  "part-1": LOAD_HANDOFF,
  "part-2": LOAD_HANDOFF,
  "part-3": LOAD_HANDOFF,
  "part-4": LOAD_HANDOFF,
  "part-5": LOAD_HANDOFF,
  "part-6": LOAD_HANDOFF,
  compacted: [async () => (await import("../../features/handoff/hooks.ts")).onCompact],
  artifact: [async () => (await import("../../features/artifacts/record.ts")).default],
  "function-hooks": [async () => (await import("../../features/swap/function-hooks.ts")).default],
  reading: [async () => (await import("../../features/swap/on-reading.ts")).default],
  "note-mode": BEFORE_SPAWN,
  "note-mode-overkit": BEFORE_SPAWN,
  "note-mode-unfiltered": BEFORE_SPAWN,
  vendor: [askVendor],
  "vendor-review": [askVendor],
  "vendor-overkit": [askVendor],
  routing: [async () => (await import("../../features/guards/routing.ts")).default],
  "tool-failure": [async () => (await import("../../features/guards/loop.ts")).default],
  "tool-batch": [async () => (await import("../../features/guards/loop.ts")).default],
};
