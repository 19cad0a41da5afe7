import { readRoster } from "../../../accounts/logins/roster.ts";
import type { Context } from "../../../core/context.ts";
import { plural, shellQuote } from "../../../core/text.ts";
import { mappedAccount } from "../../../features/projects/assign.ts";
import { isFolder, readMappings } from "../../../features/projects/mappings.ts";
import type { Diagnosis } from "../../../services/installer/problem.ts";

export default function examineProjects(ctx: Context): Diagnosis {
  const { accounts } = readRoster(ctx);
  const folders = Object.entries(readMappings(ctx)).filter(([project]) => isFolder(project));
  const problems = folders
    .filter(([, mapping]) => mapping.mode === "fixed" && !mappedAccount(accounts, mapping))
    .map(([folder]) => ({
      problem: `${folder} is mapped to an account that is gone, so no session starts there.`,
      fix: `Give it another with cswap map, or run: cswap unmap ${shellQuote(folder)}`,
    }));
  return { summary: folders.length > 0 ? `${plural(folders.length, "folder")} mapped` : undefined, problems };
}
