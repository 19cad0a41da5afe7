import { CONTEXT_LIMIT, type HookInput, type HookReply, isHeadless } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { quietly } from "../../core/failures.ts";
import { processRef } from "../../os/processes.ts";
import { PACKAGE_VARIABLE } from "../../services/launch/relaunch.ts";
import { announce, folderSpellings, takePackage } from "./arrive.ts";
import { PART_HOOKS } from "./hooks.ts";
import { splitIntoParts } from "./parts.ts";
import { packagePath, readPackage, restIfIdle } from "./store.ts";
import type { Arrival } from "./succession.ts";

/** Gives a new session one part of its package. The hook of the first part also speaks to the user. */
export async function deliverPart(ctx: Context, input: HookInput, hookName: string): Promise<HookReply | undefined> {
  const part = PART_HOOKS.indexOf(hookName);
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
  const { addToSession, sessionArtifacts } = await import("../artifacts/catalog.ts");
  await quietly(ctx, "inherited artifacts", () => {
    for (const artifact of sessionArtifacts(ctx, from)) addToSession(ctx, to, artifact);
  });
}
