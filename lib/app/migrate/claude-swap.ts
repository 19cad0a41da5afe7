// Takes over from claude-swap. While its logins move, the name of its account list records the progress:
//
//   sequence.json         claude-swap owns them
//   sequence.moving.json  nobody renews them; the next run registers them
//   sequence.moved.json   overkit owns them; the next run deletes the old copies
//
// Each rename is atomic, so a kill never leaves a login with two owners or with none.
import { existsSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { CLAUDE_SWAP_LIST, claudeSwapFolders } from "../../accounts/logins/other-manager.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { editAccount } from "../../accounts/logins/registration.ts";
import { setAside } from "../../accounts/logins/spares.ts";
import { surveyProfile } from "../../accounts/logins/survey.ts";
import { type Login, parseLogin } from "../../clients/claude/login.ts";
import { defaultProfile } from "../../clients/claude/profile.ts";
import { liveSessions } from "../../clients/claude/sessions.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readText, writeAtomic } from "../../core/files.ts";
import { plural, shownPath } from "../../core/text.ts";
import { SECOND } from "../../core/time.ts";
import { pollFor } from "../../core/wait.ts";
import { tryFileLocks } from "../../os/flock.ts";
import { type ClaudeSwapEntry, describeRenames, entryLogin, registerEntry } from "./claude-swap-entry.ts";
import { type MovedAccount, takeRecords } from "./claude-swap-records.ts";
import {
  companionFiles,
  deleteSecrets,
  type Leftover,
  lockPaths,
  type PickedLogin,
  pickLogins,
  readContents,
  readEntries,
  runProfiles,
} from "./claude-swap-store.ts";
import type { MigrationStep, ReplacedTool } from "./steps.ts";
import { type Backup, LOGINS_BACKUP, launchAgents, retireAgent, retirePythonCommand } from "./steps.ts";

const MOVING = "sequence.moving.json";
const MOVED = "sequence.moved.json";
const LOCK_WAIT_MS = 30 * SECOND;
const SIGNED_OUT = parseLogin({ claudeAiOauth: {} }) as Login;

export const claudeSwap: ReplacedTool = {
  name: "claude-swap",
  plan: (ctx) => [
    ...claudeSwapFolders(ctx).flatMap((root) => takeStore(ctx, root)),
    ...launchAgents(ctx, "com.cswap.menubar", /<string>menubar<\/string>/).map((path) => retireAgent(ctx, path)),
    ...retirePythonCommand(ctx, "cswap", "claude_swap"),
  ],
};

function takeStore(ctx: Context, root: string): MigrationStep[] {
  const list = findList(root);
  if (!list) return [];
  const names = readEntries(list).map(({ alias, email }) => alias ?? email);
  const accounts = names.length > 0 ? `${plural(names.length, "account")} (${names.join(", ")})` : "the accounts";
  const what = `Move ${accounts} out of ${shownPath(ctx, root)}, with mappings, settings, usage and history`;
  return [{ what, run: (backup) => moveLogins(ctx, root, backup) }];
}

/** The list that is furthest along, if there is one. */
function findList(root: string): string | undefined {
  return [MOVED, MOVING, CLAUDE_SWAP_LIST].map((name) => join(root, name)).find((path) => existsSync(path));
}

export async function moveLogins(ctx: Context, root: string, backup: Backup): Promise<string[]> {
  const messages: string[] = [];
  for (let list = findList(root); list; list = findList(root)) {
    const paths = lockPaths(root, readEntries(list));
    using locks = await pollFor(() => tryFileLocks(paths), LOCK_WAIT_MS);
    if (!locks) throw new KitError("LockError", "claude-swap is holding its store.", "Quit it, and try again.");
    requireNoRun(root);
    const entries = readEntries(list);
    if (list !== join(root, MOVED)) messages.push(...(await takeOver(ctx, list, entries, backup)));
    await deleteSecrets(ctx, root, entries);
    rmSync(join(root, MOVED));
  }
  return messages;
}

async function takeOver(ctx: Context, list: string, entries: ClaudeSwapEntry[], backup: Backup): Promise<string[]> {
  const root = dirname(list);
  const contents = await readContents(ctx, root, entries);
  const { picks, leftovers } = pickLogins(contents, await surveyProfile(ctx, defaultProfile(ctx)), ctx.now());
  const companions = companionFiles(entries).map((name) => [name, readText(join(root, name))] as const);
  for (const [name, text] of [...contents.secrets, ...companions, [CLAUDE_SWAP_LIST, readText(list)] as const]) {
    if (text !== undefined) writeAtomic(join(backup.folder, LOGINS_BACKUP, name), text);
  }
  renameSync(list, join(root, MOVING));
  const { moved, messages } = await register(ctx, picks, leftovers);
  messages.push(...(await takeRecords(ctx, root, moved)));
  renameSync(join(root, MOVING), join(root, MOVED));
  return messages;
}

async function register(
  ctx: Context,
  picks: PickedLogin[],
  leftovers: Leftover[],
): Promise<{ moved: MovedAccount[]; messages: string[] }> {
  await reconcile(ctx);
  const batch = picks.map(({ slot }) => slot);
  const moved: MovedAccount[] = [];
  const messages: string[] = [];
  // The live account comes first, with the exact token that the default profile holds. overkit then knows
  // that token's owner even if the profile's config names another account.
  const liveFirst = [...picks.filter(({ live }) => live), ...picks.filter(({ live }) => !live)];
  for (const { slot, login = SIGNED_OUT, live } of liveFirst) {
    const found = entryLogin(slot, login);
    if (login === SIGNED_OUT) messages.push(`claude-swap had no login for ${slot.email}.`);
    if (!found) {
      if (login !== SIGNED_OUT) leftovers.push({ login });
      continue;
    }
    if (live) await registerEntry(ctx, slot, { ...found, login: live }, batch);
    const registered = await registerEntry(ctx, slot, found, batch);
    const account = editAccount(ctx, registered, { disabled: registered.disabled || slot.disabled === true });
    moved.push({ entry: slot, account });
    messages.push(...describeRenames(slot, account));
  }
  for (const { login, identity } of leftovers) await setAside(ctx, login, identity);
  if (leftovers.length > 0) messages.push("Logins that no account uses were set aside. See them with: cswap unclaimed");
  return { moved, messages };
}

// Such a session would renew its own copy of the login, and so spend the one that overkit has taken.
function requireNoRun(root: string): void {
  const pids = runProfiles(root).flatMap((profile) => liveSessions(profile).map(({ pid }) => pid));
  if (pids.length === 0) return;
  const message = `A session that claude-swap's "cswap run" started is still open (pid ${pids.join(", ")}).`;
  throw new KitError("MigrationError", message, "End it, and try again.");
}
