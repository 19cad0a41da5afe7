// The data folder at install and uninstall: refusing a downgrade that could not read it, and purging it.

import { existsSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { accountName } from "../../accounts/logins/account.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { setAsideProfiles } from "../../accounts/logins/spares.ts";
import { STATE } from "../../accounts/logins/state.ts";
import { SESSIONS } from "../../accounts/usage/session-profile.ts";
import type { Context } from "../../core/context.ts";
import { databasePath, isFromNewerVersion } from "../../core/database.ts";
import { KitError } from "../../core/errors.ts";
import { plural, shownPath } from "../../core/text.ts";
import { ARTIFACTS } from "../../features/artifacts/catalog.ts";
import { HANDOFFS } from "../../features/handoff/store.ts";
import { QUEUE } from "../../features/overnight/queue.ts";
import { LEDGER } from "../../features/spend/ledger.ts";
import { HERD } from "../../features/subagents/store.ts";
import { storedTokens } from "../../features/tokens/store.ts";
import { removeIfEmpty } from "../../services/installer/edits/user-file.ts";

export const DATABASES = [STATE, HANDOFFS, ARTIFACTS, HERD, QUEUE, LEDGER, SESSIONS];

/** Stops a downgrade to a version that could not open the data, while the one that can is still in place. */
export function refuseNewerData(ctx: Context): void {
  const newer = DATABASES.find((spec) => isFromNewerVersion(ctx, spec));
  if (!newer) return;
  const message = `${databasePath(ctx, newer.name)} is from a newer overkit, and this one cannot read it.`;
  throw new KitError(
    "MigrationError",
    message,
    "Keep the newer one. To go back and lose what that file holds, move it away.",
  );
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
  const files = `This deletes ${shownPath(ctx, data)} and ${shownPath(ctx, settings)}`;
  const loss = logins.length > 0 ? `${files}, with the only copy of these logins: ${logins.join(", ")}.` : `${files}.`;
  if (!live?.adopted) return loss;
  return `${loss}\nThe login of ${live.home} is live in ~/.claude. To give it back, first switch to another account.`;
}

/** Deletes the settings and the data, and says how that went. `created` is what install made. */
export function deleteData(ctx: Context, created: string[]): string {
  const { data, settings } = ctx.paths;
  // OVERKIT_HOME can name any folder, the home folder included, and the user can adopt a folder inside it.
  const holdsAdopted =
    existsSync(data) && readRoster(ctx).accounts.some(({ adopted, home }) => adopted && home.startsWith(`${data}/`));
  const isWhollyOurs = (created.includes(data) || basename(data) === "overkit") && !holdsAdopted;
  rmSync(settings, { force: true });
  if (isWhollyOurs && !existsSync(join(data, ".git"))) rmSync(data, { recursive: true, force: true });
  removeIfEmpty([...created, dirname(settings)]);
  return existsSync(data)
    ? `The parked logins and the settings are deleted. ${data} may hold files of your own, so delete the rest yourself.`
    : "The parked logins, the data and the settings are deleted.";
}
