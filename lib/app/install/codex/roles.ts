// The four roles of the routing policy, and the model that each gets.
import type { Model } from "../../../clients/codex/client.ts";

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

/** An effort that the model lacks would fail the spawn. With an empty catalog the role inherits both settings. */
export function castRole(role: Role, catalog: Model[]): { model?: string; effort?: string } {
  const fitting = role.families.flatMap((family) => catalog.filter(({ slug }) => slug.endsWith(`-${family}`)));
  const model = fitting[0] ?? catalog[0];
  const effort = EFFORTS.slice(0, EFFORTS.indexOf(role.effort) + 1).findLast((one) => model?.efforts.includes(one));
  return { model: model?.slug, effort };
}
