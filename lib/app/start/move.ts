// Brings the stored paths, links and keychain items along when the home or the data folder has a new path. No file
// under the old path is changed, since it may still be in use.

import type { Database } from "bun:sqlite";
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { homeOf } from "../../accounts/logins/account.ts";
import { relinkHome } from "../../accounts/logins/home.ts";
import { homesFolder, readLabels } from "../../accounts/logins/labels.ts";
import { setAsideProfiles, spareProfile } from "../../accounts/logins/spares.ts";
import { apiKeyItem, loginItem, readItem, writeItem } from "../../clients/claude/keychain-items.ts";
import { registryPaths } from "../../clients/claude/plugin-registry.ts";
import { defaultProfile, movedDefault, type Profile } from "../../clients/claude/profile.ts";
import { accountsFolder } from "../../clients/codex/homes.ts";
import type { Context } from "../../core/context.ts";
import { hasDatabase, transaction } from "../../core/database.ts";
import { unlessItFails } from "../../core/errors.ts";
import { listFolder, readText, realPath, writeAtomic } from "../../core/files.ts";
import { requireMutex } from "../../core/mutex.ts";
import type { Place } from "../../core/paths.ts";
import {
  currentPlace,
  installedHome,
  type Moves,
  movesSince,
  readPlace,
  rebase,
  rebaseJson,
  savePlace,
} from "../../core/place.ts";
import { repointLinks } from "../../core/shared-folder.ts";
import { MINUTE } from "../../core/time.ts";
import { nightPath } from "../../features/overnight/settings.ts";
import { TRUST_FILES } from "../../features/overnight/trust.ts";
import { deleteKeychain, keychainAccount, readKeychain, usesKeychain } from "../../os/keychain.ts";
import { DATABASES } from "../install/data.ts";

/** The files in the data folder that name folders on this machine. */
const RECORDS = ["projects.json", "herd-setup.json", "schedule.json", "ssh-environment.json"];

/** Each step can be repeated, and the new place is recorded last, so the next run finishes one that was interrupted. */
export async function followMove(ctx: Context): Promise<void> {
  const guessed = ctx.paths.place ?? guessPlace(ctx);
  if (movesSince(guessed, ctx.paths).length === 0) return void unlessItFails(() => savePlace(ctx, guessed));
  using _lock = await lockMove(ctx);
  const before = readPlace(ctx.paths.data) ?? guessed;
  savePlace(ctx, before);
  const moves = movesSince(before, ctx.paths);
  const [from] = moves.at(-1) ?? [];
  if (!from) return;
  const after = { ...currentPlace(ctx), claudeFolder: before.claudeFolder && rebase(before.claudeFolder, moves) };
  ctx.paths.place = after;
  const labels = listFolder(homesFolder(ctx)).filter((name) => name.endsWith(".json"));
  for (const name of [...RECORDS, ...labels.map((label) => `homes/${label}`)])
    rebaseFile(join(ctx.paths.data, name), moves);
  rebaseRepos(ctx, moves);
  for (const spec of DATABASES.filter(({ name }) => hasDatabase(ctx, name)))
    transaction(ctx, spec, (database) => rebaseRows(database, moves));
  relinkClaude(ctx, defaultProfile(ctx), moves);
  for (const home of listFolder(accountsFolder(ctx)).map((name) => join(accountsFolder(ctx), name)))
    if (!leadsToOldPlace(home, moves)) repointLinks(home, moves);
  if (usesKeychain(ctx)) await moveItems(ctx, before, moves);
  savePlace(ctx, after);
  const copy = existsSync(join(before.data, "homes"))
    ? " A login works in only one of the two, so stop using the other."
    : "";
  await ctx.notice(`overkit's accounts and data have come along from ${from}.${copy} To finish, run: overkit install`);
}

/** The same when only Claude Code's default folder has moved, to or from an exported CLAUDE_CONFIG_DIR. */
export async function followDefaultFolder(ctx: Context): Promise<void> {
  using _lock = await lockMove(ctx);
  ctx.paths.place = readPlace(ctx.paths.data);
  const [from, to] = [defaultProfile(ctx), movedDefault(ctx)];
  if (!to) return;
  relinkClaude(ctx, to, [[from.dir, to.dir]]);
  if (usesKeychain(ctx)) await moveItem(ctx, { from, to, user: ctx.env.USER, isCopy: false });
  savePlace(ctx, { ...currentPlace(ctx), claudeFolder: to.isNamed ? to.dir : undefined });
  await ctx.notice(`Claude Code's folder has moved to ${to.dir}. To finish, run: overkit install`);
}

function lockMove(ctx: Context): Promise<Disposable> {
  return requireMutex(ctx, "move", MINUTE, "Another command is updating the paths of a folder that has moved.");
}

