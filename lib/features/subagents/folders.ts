// The user's answers to `ccherd setup`, and the config folders that it adopts, such as ~/.claude-work and ~/.claude-work2.

import { dirname, join } from "node:path";
import * as v from "valibot";
import { type Account, accountName } from "../../accounts/logins/account.ts";
import { addCurrentLogin, adoptFolder } from "../../accounts/logins/add.ts";
import { prepareHome } from "../../accounts/logins/home.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { surveyProfile } from "../../accounts/logins/survey.ts";
import { poolOf } from "../../accounts/routing/pools.ts";
import { defaultProfile, profileAt } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { describeExpected } from "../../core/errors.ts";
import { isDirectory, leadsTo, listFolder, readText, writeAtomic } from "../../core/files.ts";
import { formatJson, parseJsonObject } from "../../core/json.ts";
import { oneLine, shownPath } from "../../core/text.ts";

const List = v.fallback(v.array(v.string()), () => []);
const ChoicesSchema = v.object({
  /** Folders whose numbered siblings are adopted as they appear. */
  families: List,
  /** The pools that such a sibling's account has to be in. */
  pools: List,
  /** Folders that were adopted before. They are not adopted again after the user removes their account. */
  adopted: List,
  unwantedOrganizations: List,
  hasUserSkill: v.fallback(v.boolean(), false),
  skillRepos: List,
  noteRepos: List,
});

type SetupChoices = v.InferOutput<typeof ChoicesSchema>;

export function readChoices(ctx: Context): SetupChoices {
  return v.parse(ChoicesSchema, parseJsonObject(readText(choicesPath(ctx))) ?? {});
}

export function updateChoices(ctx: Context, fields: Partial<SetupChoices>): void {
  writeAtomic(choicesPath(ctx), formatJson({ ...readChoices(ctx), ...fields }));
}

/** Adds to one of the lists, so that a later setup keeps the answers of an earlier one. */
export function addChoice(ctx: Context, list: Exclude<keyof SetupChoices, "hasUserSkill">, values: string[]): void {
  updateChoices(ctx, { [list]: [...new Set([...readChoices(ctx)[list], ...values])] });
}

function choicesPath(ctx: Context): string {
  return join(ctx.paths.data, "herd-setup.json");
}

export type Organization = { uuid: string; name: string };

export type Folder = {
  dir: string;
  isDefault: boolean;
  /** The registered account that lives in it. */
  account?: Account;
  /** Absent when nobody is signed in there. */
  login?: { email: string; organizationUuid: string; organizationName: string; pool: string };
};

/** What the folders of a numbered family have in common: ~/.claude-work for ~/.claude-work2 and ~/.claude-work-3. */
export function familyOf(dir: string): string {
  return dir.replace(/[-_]?\d+$/, "");
}

export function foldersOfFamily(family: string): string[] {
  return foldersIn(dirname(family)).filter((dir) => familyOf(dir) === family);
}

export function usualFolders(ctx: Context): string[] {
  const prefix = join(ctx.paths.home, ".claude");
  return foldersIn(ctx.paths.home).filter(
    (dir) => dir.startsWith(prefix) && !/\.lock$|backup/.test(dir.slice(prefix.length)),
  );
}

export function describeFolders(ctx: Context, dirs: string[]): Promise<Folder[]> {
  return Promise.all([...new Set(dirs)].map((dir) => describeFolder(ctx, dir)));
}

/** The organizations of the registered accounts and of the folders' logins. */
export function organizationsOf(ctx: Context, folders: Folder[]): Organization[] {
  const logins = [...readRoster(ctx).accounts, ...folders.flatMap(({ login }) => login ?? [])];
  const names = new Map(logins.map((login) => [login.organizationUuid, login.organizationName]));
  return [...names].flatMap(([uuid, name]) => (uuid ? [{ uuid, name: name || uuid }] : []));
}

async function describeFolder(ctx: Context, dir: string): Promise<Folder> {
  const isDefault = dir === defaultProfile(ctx).dir || leadsTo(dir, defaultProfile(ctx).dir);
  const roster = readRoster(ctx);
  const account = isDefault ? roster.live : roster.accounts.find(({ home }) => leadsTo(home, dir));
  if (account) return { dir, isDefault, account, login: { ...account, pool: poolOf(account) } };
  const { login, identity } = await surveyProfile(ctx, isDefault ? defaultProfile(ctx) : profileAt(dir));
  if (!login || login.form === "blank" || !identity) return { dir, isDefault };
  const { emailAddress: email = "", organizationUuid = "", organizationName = "", accountUuid: id } = identity;
  const pool = poolOf({ id, organizationUuid, login: { subscription: login.subscription } });
  return { dir, isDefault, login: { email, organizationUuid, organizationName, pool } };
}

/** Registers the logins of the wanted organizations where they are, and remembers the choice. */
export async function adoptFolders(
  ctx: Context,
  folders: Folder[],
  { families, unwantedOrganizations }: Pick<SetupChoices, "families" | "unwantedOrganizations">,
): Promise<void> {
  updateChoices(ctx, { unwantedOrganizations });
  for (const folder of folders) {
    const { dir, login, isDefault } = folder;
    if (login && unwantedOrganizations.includes(login.organizationUuid)) {
      await ctx.print(`${shownPath(ctx, dir)} is left out: it belongs to ${oneLine(login.organizationName)}.`);
    } else if (login || !isDefault) {
      const { account, news } = await adopt(ctx, folder);
      await ctx.print(oneLine(news));
      if (account) addChoice(ctx, "adopted", [dir]);
      if (account && login) addChoice(ctx, "pools", [login.pool]);
    }
  }
  addChoice(ctx, "families", families);
  for (const account of readRoster(ctx).accounts) {
    if (!unwantedOrganizations.includes(account.organizationUuid)) await prepareHome(ctx, account);
  }
}

/** Registers the folder's login where it is, and says what became of it. */
async function adopt(ctx: Context, { dir, isDefault }: Folder): Promise<{ account?: Account; news: string }> {
  const shown = shownPath(ctx, dir);
  try {
    const { account } = (await (isDefault ? addCurrentLogin(ctx) : adoptFolder(ctx, dir))) ?? {};
    return {
      account,
      news: account ? `${shown} is account ${account.number}, ${accountName(account)}.` : `${shown} holds no login.`,
    };
  } catch (error) {
    return { news: describeExpected(error) };
  }
}

/** Adopts the folders that have joined a chosen family since setup, each at most once. */
export async function adoptNewSiblings(ctx: Context): Promise<void> {
  const { families, pools, adopted, unwantedOrganizations } = readChoices(ctx);
  for (const dir of families.flatMap(foldersOfFamily).filter((sibling) => !adopted.includes(sibling))) {
    const folder = await describeFolder(ctx, dir);
    const { login } = folder;
    if (!login || !pools.includes(login.pool) || unwantedOrganizations.includes(login.organizationUuid)) continue;
    await ctx.notice((await adopt(ctx, folder)).news);
    addChoice(ctx, "adopted", [dir]);
  }
}

function foldersIn(parent: string): string[] {
  const paths = listFolder(parent).map((name) => join(parent, name));
  return paths.filter(isDirectory).sort();
}
