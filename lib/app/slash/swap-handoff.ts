// /swap <account> handoff. The skill that then runs is /swap's, so the model is given the handoff's own steps besides.
import skill from "../../assets/skills/handoff.md" with { type: "text" };
import type { Context } from "../../core/context.ts";
import type { TypedCall, TypedReply } from "../../core/typed-command.ts";
import { withPaths } from "../install/plugin.ts";
import handoff from "./handoff.ts";

export default async function swapHandoff(ctx: Context, call: TypedCall): Promise<TypedReply> {
  const reply = await handoff(ctx, call);
  if (reply.answer !== undefined) return reply;
  const steps = withPaths(ctx, "handoff.md", skill.replace(/^---\n.*?\n---\n/s, ""));
  return { context: `The user has asked for a handoff.\n${steps.replace("$ARGUMENTS", () => call.text)}` };
}
