// Deleting the settings and the data: what stands in the way, what would go, and the deletion itself.

import { existsSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { accountName } from "../../accounts/logins/account.ts";
import { homesFolder } from "../../accounts/logins/labels.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { accountsIfAny } from "../../accounts/logins/roster.ts";
import { setAsideProfiles } from "../../accounts/logins/spares.ts";
import { requireNoPinnedSession } from "../../accounts/remove.ts";
import { CLAUDE_LAYOUT } from "../../clients/claude/mirror.ts";
import { defaultProfile } from "../../clients/claude/profile.ts";
import { accountsFolder } from "../../clients/codex/homes.ts";
import type { Context } from "../../core/context.ts";
import { hasDatabase } from "../../core/database.ts";
import { KitError } from "../../core/errors.ts";
import { isDirectory, listFolder } from "../../core/files.ts";
import { ownNames } from "../../core/shared-folder.ts";
import { plural, shownPath } from "../../core/text.ts";
import { isBatchRunning, openJobs } from "../../features/overnight/queue.ts";
import { nightPath } from "../../features/overnight/settings.ts";
import { isActive } from "../../features/subagents/agent.ts";
import { agentsWithWorker, readAgents } from "../../features/subagents/store.ts";
import { storedTokens } from "../../features/tokens/store.ts";
import { removeIfEmpty } from "../../services/installer/edits/user-file.ts";

/** What a user would miss, by its name in the data folder. */
const CONTENTS = {
  "state.db": "the list of accounts, with the history of switches and limits",
  "overnight.db": "the list of night jobs",
  handoffs: "handoff packages",
  herd: "subagents' results and logs",
  "artifacts.db": "the list of artifacts, with the copies of their sources",
  "spend.db": "the spend ledger, which goes back further than the transcripts",
  "projects.json": "the mappings of folders to accounts",
  "machines.json": "the list of other machines",
  "set-aside-codex": "Codex logins that were set aside",
  "moved-in": "the backups of the tools that overkit replaced",
  damage: "damaged databases that were kept",
};

/** Refuses while a session, a subagent or a night job works from the data folder. */
export async function requireNothingRunning(ctx: Context): Promise<void> {
  for (const account of accountsIfAny(ctx)) await requireNoPinnedSession(ctx, account);
  const [agent] = hasDatabase(ctx, "herd") ? agentsWithWorker(ctx).filter(isActive) : [];
  if (agent) {
    const fix = `Wait for it, or run: ccherd kill ${agent.name}`;
    throw new KitError("ValidationError", `The subagent ${agent.name} is still working.`, fix);
  }
  if (hasDatabase(ctx, "overnight") && (await isBatchRunning(ctx)))
    throw new KitError("ValidationError", "Night jobs are running.", "Wait for them, or see: overkit queue status");
}

/** What a purge would destroy, for the user to agree to. */
export async function describeLoss(ctx: Context): Promise<string> {
  const { data, settings } = ctx.paths;
  const { accounts = [], live } = existsSync(data) ? await reconcile(ctx) : {};
  const parked = accounts.filter((account) => !account.adopted && account.id !== live?.id);
  const setAside = setAsideProfiles(ctx).length;
  const tokens = storedTokens(ctx).map(({ name }) => `the long-lived token of ${name}`);
  const logins = [
    ...parked.map(accountName),
    ...tokens,
    ...(setAside ? [`${plural(setAside, "login")} set aside`] : []),
  ];
  const waiting = hasDatabase(ctx, "overnight") ? openJobs(ctx).length : 0;
  const others = [
    ...Object.entries(CONTENTS).flatMap(([name, what]) => (existsSync(join(data, name)) ? what : [])),
    ...unmergedClones(ctx).map((path) => `${shownPath(ctx, path)}, with a subagent's work that is on no branch`),
    ...(waiting > 0 ? [`${plural(waiting, "night job")} still to run`] : []),
    ...unsharedFiles(ctx).map((path) => `${shownPath(ctx, path)}, which only that account's home has`),
  ];
  const staying = [accountsFolder(ctx), nightPath(ctx)].filter((path) => existsSync(path));
  const files = `This deletes ${shownPath(ctx, data)} and ${shownPath(ctx, settings)}`;
  return [
    logins.length > 0 ? `${files}, with the only copy of these logins: ${logins.join(", ")}.` : `${files}.`,
    others.length > 0 && ["It also deletes:", ...others].join("\n  "),
    staying.length > 0 && `It leaves ${staying.map((path) => shownPath(ctx, path)).join(" and ")}.`,
    live?.adopted &&
      `The login of ${live.home} is live in ${shownPath(ctx, defaultProfile(ctx).dir)}. To give it back, first switch to another account.`,
  ]
    .filter(Boolean)
    .join("\n");
}

function unmergedClones(ctx: Context): string[] {
  const clones = hasDatabase(ctx, "herd")
    ? readAgents(ctx).flatMap(({ isolation }) => isolation?.clone.worktree ?? [])
    : [];
  return clones.filter((path) => existsSync(path));
}

// The home of a removed account stays, so this goes by the folders and not by the accounts.
function unsharedFiles(ctx: Context): string[] {
  const homes = listFolder(homesFolder(ctx)).map((name) => join(homesFolder(ctx), name));
  return homes
    .filter((home) => isDirectory(home))
    .flatMap((own) =>
      ownNames({ own, shared: defaultProfile(ctx).dir, layout: CLAUDE_LAYOUT }).map((name) => join(own, name)),
    );
}

/** Deletes the settings and the data, and says how that went. `created` is what install made. */
export function deleteData(ctx: Context, created: string[]): string {
  const { data, settings } = ctx.paths;
  // OVERKIT_HOME can name any folder, the home folder included, and the user can adopt a folder inside it.
  const holdsAdopted = accountsIfAny(ctx).some(({ adopted, home }) => adopted && home.startsWith(`${data}/`));
  const isWhollyOurs = (created.includes(data) || basename(data) === "overkit") && !holdsAdopted;
  rmSync(settings, { force: true });
  if (isWhollyOurs && !existsSync(join(data, ".git"))) rmSync(data, { recursive: true, force: true });
  removeIfEmpty([...created, dirname(settings)]);
  return existsSync(data)
    ? `The parked logins and the settings are deleted. ${data} may hold files of your own, so delete the rest yourself.`
    : "The parked logins, the data and the settings are deleted.";
}
