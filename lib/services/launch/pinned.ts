import { type Account, accountName, homeOf } from "../../accounts/logins/account.ts";
import { requireWorkingLogin } from "../../accounts/logins/switch.ts";
import { readMetered } from "../../accounts/usage/record.ts";
import { accountWarnings, settingsWarnings } from "../../accounts/usage/warnings.ts";
import { activeLoginOverrides } from "../../clients/claude/login-override.ts";
import { defaultProfile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { launchClaude } from "./launcher.ts";

/** Runs Claude Code in the account's home, after saying what stands in its way. `force` tries a dead login too. */
export async function runPinned(
  ctx: Context,
  account: Account,
  argv: string[],
  { force, project }: { force?: boolean; project?: string },
): Promise<number> {
  if (!force) requireWorkingLogin(account, ctx.now());
  const warnings = [
    ...activeLoginOverrides(ctx).map((name) => `${name} is left out, so that ${accountName(account)} is used.`),
    ...settingsWarnings(account.adopted ? homeOf(account) : defaultProfile(ctx)),
    ...accountWarnings(readMetered(ctx, account), ctx.now()),
  ];
  for (const warning of warnings) await ctx.notice(warning);
  return await launchClaude(ctx, argv, account.id, project);
}
