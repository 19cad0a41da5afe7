import { existsSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { accountName } from "../../accounts/logins/account.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { setAsideProfiles } from "../../accounts/logins/spares.ts";
import type { Context } from "../../core/context.ts";
import { plural, shownPath } from "../../core/text.ts";
import { storedTokens } from "../../features/tokens/store.ts";
import { removeIfEmpty } from "../../services/installer/edits/created.ts";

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
