// Homes share one projects/ folder and seats share an organization, so a transcript cannot say whose session it was.

import type { HookInput } from "../../clients/claude/hook-protocol.ts";
import { overridingPayer } from "../../clients/claude/login-override.ts";
import { callerProfile, type Profile } from "../../clients/claude/profile.ts";
import type { Context, Environment } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";

/** From `at` on, the session ran in this profile. With `hasOwnKey`, something else than its login paid. */
export type Stay = { at: number; profile: Profile; hasOwnKey: boolean };

const TOPIC = "session-profile";

export default async function onSessionStart(ctx: Context, input: HookInput): Promise<undefined> {
  noteSessionProfile(ctx, input.session_id, callerProfile(ctx), ctx.env);
}

/** Whoever starts a session with the hooks off calls this instead, with the session's environment. */
export function noteSessionProfile(ctx: Context, sessionId: string, profile: Profile, env: Environment): void {
  const stays = readStays(ctx, sessionId);
  const hasOwnKey = overridingPayer(ctx, { env, profile, folder: env.CLAUDE_PROJECT_DIR }) !== undefined;
  const stay = { at: ctx.now(), profile, hasOwnKey };
  const isSame = Bun.deepEquals({ ...stays.at(-1), at: stay.at }, stay);
  writeNote(ctx, TOPIC, sessionId, { stays: isSame ? stays : [...stays, stay] });
}

/** Oldest first. A session has several when it was resumed in another profile. */
export function readStays(ctx: Context, sessionId: string): Stay[] {
  return readNote<{ stays: Stay[] }>(ctx, TOPIC, sessionId)?.stays ?? [];
}
