// The routing policy: its four roles, the model for each, and the skills that give it to Codex and to other hosts.

import { join } from "node:path";
import answered from "../../../assets/codex/answered.md" with { type: "text" };
import dispatch from "../../../assets/codex/dispatch.md" with { type: "text" };
import handoff from "../../../assets/codex/handoff.md" with { type: "text" };
import policy from "../../../assets/codex/policy.md" with { type: "text" };
import portableDispatch from "../../../assets/codex/portable-dispatch.md" with { type: "text" };
import ultracode from "../../../assets/codex/ultracode.md" with { type: "text" };
import type { Model } from "../../../clients/codex/definitions.ts";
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

export type Role = {
  name: string;
  description: string;
  instructions: string;
  effort: string;
  /** The last word of a model's name, the best fit first. */
  families: string[];
};

const EFFORTS = ["low", "medium", "high", "xhigh"];

export const ROLES: Role[] = [
  {
    name: "scout",
    description: "Finds and lists things quickly, and changes nothing",
    instructions:
      "Find what the brief asks for and change no file. Give a path and line for each finding, and say where you looked in vain.",
    effort: "low",
    families: ["luna", "terra"],
  },
  {
    name: "worker",
    description: "Makes one well-defined change and tests it",
    instructions:
      "Make the change in the brief, touching only the files that it allows. Run its check. Report what you changed and what the check printed.",
    effort: "medium",
    families: ["terra", "sol"],
  },
  {
    name: "reviewer",
    description: "Looks for faults in a finished change, and changes nothing",
    instructions:
      "Try to show that the work is wrong, and change no file. List faults, the worst first, each with its place and an input that shows it. If you find none, say what you checked.",
    effort: "high",
    families: ["sol", "astra"],
  },
  {
    name: "judge",
    description: "Settles a disagreement or a hard decision from the evidence",
    instructions:
      "Check each side's evidence yourself, and change no file. Give one ruling, its reasons, and what would overturn it.",
    effort: "xhigh",
    families: ["sol", "astra"],
  },
];

/**
 * Codex cannot start an agent with an effort that its model lacks, so the next lower one is used.
 * With an empty catalog the role inherits both settings.
 */
export function modelForRole(role: Role, catalog: Model[]): { model?: string; effort?: string } {
  const fitting = role.families.flatMap((family) => catalog.filter(({ slug }) => slug.endsWith(`-${family}`)));
  const model = fitting[0] ?? catalog[0];
  const effort = EFFORTS.slice(0, EFFORTS.indexOf(role.effort) + 1).findLast((one) => model?.efforts.includes(one));
  return { model: model?.slug, effort };
}

const PORTABLE_SKILL_NAME = "overkit-ultracode";

export const CODEX_POLICY = `${policy}\n${dispatch.trimEnd()}`;

const ROLE_RULES = ROLES.map(({ name, instructions }) => `- ${name}: ${instructions}`).join("\n");

const PORTABLE_SKILL = fill(ultracode, {
  name: PORTABLE_SKILL_NAME,
  policy: `${policy}\n${portableDispatch}\n${ROLE_RULES}`,
});

/** Each skill's name, and its SKILL.md. */
export const CODEX_SKILLS: [name: string, text: string][] = [
  skill("handoff", handoff, { client: "Codex" }),
  skill("handoff-claude", handoff, { client: "Claude Code" }),
  skill("handoff-status", answered, { purpose: "Show how full the context is, and which handoff is waiting here." }),
  skill("handoff-cancel", answered, { purpose: "Stop the handoff that is waiting in this folder from loading." }),
  skill("ultracode", ultracode, { policy: CODEX_POLICY }),
];

function skill(name: string, template: string, values: Record<string, string>): [string, string] {
  return [name, fill(template, { name, ...values })];
}

function fill(template: string, values: Record<string, string>): string {
  return template.replace(/\{\{(\w+)\}\}/g, (whole, key: string) => values[key] ?? whole);
}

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
