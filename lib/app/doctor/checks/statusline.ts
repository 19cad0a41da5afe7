import { defaultProfile } from "../../../clients/claude/profile.ts";
import { readUserSettings } from "../../../clients/claude/user-settings.ts";
import type { Context } from "../../../core/context.ts";
import { installedExecutable } from "../../../core/paths.ts";
import { shellQuote } from "../../../core/text.ts";
import type { Diagnosis } from "../../../services/installer/problem.ts";
import { tryOut } from "../trial.ts";
import { reinstall } from "./install.ts";

const MODEL = "Checkup";

export default async function examineStatusline(ctx: Context): Promise<Diagnosis> {
  const command = readUserSettings(defaultProfile(ctx)).statusLine?.command;
  if (command === undefined) return { problems: [] };
  const ours = installedExecutable(ctx.paths, "statusline");
  if (!command.includes(shellQuote(ours))) {
    return { summary: "your own. For overkit's: overkit install --statusline", problems: [] };
  }
  const { stdout, failure } = await tryOut(ctx, [ours], { model: { display_name: MODEL } });
  if (!failure && stdout.includes(MODEL)) return { summary: "it draws", problems: [] };
  const problem = `The statusline fails. ${failure ?? "It draws nothing."}`;
  return { problems: [{ problem, fix: "Run: overkit install", repair: reinstall }] };
}
