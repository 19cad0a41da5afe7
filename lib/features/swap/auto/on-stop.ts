import { readRoster } from "../../../accounts/logins/roster.ts";
import { readMetered } from "../../../accounts/usage/record.ts";
import type { Context } from "../../../core/context.ts";
import { readSetting } from "../../../core/settings.ts";
import { startTick } from "../../../services/scheduler/tick.ts";
import { usedPercent } from "./decide.ts";
import { AUTO_SWAP, readPolicy } from "./settings.ts";

/** A busy user's sessions are seldom idle when a tick comes, but each one is at the end of its turn. */
export default async function checkBetweenTurns(ctx: Context): Promise<undefined> {
  if (!readSetting(ctx, AUTO_SWAP)) return;
  const { live } = readRoster(ctx);
  const policy = readPolicy(ctx);
  const used = live && usedPercent(readMetered(ctx, live), policy, ctx.now());
  if ((used ?? 0) >= policy.threshold) startTick(ctx, ["auto-swap"]);
}
