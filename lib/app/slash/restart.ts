// /swap <account> restart: the same conversation in a new process.
import { existsSync } from "node:fs";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import type { TypedCall, TypedReply } from "../../core/typed-command.ts";
import { depart } from "../../features/handoff/leave.ts";
import { parseRequest } from "../../features/handoff/request.ts";
import { findOrigin, type Origin } from "../../features/handoff/session.ts";
import { pendingFor, updateHandoff } from "../../features/handoff/store.ts";
import { resolveTarget } from "../../features/handoff/target.ts";

export default async function typedRestart(ctx: Context, call: TypedCall): Promise<TypedReply> {
  return { answer: await restart(ctx, findOrigin(ctx, call), call.words) };
}

export async function restart(ctx: Context, origin: Origin, words: string[]): Promise<string> {
  const request = parseRequest(words);
  if (!origin.sessionId || !origin.transcript || !existsSync(origin.transcript)) {
    const fix = "Use it in a Claude Code session that has had a prompt.";
    throw new KitError("ValidationError", "There is no conversation to restart.", fix);
  }
  const { target } = await resolveTarget(ctx, request, origin);
  const text = await depart(ctx, origin, { ...request, target });
  const waiting = pendingFor(ctx, origin.sessionId);
  if (waiting) updateHandoff(ctx, waiting, { state: "replaced" });
  return text;
}
