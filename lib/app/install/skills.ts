// What goes into Claude Code's skills folder besides the hooks. Import each text from lib/assets `with { type: "text" }`.
// In any of them, `{{swap-guard}}` becomes that executable's installed path, and likewise for the others: as one shell
// word in a .md file, and as the inside of a double-quoted string anywhere else.

import followup from "../../assets/skills/followup.md" with { type: "text" };
import handoff from "../../assets/skills/handoff.md" with { type: "text" };
import queue from "../../assets/skills/queue.md" with { type: "text" };
import swap from "../../assets/skills/swap.md" with { type: "text" };
import { COMMANDS_PLUGIN } from "./commands-plugin.ts";

/** The plugin's skills: each name, and its SKILL.md. */
export const SKILLS: Record<string, string> = { swap, handoff, queue, followup };

/** Further files, by their path under ~/.claude/skills. The plugin's own folder there is `overkit`. */
export const EXTRA_FILES: Record<string, string> = { ...COMMANDS_PLUGIN };