function relinkClaude(ctx: Context, shared: Profile, moves: Moves): void {
  for (const { account } of readLabels(ctx)) if (!leadsToOldPlace(account.home, moves)) relinkHome(account, moves);
  for (const path of registryPaths(join(shared.dir, "plugins")))
    if (!leadsToOldPlace(path, moves)) rebaseFile(path, moves);
}

// A copy keeps the original's absolute links, such as those into a folder of dotfiles.
function leadsToOldPlace(path: string, moves: Moves): boolean {
  const realMoves: Moves = moves.map(([from, to]) => [realPath(from), realPath(to)]);
  return rebase(realPath(path), realMoves) !== realPath(path);
}

// 0.1.0 recorded no place, but its labels and its manifest hold paths.
function guessPlace(ctx: Context): Place {
  const { home, data } = ctx.paths;
  const installed = installedHome(home);
  const owned = readLabels(ctx).find(({ account }) => !account.adopted)?.account.home;
  const oldData = owned ? dirname(dirname(owned)) : rebase(data, [[home, installed ?? home]]);
  const inside = data.startsWith(`${home}/`) ? data.slice(home.length) : undefined;
  const oldHome = inside && oldData.endsWith(inside) ? oldData.slice(0, -inside.length) : (installed ?? home);
  return { home: oldHome, data: oldData, user: oldHome === home ? ctx.env.USER : basename(oldHome) };
}

function rebaseFile(path: string, moves: Moves, rewrite = rebaseJson): void {
  const text = readText(path);
  if (text && rewrite(text, moves) !== text) writeAtomic(path, rewrite(text, moves));
}

// OVERNIGHT_HOME can still name a folder under the old path.
function rebaseRepos(ctx: Context, moves: Moves): void {
  if (rebase(nightPath(ctx), moves) !== nightPath(ctx)) return;
  rebaseFile(nightPath(ctx, "profiles.json"), moves);
  for (const name of TRUST_FILES)
    rebaseFile(nightPath(ctx, name), moves, (text) => text.replace(/\S.*/g, (line) => rebase(line, moves)));
}

function rebaseRows(database: Database, moves: Moves): void {
  const names = (sql: string, ...values: string[]): string[] =>
    database
      .query(sql)
      .values(...values)
      .map(([name]) => String(name));
  for (const table of names("SELECT name FROM sqlite_schema WHERE type = 'table'")) {
    const key = names("SELECT name FROM pragma_table_info(?) WHERE pk", table).map((name) => `"${name}"`);
    if (key.length === 0) key.push("rowid");
    for (const column of names("SELECT name FROM pragma_table_info(?) WHERE type = 'TEXT'", table)) {
      const rows = database.query(`SELECT "${column}", ${key} FROM "${table}" WHERE instr("${column}", '/')`).values();
      const update = database.query(
        `UPDATE OR REPLACE "${table}" SET "${column}" = ? WHERE (${key}) = (${key.map(() => "?")})`,
      );
      for (const [value, ...id] of rows) {
        const moved = (/^[{["]/.test(String(value)) ? rebaseJson : rebase)(String(value), moves);
        if (moved !== value) update.run(moved, ...id);
      }
    }
  }
}

async function moveItems(ctx: Context, { user, data }: Place, moves: Moves): Promise<void> {
  const profiles = [
    defaultProfile(ctx),
    ...readLabels(ctx).flatMap(({ account }) => [homeOf(account), spareProfile(ctx, account.id)]),
    ...setAsideProfiles(ctx),
  ];
  const back: Moves = moves.map(([from, to]) => [to, from]);
  for (const to of profiles)
    await moveItem(ctx, { from: { ...to, dir: rebase(to.dir, back) }, to, user, isCopy: existsSync(data) });
}

// A keychain item goes by the user's name and by a hash of its folder's path.
async function moveItem(
  ctx: Context,
  { from, to, user, isCopy }: { from: Profile; to: Profile; user?: string; isCopy: boolean },
): Promise<void> {
  const account = keychainAccount(ctx, user);
  for (const item of [loginItem, apiKeyItem]) {
    // Without USER, there is no telling whether an item of the same name is the same item.
    const isSameUser = !user || !ctx.env.USER || account === keychainAccount(ctx);
    if (item(from) === item(to) && isSameUser) continue;
    const value = await readKeychain(ctx, item(from), account);
    if (value === undefined) continue;
    if ((await readItem(ctx, item(to))) === undefined) await writeItem(ctx, item(to), value);
    // The old item goes only once the new one reads back the same, and after a copy it still belongs to the original.
    if (!isCopy && (await readItem(ctx, item(to))) === value) await deleteKeychain(ctx, item(from), account);
  }
}
