// `overkit doctor`, limited to the checks that subagents depend on, plus two of their own.

import { type Account, accountName, loginState } from "../../../accounts/logins/account.ts";
import { readRoster } from "../../../accounts/logins/roster.ts";
import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { readText } from "../../../core/files.ts";
import { oneLine, shownPath, table } from "../../../core/text.ts";
import { adoptNewSiblings, readChoices } from "../../../features/subagents/folders.ts";
import { unsharedFiles } from "../../../features/subagents/sharing.ts";
import type { Diagnosis, DoctorCheck } from "../../../services/installer/part.ts";
import { surveyLogins } from "../../doctor/checks/accounts.ts";
import { problemsIn } from "../../doctor/checkup.ts";
import { CHECKS } from "../../doctor/table.ts";
import { hooksFilePath } from "../../install/claude.ts";
import { runDoctor } from "../overkit/doctor.ts";

// Whether an adopted folder shares its files is the user's choice, so this check never fails the command.
const ADOPTED_FOLDERS = "Adopted folders";

export const SUBAGENT_CHECKS: DoctorCheck[] = [
  ...CHECKS.filter(({ name }) => ["Logins", "Shared links", "Overrides"].includes(name)),
  { name: ADOPTED_FOLDERS, examine: examineAdopted },
  { name: "Permissions", examine: examineModeHook },
];

export default defineCommand({
  summary: "Check every account's login, and that all share skills, memories, settings and plugins",
  examples: ["ccherd doctor", "ccherd doctor --fix"],
  args: {
    fix: { type: "boolean", description: "Merge and link what is not shared. Files that differ are kept" },
    ...JSON_FLAG,
  },
  async run(ctx, { args }) {
    await adoptNewSiblings(ctx);
    const accounts = args.json ? [] : (await surveyLogins(ctx)).accounts;
    if (accounts.length > 0) await ctx.print(describeAccounts(ctx, accounts));
    const { results, failedRepairs } = await runDoctor(ctx, "ccherd", SUBAGENT_CHECKS, args);
    const problems = problemsIn(results.filter(({ name }) => name !== ADOPTED_FOLDERS));
    return problems.length > 0 || failedRepairs.length > 0 ? 1 : 0;
  },
});

function describeAccounts(ctx: Context, accounts: Account[]): string {
  const rows = accounts.map((account) => [
    `${account.number} ${accountName(account)}`,
    loginState(account, ctx.now()),
    oneLine(account.organizationName),
    account.adopted ? shownPath(ctx, account.home) : "overkit's own",
  ]);
  return `${table([["Account", "Login", "Organization", "Folder"], ...rows], ctx.columns())}\n`;
}

export function examineAdopted(ctx: Context): Diagnosis {
  const { unwantedOrganizations } = readChoices(ctx);
  const accounts = readRoster(ctx).accounts.filter(
    ({ adopted, organizationUuid }) => adopted && !unwantedOrganizations.includes(organizationUuid),
  );
  return {
    summary: accounts.length > 0 ? "share skills, memories, settings and plugins" : undefined,
    problems: accounts.flatMap((account) => unsharedFiles(ctx, account)),
  };
}

function examineModeHook(ctx: Context): Diagnosis {
  const hooks = readText(hooksFilePath(ctx));
  const problem = "overkit's hooks are not installed, so a session's subagents can only run in plan mode.";
  return {
    summary: "subagents get their caller's",
    problems: hooks?.includes('"note-mode"') ? [] : [{ problem, fix: "Run: overkit install" }],
  };
}
