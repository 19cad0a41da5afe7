// Carries out the answers to `ccherd setup`.

import { announceAdded } from "../../accounts/logins/add.ts";
import { prepareHome } from "../../accounts/logins/home.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { signIn } from "../../accounts/logins/sign-in.ts";
import type { Context } from "../../core/context.ts";
import { oneLine, shownPath } from "../../core/text.ts";
import { adopt, type Folder, readChoices, updateChoices } from "../../features/subagents/folders.ts";
import { subagentsPart } from "../../features/subagents/part.ts";
import { applyOnePart } from "../../services/installer/engine.ts";
import { describeChanges } from "../../services/installer/report.ts";

export type Answers = {
  folders: Folder[];
  families: string[];
  unwantedOrganizations: string[];
  newAccounts: number;
  repo: string;
  skill: string;
  wantsNote: boolean;
};

export async function setUp(ctx: Context, answers: Answers): Promise<void> {
  const { families, unwantedOrganizations, repo, skill } = answers;
  const taken = await adoptFolders(ctx, answers);
  const earlier = readChoices(ctx);
  const plus = (some: string[], more: string[]): string[] => [...new Set([...some, ...more])];
  updateChoices(ctx, {
    unwantedOrganizations,
    families: plus(earlier.families, families),
    pools: plus(
      earlier.pools,
      taken.flatMap(({ login }) => login?.pool ?? []),
    ),
    adopted: plus(
      earlier.adopted,
      taken.map(({ dir }) => dir),
    ),
    hasUserSkill: earlier.hasUserSkill || skill === "user",
    skillRepos: plus(earlier.skillRepos, skill === "repo" ? [repo] : []),
    noteRepos: plus(earlier.noteRepos, answers.wantsNote ? [repo] : []),
  });
  for (let count = 1; count <= answers.newAccounts; count++) {
    await ctx.notice(
      `Sign in to account ${count} of ${answers.newAccounts}. A private browser window keeps them apart.`,
    );
    await announceAdded(ctx, await signIn(ctx));
  }
  for (const account of readRoster(ctx).accounts) {
    if (!unwantedOrganizations.includes(account.organizationUuid)) await prepareHome(ctx, account);
  }
}

export async function installFiles(ctx: Context): Promise<void> {
  for (const lines of describeChanges(ctx, await applyOnePart(ctx, subagentsPart), false)) await ctx.print(lines);
}

async function adoptFolders(ctx: Context, { folders, unwantedOrganizations }: Answers): Promise<Folder[]> {
  const taken: Folder[] = [];
  for (const folder of folders) {
    const { dir, login, isDefault } = folder;
    const shown = shownPath(ctx, dir);
    if (login && unwantedOrganizations.includes(login.organizationUuid)) {
      await ctx.print(`${shown} is left out: it belongs to ${oneLine(login.organizationName)}.`);
    } else if (login || !isDefault) {
      const { account, news } = await adopt(ctx, folder);
      await ctx.print(oneLine(news));
      if (account) taken.push(folder);
    }
  }
  return taken;
}
