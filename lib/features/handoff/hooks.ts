import { readFirstRequest } from "../../clients/claude/conversation.ts";
import { CONTEXT_LIMIT, type HookInput, type HookReply, isHeadless } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { quietly } from "../../core/failures.ts";
import { processRef } from "../../os/processes.ts";
import { PACKAGE_VARIABLE } from "../../services/launch/relaunch.ts";
import { addToSession, sessionArtifacts } from "../artifacts/catalog.ts";
import { describeArtifacts } from "../artifacts/search.ts";
import { type Arrival, announce, folderSpellings, takePackage } from "./load.ts";
import { excerpt, PART_HOOKS, splitIntoParts } from "./package.ts";
import { readDeparture, readFill, writeLastTurn } from "./session.ts";
import { beaconLitAt, loadedBy, packagePath, readPackage, restIfIdle } from "./store.ts";
import { describeOffer, takeOffer } from "./thresholds.ts";

/** Offers a handoff when the context has passed a threshold. */
export async function onPrompt(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  if (isHeadless(ctx, input) || !isUsersPrompt(input.prompt ?? "")) return undefined;
  const departure = readDeparture(ctx, input.session_id);
  if (departure) return (await import("./leave.ts")).stayOn(ctx, input.session_id, departure);
  const fill = readFill(ctx, input.session_id, input.transcript_path);
  return fill && takeOffer(ctx, input.session_id, fill) ? describeOffer(fill, "/handoff") : undefined;
}

// A command may never reach the model, and nobody need be there for a notification or a peer's message.
function isUsersPrompt(prompt: string): boolean {
  if (prompt.startsWith("/")) return !/^\/[\w:-]+(\s|$)/.test(prompt);
  return !prompt.startsWith("<task-notification") && !prompt.startsWith("<cross-session");
}

/** Notes the window's size for the next prompt, and carries out what a handoff left for the end of the turn. */
export async function onStop(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  const { session_id: sessionId, context_window, background_tasks = [] } = input;
  const windowSize = context_window?.context_window_size;
  writeLastTurn(ctx, sessionId, { windowSize, backgroundTasks: background_tasks.length });
  const departure = readDeparture(ctx, sessionId);
  if (!departure?.switchTo && !departure?.isEnding) return undefined;
  const { finishTurn } = await import("./leave.ts");
  return { message: await finishTurn(ctx, sessionId, departure) };
}

export async function onEnd(ctx: Context, input: HookInput): Promise<undefined> {
  const departure = readDeparture(ctx, input.session_id);
  if (departure) await (await import("./leave.ts")).finishSession(ctx, input, departure);
}

/** Most sessions start with nothing waiting, which one stat can tell. */
export async function onStart(ctx: Context, input: HookInput, hookName: string): Promise<HookReply | undefined> {
  if (beaconLitAt(ctx) === undefined) return undefined;
  return await deliverPart(ctx, input, hookName);
}

/** Gives a new session one part of its package. The hook of the first part also speaks to the user. */
export async function deliverPart(ctx: Context, input: HookInput, hookName: string): Promise<HookReply | undefined> {
  const part = PART_HOOKS.indexOf(hookName as (typeof PART_HOOKS)[number]);
  const arrival = arrivalOf(ctx, input);
  if (!arrival) return undefined;
  const succession = takePackage(ctx, arrival);
  const message = part === 0 ? announce(ctx, arrival, succession, "/handoff restore") : undefined;
  const { taken } = succession;
  if (part === 0 && !taken) restIfIdle(ctx);
  if (!taken) return message ? { message } : undefined;
  if (part === 0 && taken.from) await inheritArtifacts(ctx, taken.from, arrival.sessionId);
  const allowance = { size: CONTEXT_LIMIT, count: PART_HOOKS.length };
  const context = splitIntoParts(readPackage(ctx, taken), packagePath(ctx, taken), allowance)[part];
  return context ? { context, message } : undefined;
}

function arrivalOf(ctx: Context, input: HookInput): Arrival | undefined {
  const isClear = input.source === "clear";
  if (!isClear && (input.source !== "startup" || isHeadless(ctx, input))) return undefined;
  const session = {
    client: "claude",
    sessionId: input.session_id,
    folders: folderSpellings(ctx, input.cwd ?? ctx.cwd),
  } as const;
  if (isClear) return { ...session, inPlaceOf: processRef(Number(ctx.env.CLAUDE_PID)) };
  return { ...session, packageId: ctx.env[PACKAGE_VARIABLE] };
}

async function inheritArtifacts(ctx: Context, from: string, to: string): Promise<void> {
  await quietly(ctx, "inherited artifacts", () => {
    for (const artifact of sessionArtifacts(ctx, from)) addToSession(ctx, to, artifact);
  });
}

const REQUEST_SIZE = 1000;

/** Gives back what a compaction's summary may have dropped: the goal and the artifacts' links. */
export async function onCompact(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  if (input.agent_id) return undefined;
  const artifacts = sessionArtifacts(ctx, input.session_id);
  const blocks = [describeGoal(ctx, input), artifacts.length > 0 && describeArtifacts(ctx, artifacts)].filter(Boolean);
  if (blocks.length === 0) return undefined;
  return { context: excerpt(["Kept from before the compaction.", ...blocks].join("\n\n"), CONTEXT_LIMIT - 10) };
}

function describeGoal(ctx: Context, { session_id, transcript_path }: HookInput): string | undefined {
  const handoff = loadedBy(ctx, session_id);
  if (handoff)
    return `This session began from a handoff with the goal: ${handoff.goal}\nThe package is in ${packagePath(ctx, handoff)}`;
  const request = transcript_path && readFirstRequest(transcript_path);
  return (
    request &&
    `This session began with the request below, which later ones may have replaced.\n${excerpt(request, REQUEST_SIZE)}`
  );
}
