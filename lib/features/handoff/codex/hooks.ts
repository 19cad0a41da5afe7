// The one command behind all of the kit's Codex hooks.

import { recordBucket } from "../../../accounts/codex/meter.ts";
import { callerAccount } from "../../../clients/codex/homes.ts";
import {
  type CodexHookReply,
  formatCodexHookReply,
  parseCodexHookInput,
} from "../../../clients/codex/hook-protocol.ts";
import { isAttended, type RolloutTail, readRolloutTail } from "../../../clients/codex/rollout.ts";
import type { Context } from "../../../core/context.ts";
import { quietly } from "../../../core/failures.ts";
import { announce, folderSpellings, takePackage } from "../load.ts";
import { splitIntoParts } from "../package.ts";
import { beaconLitAt, packagePath, readPackage } from "../store.ts";
import { describeOffer, takeOffer } from "../thresholds.ts";
import { awaitedFor, type Call, findMention } from "./mention.ts";

type Handler = (ctx: Context, call: Call) => Promise<CodexHookReply | undefined>;

const MAX_INPUT_BYTES = 64 * 1024 * 1024;

export const CODEX_HOOKS: Record<string, Handler> = {
  SessionStart: onStart,
  UserPromptSubmit: onPrompt,
  Stop: onStop,
  PreCompact: onCompact,
};

/** It never breaks the session: a failure is logged, and the exit is 0. */
export async function runCodexHook(ctx: Context): Promise<number> {
  await quietly(ctx, "codex hook", async () => {
    const input = parseCodexHookInput(await ctx.stdin(MAX_INPUT_BYTES));
    if (!input) throw new Error("The input was not a Codex hook's JSON of at most 64 MiB.");
    const { hook_event_name: event, transcript_path } = input;
    if (!transcript_path || input.agent_id) return;
    const reply = await CODEX_HOOKS[event]?.(ctx, { ...input, transcript_path });
    if (reply) await ctx.print(formatCodexHookReply(event, reply));
  });
  return 0;
}

/** Gives a new thread the package that is waiting in its folder. Most start with none, which one stat can tell. */
async function onStart(ctx: Context, call: Call): Promise<CodexHookReply | undefined> {
  if (call.source !== "startup" && call.source !== "clear") return undefined;
  if (beaconLitAt(ctx) === undefined) return undefined;
  if (!isAttended(call.transcript_path)) return undefined;
  const reply = await receive(ctx, call.session_id, call.cwd);
  return reply.message ? reply : undefined;
}

/** In UTF-16 units, each of which is at most 3 bytes. */
const PACKAGE_SIZE = 40_000;
/** Codex counts 4 bytes as a token, and cuts the middle out of a hook's context past this many. */
export const CONTEXT_TOKENS = (PACKAGE_SIZE * 3) / 4;

/** Takes the package that waits for Codex in the folder: its text for the model, and a word for the user. */
export async function receive(
  ctx: Context,
  sessionId: string,
  folder: string,
): Promise<{ context?: string; message?: string }> {
  const arrival = { client: "codex", sessionId, folders: folderSpellings(ctx, folder) } as const;
  const succession = takePackage(ctx, arrival);
  const { taken } = succession;
  const allowance = { size: PACKAGE_SIZE, count: 1 };
  return {
    context: taken && splitIntoParts(readPackage(ctx, taken), packagePath(ctx, taken), allowance)[0],
    message: announce(ctx, arrival, succession, "$handoff restore"),
  };
}

const UNREADABLE =
  "The server could not read this thread's encrypted history, which happens after a change of login, so this prompt " +
  "was not sent.\nTo go on in a new thread, type: $handoff plain\nTo try again as it is, send the prompt once more.";

/** Serves the handoff skills, and offers a handoff when the thread is filling up or cannot go on. */
async function onPrompt(ctx: Context, call: Call): Promise<CodexHookReply | undefined> {
  const tail = readRolloutTail(call.transcript_path);
  const mention = findMention(call.prompt ?? "");
  if (mention) return await (await import("./skills.ts")).serveMention(ctx, call, mention, tail);
  const reply = await advise(ctx, call, tail);
  return reply && isAttended(call.transcript_path) ? reply : undefined;
}

async function advise(ctx: Context, call: Call, tail: RolloutTail): Promise<CodexHookReply | undefined> {
  const { failure, fill } = tail;
  if (failure === "unreadable-history") return { block: UNREADABLE };
  const atLimit = failure === "limit" && (await import("./skills.ts")).describeLimit(ctx, tail);
  if (atLimit) return { message: atLimit };
  if (!fill || !takeOffer(ctx, call.session_id, fill)) return undefined;
  const { context, message } = describeOffer(fill, "$handoff");
  return {
    context: `${context} Only their typing $handoff starts one.`,
    message: fill.percent === undefined ? message : `Context ${100 - fill.percent}% left. ${message}`,
  };
}

/** Keeps the turn's limits for the meters, and saves the package that it was asked for. */
async function onStop(ctx: Context, call: Call): Promise<CodexHookReply | undefined> {
  await quietly(ctx, "codex meter", () => {
    const { bucket } = readRolloutTail(call.transcript_path);
    if (bucket) recordBucket(ctx, callerAccount(ctx), bucket);
  });
  const client = awaitedFor(ctx, call);
  return client && (await (await import("./skills.ts")).saveReply(ctx, call, client));
}

async function onCompact(): Promise<CodexHookReply> {
  return {
    message: "Codex is replacing this conversation with a summary. If it loses the thread, type: $handoff plain",
  };
}
