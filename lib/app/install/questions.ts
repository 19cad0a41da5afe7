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
import { ask } from "../../core/input.ts";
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
    choices[name] = (await ask(ctx, question, `--${name}`, { type: "confirm", initial })) === true;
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
    const options = [
      { value: "own", label: "Only mine" },
      { value: "both", label: "Mine, with overkit's rows added" },
      { value: "overkit", label: "Only overkit's, until I uninstall it" },
    ];
    const answer = await ask(ctx, QUESTIONS.ownStatusline, "--statusline", { type: "select", options });
    return answer as InstallChoices["statusline"];
  }
  if (readUserSettings(defaultProfile(ctx)).statusLine) return undefined;
  return (await ask(ctx, QUESTIONS.statusline, "--statusline", { type: "confirm", initial: true })) ? "overkit" : "own";
}

async function askAlias(ctx: Context): Promise<string | undefined> {
  // Reading the roster would make the data folder.
  const hasAccounts = existsSync(ctx.paths.data) && readRoster(ctx).accounts.length > 0;
  const email = identityOf(readGlobalConfig(defaultProfile(ctx)))?.emailAddress;
  if (hasAccounts || hasClaudeSwap(ctx) || !email) return undefined;
  for (;;) {
    const options = { type: "text", placeholder: FIRST_ALIAS, default: FIRST_ALIAS } as const;
    const typed = await ask(ctx, `A short name for ${oneLine(email)}, such as work:`, "--alias", options);
    try {
      return checkAlias(typed, []);
    } catch (error) {
      await ctx.notice(describeExpected(error));
    }
  }
}
