import { join } from "node:path";
import { requireOpenClaw, skillsFolder } from "../../../clients/openclaw/host.ts";
import type { Context } from "../../../core/context.ts";
import { readManifest } from "../../../services/installer/manifest.ts";
import type { Part } from "../../../services/installer/part.ts";
import { PORTABLE_SKILL, PORTABLE_SKILL_NAME } from "./skills.ts";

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
    return path ? [{ kind: "file", path, content: PORTABLE_SKILL, yields: true }] : [];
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
