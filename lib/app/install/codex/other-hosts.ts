// The routing policy for hosts other than Codex: a portable skill, and OpenClaw's copy of it and its agents.
import { join } from "node:path";
import {
  applyPatch,
  configPath,
  missingAgentsPatch,
  previewPatch,
  requireOpenClaw,
  skillsFolder,
} from "../../../clients/openclaw/host.ts";
import type { Context } from "../../../core/context.ts";
import { canPrompt, confirm } from "../../../core/input.ts";
import { oneLine, shownPath } from "../../../core/text.ts";
import { readManifest } from "../../../services/installer/manifest.ts";
import type { Part } from "../../../services/installer/part.ts";
import { PORTABLE_SKILL, PORTABLE_SKILL_NAME, ROLES } from "./policy.ts";

const OPENCLAW = "OpenClaw";

export const portableSkillPart: Part = {
  name: "Portable skill",
  edits: (ctx) => [{ kind: "file", path: join(skillPath(ctx), "SKILL.md"), content: PORTABLE_SKILL }],
};

/** Once asked for, the skill is kept up to date by every install. */
export const openClawPart: Part = {
  name: OPENCLAW,
  edits(ctx, { openclaw }) {
    if (openclaw) requireOpenClaw(ctx);
    const path = openclaw ? join(skillsFolder(ctx), PORTABLE_SKILL_NAME, "SKILL.md") : installedCopy(ctx);
    return path ? [{ kind: "file", path, content: PORTABLE_SKILL, keepsUserVersion: true }] : [];
  },
  // Deleting an agent deletes its workspace and sessions too.
  beforeUninstall: (ctx) =>
    installedCopy(ctx)
      ? ["OpenClaw keeps its agents. To delete one, with its workspace: openclaw agents delete scout"]
      : [],
};

export function skillPath(ctx: Context): string {
  return join(ctx.paths.program, "skills", PORTABLE_SKILL_NAME);
}

function installedCopy(ctx: Context): string | undefined {
  return readManifest(ctx).entries.find(({ part }) => part === OPENCLAW)?.path;
}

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
