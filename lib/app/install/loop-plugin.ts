// The loop guard's own hooks, for sessions where no function hook sees tool calls. They start a process after every
// call, so they are a plugin of their own that is installed only while the guard is on.
import { statSync } from "node:fs";
import type { HookReply } from "../../clients/claude/hook-protocol.ts";
import { defaultProfile } from "../../clients/claude/profile.ts";
import { callerSession } from "../../clients/claude/sessions.ts";
import type { Context } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { readSetting } from "../../core/settings.ts";
import { LOOP_GUARD } from "../../features/guards/settings.ts";

export const LOOP_PLUGIN = "overkit-loop-guard";

/** Adds or removes the plugin if it is out of step with the setting, which may have been edited by hand. */
export async function syncLoopPlugin(ctx: Context): Promise<void> {
  if (readSetting(ctx, LOOP_GUARD) === (installedAt(ctx) !== undefined)) return;
  // This runs at every prompt, so the installer is loaded only when there is something to change.
  const [{ isInstalled }, { applyOnePart }, { loopGuardPart }] = await Promise.all([
    import("../../services/installer/manifest.ts"),
    import("../../services/installer/engine.ts"),
    import("./claude.ts"),
  ]);
  if (isInstalled(ctx)) await applyOnePart(ctx, loopGuardPart);
}

/** UserPromptSubmit. An open session loads a new plugin only when its user asks. */
export default async function beforePrompt(ctx: Context): Promise<HookReply | undefined> {
  await syncLoopPlugin(ctx);
  const at = installedAt(ctx);
  const session = at === undefined || ctx.env.OVERKIT_SEES_TOOL_FAILURES ? undefined : callerSession(ctx);
  if (!at || !session || (session.startedAt ?? at) >= at) return undefined;
  if (readNote<{ at: number }>(ctx, LOOP_PLUGIN, String(session.pid))?.at === at) return undefined;
  writeNote(ctx, LOOP_PLUGIN, String(session.pid), { at });
  return { message: "The loop guard is on. To start it in this session, type: /reload-plugins" };
}

function installedAt(ctx: Context): number | undefined {
  const path = `${defaultProfile(ctx).dir}/skills/${LOOP_PLUGIN}/hooks/hooks.json`;
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs;
}
