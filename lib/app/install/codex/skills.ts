// The texts that Codex, or another host, is given.
import answered from "../../../assets/codex/answered.md" with { type: "text" };
import dispatch from "../../../assets/codex/dispatch.md" with { type: "text" };
import handoff from "../../../assets/codex/handoff.md" with { type: "text" };
import policy from "../../../assets/codex/policy.md" with { type: "text" };
import portableDispatch from "../../../assets/codex/portable-dispatch.md" with { type: "text" };
import ultracode from "../../../assets/codex/ultracode.md" with { type: "text" };
import { ROLES } from "./roles.ts";

export const PORTABLE_SKILL_NAME = "overkit-ultracode";

export const CODEX_POLICY = `${policy}\n${dispatch.trimEnd()}`;

const ROLE_RULES = ROLES.map(({ name, instructions }) => `- ${name}: ${instructions}`).join("\n");

export const PORTABLE_SKILL = fill(ultracode, {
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
