// What install asks in a terminal. A flag answers a question, and so does an earlier install.

import { existsSync } from "node:fs";
import { hasClaudeSwap } from "../../accounts/logins/other-manager.ts";
import { checkAlias } from "../../accounts/logins/registration.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { identityOf, readGlobalConfig } from "../../clients/claude/global-config.ts";
import { defaultProfile } from "../../clients/claude/profile.ts";
import { readUserSettings } from "../../clients/claude/user-settings.ts";
import { codexHomes } from "../../clients/codex/homes.ts";
import type { Context } from "../../core/context.ts";
import { describeExpected } from "../../core/errors.ts";
import { askText, askToPick, askYesOrNo } from "../../core/input.ts";
import { settingState } from "../../core/settings.ts";
import { oneLine } from "../../core/text.ts";
import { type Answers, choiceOf } from "../../services/installer/manifest.ts";
import type { InstallChoices } from "../../services/installer/part.ts";
import { STATUSLINE_USE } from "../../views/statusline/settings.ts";
import { foreignStatusline } from "./claude.ts";
import { FIRST_ALIAS } from "./data.ts";

const QUESTIONS = {
  statusline: "Show your accounts' limits in Claude Code's statusline?",
  ownStatusline: "You have a statusline of your own. What should Claude Code show?",
  policy: "Send subagents to cheaper models? This adds a policy to CLAUDE.md, and blocks those that name no model.",
  codex: "Set up Codex for handoffs and delegation? This adds hooks, skills, roles and a footer.",
};

/** The choices, with the user's answer to each one that is still open. */
export async function askOpenChoices(ctx: Context, given: InstallChoices): Promise<InstallChoices> {
  const choices = { ...given, statusline: given.statusline ?? (await askStatusline(ctx)) };
  const askIfOpen = async (name: keyof Answers, question: string, initial: boolean): Promise<void> => {
    if (choiceOf(ctx, name, given) !== undefined) return;
    choices[name] = await askYesOrNo(ctx, question, `--${name}`, initial);
  };
  await askIfOpen("policy", QUESTIONS.policy, false);
  if (codexHomes(ctx).length > 0) {
    const instructions = choiceOf(ctx, "policy", choices) ? " The policy goes in AGENTS.md." : "";
    await askIfOpen("codex", QUESTIONS.codex + instructions, true);
  }
  return { ...choices, alias: given.alias ?? (await askAlias(ctx)) };
}

async function askStatusline(ctx: Context): Promise<InstallChoices["statusline"]> {
  if (settingState(ctx, STATUSLINE_USE).isSet) return undefined;
  if (foreignStatusline(ctx) !== undefined) {
    const options = {
      own: "Only mine",
      both: "Mine, with overkit's rows added",
      overkit: "Only overkit's, until I uninstall it",
    };
    return (await askToPick(ctx, QUESTIONS.ownStatusline, "--statusline", options)) as InstallChoices["statusline"];
  }
  if (readUserSettings(defaultProfile(ctx)).statusLine) return undefined;
  return (await askYesOrNo(ctx, QUESTIONS.statusline, "--statusline", true)) ? "overkit" : "own";
}

async function askAlias(ctx: Context): Promise<string | undefined> {
  // Reading the roster would make the data folder.
  const hasAccounts = existsSync(ctx.paths.data) && readRoster(ctx).accounts.length > 0;
  const email = identityOf(readGlobalConfig(defaultProfile(ctx)))?.emailAddress;
  if (hasAccounts || hasClaudeSwap(ctx) || !email) return undefined;
  for (;;) {
    const typed = await askText(ctx, `A short name for ${oneLine(email)}, such as work:`, "--alias", FIRST_ALIAS);
    try {
      return checkAlias(typed, []);
    } catch (error) {
      await ctx.notice(describeExpected(error));
    }
  }
}
