import { readRoster } from "../../../accounts/logins/roster.ts";
import type { Context } from "../../../core/context.ts";
import { misnamedPlugins, unsharedFiles } from "../../../features/subagents/sharing.ts";
import type { Diagnosis } from "../../../services/installer/problem.ts";

export default function examineLinks(ctx: Context): Diagnosis {
  const { accounts } = readRoster(ctx);
  // An adopted folder is the user's, and sharing its files is their choice.
  const problems = accounts.filter(({ adopted }) => !adopted).flatMap((account) => unsharedFiles(ctx, account));
  return {
    summary: accounts.length > 0 ? "in place" : undefined,
    problems: [...problems, ...misnamedPlugins(ctx, accounts)],
  };
}
