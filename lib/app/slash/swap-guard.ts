import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { saveSetting } from "../../core/save-setting.ts";
import { readSetting } from "../../core/settings.ts";
import { oneLine } from "../../core/text.ts";
import type { TypedCall, TypedReply } from "../../core/typed-command.ts";
import { isRoutingOffInEnvironment, ROUTING_GUARD, TOP_TIER } from "../../features/guards/settings.ts";

export default async function guard(ctx: Context, call: TypedCall): Promise<TypedReply> {
  const word = call.text.toLowerCase() || "status";
  if (word === "on" || word === "off") await saveSetting(ctx, ROUTING_GUARD, word);
  else if (word !== "status") {
    throw new KitError("UsageError", `"${oneLine(call.text)}" is neither on nor off.`, "Type: /swap guard on|off");
  }
  return { answer: describeRoutingGuard(ctx) };
}

export function describeRoutingGuard(ctx: Context): string {
  if (!readSetting(ctx, ROUTING_GUARD)) return "The routing guard is off. To turn it on, type: /swap guard on";
  if (isRoutingOffInEnvironment(ctx)) return "The routing guard is off here, because of OVERCLAUDE_ROUTE_GUARD.";
  const tier = oneLine(readSetting(ctx, TOP_TIER));
  return `The routing guard is on: in a session on ${tier}, a subagent must name its model. To turn it off, type: /swap guard off`;
}
