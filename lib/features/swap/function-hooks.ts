// Which sessions run overkit's function hooks. An organization can turn those off, and the client does not say so.
import type { FailedRequestReply } from "../../clients/claude/function-hooks.ts";
import type { Session } from "../../clients/claude/sessions.ts";
import type { Context } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { MINUTE } from "../../core/time.ts";
import { usesKeychain } from "../../os/keychain.ts";
import { ancestors } from "../../os/processes.ts";

const TOPIC = "function-hooks";

/** Run by a function hook as the client starts. The note goes by process id, which outlasts /clear. */
export default async function noteFunctionHooks(ctx: Context): Promise<undefined> {
  const [client] = ancestors(ctx);
  writeNote(ctx, TOPIC, String(client), { at: ctx.now() });
}

export function hasFunctionHooks(ctx: Context, { pid, startedAt = 0 }: Session): boolean {
  // A note from well before the session began is that of an earlier process with the same id.
  return (readNote<{ at: number }>(ctx, TOPIC, String(pid))?.at ?? -Infinity) > startedAt - MINUTE;
}

/** With a keychain, a resent request would still carry the old login. */
export function needsMovingAhead(ctx: Context, session: Session): boolean {
  return usesKeychain(ctx) || !hasFunctionHooks(ctx, session);
}

/** Whether the last session to send a prompt had them, so that doctor can answer with none open. */
export function lastHadFunctionHooks(ctx: Context): boolean | undefined {
  return readNote<{ areOn: boolean }>(ctx, TOPIC, "last")?.areOn;
}

export function noteLastSession(ctx: Context, areOn: boolean): void {
  if (lastHadFunctionHooks(ctx) !== areOn) writeNote(ctx, TOPIC, "last", { areOn });
}

/** Sends one answer to the function hook that is holding a failed request. */
export function answer(ctx: Context, reply: FailedRequestReply): Promise<void> {
  return ctx.print(JSON.stringify(reply));
}
