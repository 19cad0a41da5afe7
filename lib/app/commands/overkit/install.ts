import { version } from "../../../../package.json";
import { checkAlias } from "../../../accounts/logins/registration.ts";
import { defineCommand } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { canPrompt } from "../../../core/input.ts";
import { requireSetting } from "../../../core/settings.ts";
import { chooseSource } from "../../../features/update/source.ts";
import {
  applyParts,
  describeChanges,
  finishParts,
  hasChanges,
  inspectParts,
} from "../../../services/installer/engine.ts";
import type { InstallChoices } from "../../../services/installer/part.ts";
import { offerOpenClawAgents } from "../../install/codex/policy.ts";
import { refuseNewerData } from "../../install/data.ts";
import { keepExportedFolder, withExportedFolder } from "../../install/default-folder.ts";
import { askOpenChoices } from "../../install/questions.ts";
import { PARTS } from "../../install/table.ts";
import { offerMigration } from "../../migrate/migration.ts";
import { SETTINGS } from "../../settings/table.ts";

export default defineCommand({
  summary: "Put the executables in place, and set up Claude Code, Codex and the shell",
  examples: [
    "overkit install",
    "overkit install --alias work --statusline --no-policy --codex",
    "overkit install --dry-run",
  ],
  args: {
    statusline: {
      type: "boolean",
      description: "Show overkit's statusline, even in place of your own",
      negativeDescription: "Leave the statusline alone",
    },
    "add-rows": { type: "boolean", description: "Keep your own statusline, and add overkit's rows to it" },
    policy: {
      type: "boolean",
      description: "Add the routing policy to CLAUDE.md, and turn on its guard",
      negativeDescription: "Do without the policy and its guard",
    },
    codex: {
      type: "boolean",
      description: "Give Codex overkit's hooks, skills, roles, footer and policy",
      negativeDescription: "Leave Codex alone",
    },
    alias: { type: "string", description: "A short name for the login that becomes your first account" },
    openclaw: { type: "boolean", description: "Give OpenClaw the routing skill, and offer it an agent for each role" },
    yes: { type: "boolean", alias: "y", description: "Ask nothing, and with --openclaw add its agents" },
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
    const { policy, codex, openclaw } = args;
    const alias = args.alias === undefined ? undefined : checkAlias(args.alias, []);
    const given = {
      source,
      statusline: statuslineOf(args.statusline, args["add-rows"]),
      policy,
      codex,
      openclaw,
      alias,
    };
    const mayAsk = canPrompt(ctx) && !isDryRun && !args.yes;
    const choices = mayAsk ? await askOpenChoices(ctx, given) : given;
    const statuses = await (isDryRun ? inspectParts : applyParts)(ctx, PARTS, choices);
    const paragraphs = describeChanges(ctx, statuses, isDryRun);
    if (!hasChanges(statuses)) paragraphs.push(`overkit ${version} is already installed. Nothing to change.`);
    else if (!isDryRun) paragraphs.push(`overkit ${version} is installed. In open sessions, type /reload-plugins.`);
    await ctx.print(paragraphs.join("\n\n"));
    if (!isDryRun && ctx !== caller) await keepExportedFolder(caller, ctx);
    if (!isDryRun) await finishParts(ctx, PARTS, choices);
    if (args.openclaw) await offerOpenClawAgents(ctx, { yes: args.yes, isDryRun });
    await offerMigration(ctx, mayAsk);
  },
});

function statuslineOf(showsOurs: boolean | undefined, addsRows: boolean | undefined): InstallChoices["statusline"] {
  if (showsOurs === undefined) return addsRows ? "both" : undefined;
  if (addsRows) throw new KitError("UsageError", "Give only one of --statusline, --no-statusline and --add-rows.");
  return showsOurs ? "overkit" : "own";
}
