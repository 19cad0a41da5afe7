import { readFirstRequest } from "../../clients/claude/conversation.ts";
import { CONTEXT_LIMIT, type HookInput, type HookReply } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { sessionArtifacts } from "../artifacts/catalog.ts";
import { excerpt } from "./parts.ts";
import { loadedBy, packagePath } from "./store.ts";

const REQUEST_SIZE = 1000;

/** Gives back what a compaction's summary may have dropped: the goal and the artifacts' links. */
export default async function onCompact(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  if (input.agent_id) return undefined;
  const artifacts = sessionArtifacts(ctx, input.session_id);
  const blocks = [
    describeGoal(ctx, input),
    artifacts.length > 0 && (await import("./kept-artifacts.ts")).describeArtifacts(ctx, artifacts),
  ].filter(Boolean);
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
