// The checks of `overkit doctor` that bear on subagents, and two that only matter to them.
import { type Account, accountName, loginState } from "../../../accounts/logins/account.ts";
import { readRoster } from "../../../accounts/logins/roster.ts";
import type { Context } from "../../../core/context.ts";
import { readText } from "../../../core/files.ts";
import { oneLine, paintFor, shownPath, table } from "../../../core/text.ts";
import { readChoices } from "../../../features/subagents/folders.ts";
import { unsharedFiles } from "../../../features/subagents/sharing.ts";
import type { Check, Diagnosis } from "../../../services/installer/part.ts";
import type { Checkup } from "../../doctor/examine.ts";
import { describeCheckup } from "../../doctor/report.ts";
import { CHECKS } from "../../doctor/table.ts";
import { hooksFilePath } from "../../install/claude.ts";

/** An adopted folder is the user's, and sharing its files is their choice. So `overkit doctor --fix` leaves it be. */
export const ADOPTED_FOLDERS: Check = { name: "Adopted folders", examine: examineAdopted };

export const HERD_CHECKS: Check[] = [
  ...CHECKS.filter(({ name }) => ["Logins", "Shared links", "Overrides"].includes(name)),
  ADOPTED_FOLDERS,
  { name: "Permissions", examine: examineModeHook },
];

export function describeHerdCheckup(ctx: Context, checkup: Checkup): string {
  return describeCheckup(checkup, paintFor(ctx), "ccherd doctor --fix");
}

export function describeAccounts(ctx: Context, accounts: Account[]): string {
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
