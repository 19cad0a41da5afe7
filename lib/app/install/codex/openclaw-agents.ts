import { applyPatch, configPath, missingAgentsPatch, previewPatch } from "../../../clients/openclaw/host.ts";
import type { Context } from "../../../core/context.ts";
import { canPrompt, confirm } from "../../../core/prompt.ts";
import { oneLine, shownPath } from "../../../core/text.ts";
import { ROLES } from "./roles.ts";

/** Shows what giving OpenClaw the four roles would change, and does it if the user agrees. */
export async function offerOpenClawAgents(ctx: Context, consent: { yes?: boolean; isDryRun: boolean }): Promise<void> {
  const patch = missingAgentsPatch(ctx, Object.fromEntries(ROLES.map(({ name, effort }) => [name, effort])));
  if (!patch) return await ctx.print("OpenClaw already has an agent for each role.");
  const changes = (await previewPatch(ctx, patch)).map((line) => `  ${oneLine(line)}`);
  const file = shownPath(ctx, configPath(ctx));
  const heading = `To add an agent for each role, OpenClaw would rewrite ${file}, without any comments, as follows:`;
  await ctx.print(["", heading, ...changes, "With several agents, some of its commands ask for --agent."].join("\n"));
  if (consent.isDryRun) return;
  if (!consent.yes && !(canPrompt(ctx) && (await confirm(ctx, "Make these changes?", "--yes")))) {
    return await ctx.print(
      "Its agents are unchanged, and the skill works without them. To add them, run again with --yes.",
    );
  }
  await applyPatch(ctx, patch);
  await ctx.print("Added the agents to OpenClaw.");
}
