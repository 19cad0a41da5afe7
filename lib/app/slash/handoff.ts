// /handoff, and the forms of /swap that end the session. Only the writing of a package needs the model.

import { existsSync } from "node:fs";
import { type Account, needsRelogin } from "../../accounts/logins/account.ts";
import { readUsage } from "../../accounts/usage/record.ts";
import { isCapped } from "../../accounts/usage/usage.ts";
import skill from "../../assets/skills/handoff.md" with { type: "text" };
import { readContextTokens } from "../../clients/claude/transcript-files.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import type { TypedCall, TypedReply } from "../../core/typed-command.ts";
import { sendHandoff } from "../../features/fleet/start.ts";
import { arrangeExit } from "../../features/handoff/leave.ts";
import { cancel, describeHistory, describeStatus, restore } from "../../features/handoff/manage.ts";
import { handOff, parseRequest, resolveTarget } from "../../features/handoff/save.ts";
import { findOrigin, type Origin } from "../../features/handoff/session.ts";
import { pendingFor, updateHandoff } from "../../features/handoff/store.ts";
import { checkSwitchable } from "../../features/swap/manual-switch.ts";
import { withPaths } from "../install/claude.ts";

type Subcommand = (ctx: Context, origin: Origin, number?: string) => string | Promise<string>;

export const LOCAL_VERBS = new Map<string, Subcommand>(
  Object.entries({ status: describeStatus, cancel, history: describeHistory, restore }),
);

export async function handoff(ctx: Context, call: TypedCall): Promise<TypedReply> {
  const origin = findOrigin(ctx, call);
  const verb = call.words.find((word) => LOCAL_VERBS.has(word.toLowerCase()));
  const answer = LOCAL_VERBS.get(verb?.toLowerCase() ?? "");
  if (answer) {
    const others = call.words.filter((word) => word !== verb);
    if (others.length > (answer === restore ? 1 : 0))
      throw new KitError("UsageError", `Too many words for /handoff ${verb}.`);
    return { answer: await answer(ctx, origin, others[0]) };
  }
  const request = parseRequest(call.words);
  const { from, target } = await resolveTarget(ctx, request, origin);
  if (target.kind === "switch") checkSwitchable(ctx, target.account, { ...request, sessionId: origin.sessionId });
  if (request.plain || (from && cannotAnswer(ctx, from, origin)))
    return { answer: await handOff(ctx, origin, request, sendHandoff) };
  return {};
}

function cannotAnswer(ctx: Context, account: Account, { transcript }: Origin): boolean {
  if (needsRelogin(account, ctx.now())) return true;
  const usage = readUsage(ctx, account.id);
  const model = transcript && readContextTokens(transcript)?.model;
  return isCapped(usage, { now: ctx.now(), model, allowExtraUsage: true });
}

/** /swap <account> handoff. The client goes on to run /swap's skill, so the model is also given the handoff's steps. */
export async function swapHandoff(ctx: Context, call: TypedCall): Promise<TypedReply> {
  const reply = await handoff(ctx, call);
  if (reply.answer !== undefined) return reply;
  const steps = withPaths(ctx, "handoff.md", skill.replace(/^---\n.*?\n---\n/s, ""));
  return { context: `The user has asked for a handoff.\n${steps.replace("$ARGUMENTS", () => call.text)}` };
}

/** /swap codex is /handoff codex. */
export function swapCodex(ctx: Context, call: TypedCall): Promise<TypedReply> {
  const words = ["codex", ...call.words.filter((word) => word.toLowerCase() !== "handoff")];
  return swapHandoff(ctx, { ...call, words, text: words.join(" ") });
}

/** /swap <account> restart reopens the same conversation in a new process. */
export async function swapRestart(ctx: Context, call: TypedCall): Promise<TypedReply> {
  return { answer: await restart(ctx, findOrigin(ctx, call), call.words) };
}

export async function restart(ctx: Context, origin: Origin, words: string[]): Promise<string> {
  const request = parseRequest(words);
  if (!origin.sessionId || !origin.transcript || !existsSync(origin.transcript)) {
    const fix = "Use it in a Claude Code session that has had a prompt.";
    throw new KitError("ValidationError", "There is no conversation to restart.", fix);
  }
  const { target } = await resolveTarget(ctx, request, origin);
  const text = await arrangeExit(ctx, origin, { ...request, target });
  const waiting = pendingFor(ctx, origin.sessionId);
  if (waiting) updateHandoff(ctx, waiting, { state: "replaced" });
  return text;
}
