// Codex's hooks, which all run one command. skills.ts is loaded only when needed to keep an ordinary turn fast.

import { recordTurn } from "../../../accounts/codex/refresh.ts";
import { callerAccount } from "../../../clients/codex/homes.ts";
import {
  type CodexHookReply,
  formatCodexHookReply,
  parseCodexHookInput,
} from "../../../clients/codex/hook-protocol.ts";
import { isAttended, type RolloutTail, readRolloutTail } from "../../../clients/codex/rollout.ts";
import type { Context } from "../../../core/context.ts";
import { quietly } from "../../../core/failures.ts";
import { DELIVERY, folderSpellings, loadPackage } from "../load.ts";
import { markerTime } from "../store.ts";
import { describeOffer, takeOffer } from "../thresholds.ts";
import { awaitedFor, findMention, type ThreadInput } from "./mention.ts";

type Handler = (ctx: Context, input: ThreadInput) => Promise<CodexHookReply | undefined>;

const MAX_INPUT_BYTES = 64 * 1024 * 1024;

const UNREADABLE =
  "The server could not read this thread's encrypted history, which happens after a change of login, so this prompt " +
  "was not sent.\nTo go on in a new thread, type: $handoff plain\nTo try again as it is, send the prompt once more.";

/** Codex cuts a hook's text at this many tokens of 4 bytes. A UTF-16 unit takes at most 3 bytes, so a package fits. */
export const CONTEXT_TOKENS = (DELIVERY.codex.size * 3) / 4;

export const CODEX_HOOKS: Record<string, Handler> = {
  SessionStart: onStart,
  UserPromptSubmit: onPrompt,
  Stop: onStop,
  PreCompact: onCompact,
  PostModelRequest: onResponse,
};

/** Logs any failure, so that a hook never breaks the session. It exits with 1 only to show an alert. */
export async function runCodexHook(ctx: Context): Promise<number> {
  const alert = await quietly(ctx, "codex hook", async () => {
    const input = parseCodexHookInput(await ctx.stdin(MAX_INPUT_BYTES, { isJson: true }));
    if (!input) throw new Error("The input was not a Codex hook's JSON of at most 64 MiB.");
    const { hook_event_name: event, transcript_path } = input;
    if (!transcript_path || input.agent_id) return undefined;
    const reply = await CODEX_HOOKS[event]?.(ctx, { ...input, transcript_path });
    if (reply && !reply.alert) await ctx.print(formatCodexHookReply(event, reply));
    return reply?.alert;
  });
  if (alert) await ctx.notice(alert);
  return alert ? 1 : 0;
}

/** Gives a new thread the package that is waiting in its folder. */
async function onStart(ctx: Context, input: ThreadInput): Promise<CodexHookReply | undefined> {
  if (input.source !== "startup" && input.source !== "clear") return undefined;
  if (markerTime(ctx) === undefined || !isAttended(input.transcript_path)) return undefined;
  return await loadPackage(ctx, {
    client: "codex",
    sessionId: input.session_id,
    folders: folderSpellings(ctx, input.cwd),
  });
}

/** Runs the handoff skills, and offers a handoff when the thread is filling up or cannot go on. */
async function onPrompt(ctx: Context, input: ThreadInput): Promise<CodexHookReply | undefined> {
  const tail = readRolloutTail(input.transcript_path);
  const mention = findMention(input.prompt ?? "");
  if (mention) return await (await import("./skills.ts")).runSkill(ctx, input, mention, tail);
  const reply = await advise(ctx, input, tail);
  return reply && isAttended(input.transcript_path) ? reply : undefined;
}

async function advise(ctx: Context, input: ThreadInput, tail: RolloutTail): Promise<CodexHookReply | undefined> {
  const { failure, fill } = tail;
  if (failure === "unreadable-history") return { block: UNREADABLE };
  const skills = failure === "limit" ? await import("./skills.ts") : undefined;
  if (skills?.isAtLimit(ctx, tail)) return { message: skills.describeNextSteps(ctx) };
  if (!fill || !takeOffer(ctx, input.session_id, fill)) return undefined;
  const { context, message } = describeOffer(fill, "$handoff");
  return {
    context: `${context} Only their typing $handoff starts one.`,
    message: fill.percent === undefined ? message : `Context ${100 - fill.percent}% left. ${message}`,
  };
}

/** Records the turn's usage, and saves the package if the user asked for one in this turn. */
async function onStop(ctx: Context, input: ThreadInput): Promise<CodexHookReply | undefined> {
  await quietly(ctx, "codex meter", () => recordTurn(ctx, callerAccount(ctx), readRolloutTail(input.transcript_path)));
  const client = awaitedFor(ctx, input);
  return client && (await (await import("./skills.ts")).saveReply(ctx, input, client));
}

/** A refused turn has no Stop hook, so this is the only one that can speak before the user's next prompt. */
async function onResponse(ctx: Context, input: ThreadInput): Promise<CodexHookReply | undefined> {
  if (!input.error?.includes("hit your usage limit") || !isAttended(input.transcript_path)) return undefined;
  return { alert: `overkit: ${(await import("./skills.ts")).describeNextSteps(ctx)}` };
}

async function onCompact(): Promise<CodexHookReply> {
  return {
    message: "Codex is replacing this conversation with a summary. If it loses the thread, type: $handoff plain",
  };
}
