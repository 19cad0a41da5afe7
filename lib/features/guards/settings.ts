import type { Context } from "../../core/context.ts";
import { checkSetting, numberSetting, readSetting, switchSetting, textSetting } from "../../core/settings.ts";
import { oneLine } from "../../core/text.ts";

export const ROUTING_GUARD = switchSetting({
  key: "guards.routing",
  description: "On a top-tier session, block a subagent or a Workflow agent() call that names no model",
  default: false,
});

export const TOP_TIER = textSetting({
  key: "guards.topTier",
  description: "The models that the routing guard protects, as parts of their ids with commas between them",
  default: "fable",
});

export const LOOP_GUARD = switchSetting({
  key: "guards.loop",
  description: "Tell the model when one tool call keeps failing in the same way",
  default: false,
});

export const LOOP_MAX = numberSetting({
  key: "guards.loopMax",
  description: "How many identical failures in a row trigger the loop guard. SWAP_LOOP_MAX overrides it",
  default: 3,
  min: 1,
  max: 1000,
});

/** Whether OVERCLAUDE_ROUTE_GUARD turns the routing guard off, whatever the setting says. */
export function isRoutingOffInEnvironment(ctx: Context): boolean {
  return /^(off|false|no|0)$/i.test(ctx.env.OVERCLAUDE_ROUTE_GUARD?.trim() ?? "");
}

export function loopMax(ctx: Context): number {
  const typed = ctx.env.SWAP_LOOP_MAX?.trim();
  return Math.ceil(typed ? checkSetting({ ...LOOP_MAX, key: "SWAP_LOOP_MAX" }, typed) : readSetting(ctx, LOOP_MAX));
}

export function describeRoutingGuard(ctx: Context): string {
  if (!readSetting(ctx, ROUTING_GUARD)) return "The routing guard is off. To turn it on, type: /swap guard on";
  if (isRoutingOffInEnvironment(ctx)) return "The routing guard is off here, because of OVERCLAUDE_ROUTE_GUARD.";
  const tier = oneLine(readSetting(ctx, TOP_TIER));
  return `The routing guard is on: in a session on ${tier}, a subagent must name its model. To turn it off, type: /swap guard off`;
}
