import { homeOf } from "../../../accounts/logins/account.ts";
import { accountOfProfile, readRoster } from "../../../accounts/logins/roster.ts";
import { activeLoginOverrides, headlessLoginOverrides } from "../../../clients/claude/login-override.ts";
import { callerProfile, defaultProfile } from "../../../clients/claude/profile.ts";
import { CODEX_LOGIN_OVERRIDES } from "../../../clients/codex/client.ts";
import { codexAccounts } from "../../../clients/codex/homes.ts";
import type { Context } from "../../../core/context.ts";
import { followLinks } from "../../../core/files.ts";
import type { Diagnosis, Problem } from "../../../services/installer/problem.ts";

export default function examineOverrides(ctx: Context): Diagnosis {
  const roster = readRoster(ctx);
  const unset = (name: string, effect: string): Problem => ({
    problem: `${name} is set, and ${effect}.`,
    fix: `Take it out of your shell's start-up files, and run: unset ${name}`,
  });
  const own = callerProfile(ctx);
  const isAstray = !own.isDefault && !accountOfProfile(roster, own);
  const profiles = [defaultProfile(ctx), ...roster.accounts.filter(({ adopted }) => adopted).map(homeOf)];
  const codexOverrides = codexAccounts(ctx).length > 0 ? CODEX_LOGIN_OVERRIDES.filter((name) => ctx.env[name]) : [];
  return {
    summary: "nothing outranks the login",
    problems: [
      ...activeLoginOverrides(ctx).map((name) => unset(name, "outranks the account that you switch to")),
      ...codexOverrides.map((name) => unset(name, "can outrank the Codex account that you choose")),
      ...(isAstray ? [unset("CLAUDE_CONFIG_DIR", "names no account's folder, so no swap reaches sessions there")] : []),
      ...profiles
        .flatMap((profile) => headlessLoginOverrides(profile, ctx.cwd))
        .map(({ key, path }) => ({
          problem: `${key} in ${followLinks(path)} outranks the account that you switch to.`,
          fix: "Remove it from that file.",
        })),
    ],
  };
}
