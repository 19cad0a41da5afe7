import { recordBucket } from "../../../accounts/codex/meter.ts";
import { callerAccount } from "../../../clients/codex/homes.ts";
import type { CodexHookReply } from "../../../clients/codex/hook-protocol.ts";
import { readRolloutTail } from "../../../clients/codex/rollout.ts";
import type { Context } from "../../../core/context.ts";
import { quietly } from "../../../core/failures.ts";
import { awaitedFor } from "./awaited.ts";
import type { Call } from "./hook.ts";

/** Keeps the turn's limits for the meters, and saves the package that it was asked for. */
export default async function onStop(ctx: Context, call: Call): Promise<CodexHookReply | undefined> {
  await quietly(ctx, "codex meter", () => {
    const { bucket } = readRolloutTail(call.transcript_path);
    if (bucket) recordBucket(ctx, callerAccount(ctx), bucket);
  });
  const client = awaitedFor(ctx, call);
  return client && (await (await import("./save.ts")).saveReply(ctx, call, client));
}
