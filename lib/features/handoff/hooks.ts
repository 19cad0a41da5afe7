// Claude Code's handoff hooks. leave.ts is loaded only when needed, to keep an ordinary turn fast.

import { readFirstRequest } from "../../clients/claude/conversation.ts";
import { CONTEXT_LIMIT, type HookInput, type HookReply, isHeadless } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { finishAfterExit } from "../../core/workers.ts";
import { processRef } from "../../os/processes.ts";
import { PACKAGE_VARIABLE } from "../../services/launch/relaunch.ts";
import { sessionArtifacts } from "../artifacts/catalog.ts";
import { describeArtifacts } from "../artifacts/search.ts";
import { folderSpellings, loadPackage } from "./load.ts";
import { excerpt, PART_HOOKS } from "./package.ts";
import { readContextSize, readPendingExit, writeLastTurn } from "./session.ts";
import { loadedBy, markerTime, packagePath } from "./store.ts";
import { describeOffer, takeOffer } from "./thresholds.ts";

const QUOTED_REQUEST_SIZE = 1000;

/** Offers a handoff when the context has passed a threshold. */
export async function onPrompt(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  if (isHeadless(ctx, input) || !isUsersPrompt(input.prompt ?? "")) return undefined;
  const exit = readPendingExit(ctx, input.session_id);
  if (exit) return (await import("./leave.ts")).keepSessionOpen(ctx, input.session_id, exit);
  const fill = readContextSize(ctx, input.session_id, input.transcript_path);
  return fill && takeOffer(ctx, input.session_id, fill) ? describeOffer(fill, "/handoff") : undefined;
}

// A slash command may never reach the model. A notification or a session's message can come while the user is away.
function isUsersPrompt(prompt: string): boolean {
  if (prompt.startsWith("/")) return !/^\/[\w:-]+(\s|$)/.test(prompt);
  return !prompt.startsWith("<task-notification") && !prompt.startsWith("<cross-session");
}

/** Records the window's size for the next prompt, and makes the switch or exit that a handoff put off until now. */
export async function onStop(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  const { session_id: sessionId, context_window, background_tasks = [] } = input;
  const windowSize = context_window?.context_window_size;
  writeLastTurn(ctx, sessionId, { windowSize, backgroundTasks: background_tasks.length });
  const exit = readPendingExit(ctx, sessionId);
  if (!exit?.switchTo && !exit?.isEnding) return undefined;
  const { finishTurn } = await import("./leave.ts");
  return { message: await finishTurn(ctx, sessionId, exit) };
}

export async function onEnd(ctx: Context, input: HookInput): Promise<undefined> {
  const exit = readPendingExit(ctx, input.session_id);
  if (exit) await finishAfterExit(ctx, "finish-session", [input, exit]);
}

/** Gives a new session the part of its package that this hook carries. */
export async function onStart(ctx: Context, input: HookInput, hookName: string): Promise<HookReply | undefined> {
  if (markerTime(ctx) === undefined) return undefined;
  const isClear = input.source === "clear";
  if (!isClear && (input.source !== "startup" || isHeadless(ctx, input))) return undefined;
  const folders = folderSpellings(ctx, input.cwd ?? ctx.cwd);
  const own = isClear
    ? { inPlaceOf: processRef(Number(ctx.env.CLAUDE_PID)) }
    : { packageId: ctx.env[PACKAGE_VARIABLE] };
  const session = { client: "claude", sessionId: input.session_id, folders, ...own } as const;
  return await loadPackage(ctx, session, PART_HOOKS.indexOf(hookName as (typeof PART_HOOKS)[number]));
}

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
    `This session began with the request below, which later ones may have replaced.\n${excerpt(request, QUOTED_REQUEST_SIZE)}`
  );
}
