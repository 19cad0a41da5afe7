import { version } from "../../../../package.json";
import { defineCommand } from "../../../core/command.ts";
import { requireSetting } from "../../../core/settings.ts";
import { chooseSource } from "../../../features/update/source.ts";
import {
  applyParts,
  describeChanges,
  finishParts,
  hasChanges,
  inspectParts,
} from "../../../services/installer/engine.ts";
import { offerOpenClawAgents } from "../../install/codex/policy.ts";
import { refuseNewerData } from "../../install/data.ts";
import { keepExportedFolder, withExportedFolder } from "../../install/default-folder.ts";
import { PARTS } from "../../install/table.ts";
import { offerMigration } from "../../migrate/migration.ts";
import { SETTINGS } from "../../settings/table.ts";

export default defineCommand({
  summary: "Put the executables in place, and set up Claude Code, Codex and the shell",
  examples: ["overkit install", "overkit install --statusline", "overkit install --dry-run"],
  args: {
    statusline: { type: "boolean", description: "Replace your own statusline until you uninstall" },
    openclaw: { type: "boolean", description: "Give OpenClaw the routing skill, and offer it an agent for each role" },
    yes: { type: "boolean", alias: "y", description: "Add OpenClaw's agents without asking" },
    source: { type: "string", description: "Where updates come from: a checkout, git URL, or release folder or URL" },
    "dry-run": { type: "boolean", description: "Show what would change, and change nothing" },
  },
  async run(caller, { args }) {
    refuseNewerData(caller);
    const ctx = withExportedFolder(caller) ?? caller;
    // A part may read a setting only after the edits, when it is too late to refuse a broken file.
    for (const setting of SETTINGS) requireSetting(ctx, setting);
    const isDryRun = args["dry-run"] === true;
    const source = await chooseSource(ctx, args.source);
    const choices = { source, statusline: args.statusline ? ("overkit" as const) : undefined, openclaw: args.openclaw };
    const statuses = await (isDryRun ? inspectParts : applyParts)(ctx, PARTS, choices);
    const paragraphs = describeChanges(ctx, statuses, isDryRun);
    if (!hasChanges(statuses)) paragraphs.push(`overkit ${version} is already installed. Nothing to change.`);
    else if (!isDryRun) paragraphs.push(`overkit ${version} is installed. In open sessions, type /reload-plugins.`);
    await ctx.print(paragraphs.join("\n\n"));
    if (!isDryRun && ctx !== caller) await keepExportedFolder(caller, ctx);
    if (!isDryRun) await finishParts(ctx, PARTS);
    if (args.openclaw) await offerOpenClawAgents(ctx, { yes: args.yes, isDryRun });
    await offerMigration(ctx, isDryRun);
  },
});
