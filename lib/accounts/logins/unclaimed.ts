// Logins that were set aside instead of being overwritten, and what the user can do with them.
import { statSync } from "node:fs";
import { basename } from "node:path";
import { identityOf } from "../../clients/claude/global-config.ts";
import { parseLogin } from "../../clients/claude/login.ts";
import type { Profile } from "../../clients/claude/profile.ts";
import { deleteProfile, readStore } from "../../clients/claude/store.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { oneLine } from "../../core/text.ts";
import { type Account, accountId, accountName } from "./account.ts";
import { addLogin } from "./add.ts";
import type { FoundLogin } from "./registration.ts";
import { setAsideProfiles } from "./spares.ts";
import { tokenId } from "./survey.ts";

/** `found` is absent when there is no telling whose login it is. */
export type Unclaimed = { id: string; profile: Profile; setAsideAt: number; found?: FoundLogin };

/** Newest first. */
export async function readUnclaimed(ctx: Context): Promise<Unclaimed[]> {
  const entries = setAsideProfiles(ctx).map(async (profile) => ({
    id: basename(profile.dir),
    profile,
    setAsideAt: statSync(profile.dir).mtimeMs,
    found: await foundLoginAt(ctx, profile),
  }));
  return (await Promise.all(entries)).sort((one, other) => other.setAsideAt - one.setAsideAt);
}

export function findUnclaimed(entries: Unclaimed[], typed: string): Unclaimed {
  const [match, another] = entries.filter(({ id }) => typed !== "" && id.startsWith(typed.toLowerCase()));
  if (match && !another) return match;
  const message = `${match ? "More than one" : "No"} set-aside login has an id like "${oneLine(typed)}".`;
  throw new KitError("ValidationError", message, "List them with: cswap unclaimed");
}

/** Gives the login back to its account, which is registered if need be. A newer login is never replaced. */
export async function restoreUnclaimed(ctx: Context, entry: Unclaimed): Promise<Account> {
  const purge = `It stays set aside; to delete it: cswap unclaimed --purge ${entry.id}`;
  if (!entry.found) throw new KitError("CredentialError", "That login does not say whose it is.", purge);
  const { account } = await addLogin(ctx, entry.found);
  if (account.login.fingerprint !== entry.found.login.fingerprint) {
    throw new KitError(
      "CredentialError",
      `${accountName(account)} has a newer login than that one.`,
      `To use this one instead, first run: cswap remove ${account.number}. ${purge}`,
    );
  }
  await deleteProfile(ctx, entry.profile);
  return account;
}

async function foundLoginAt(ctx: Context, profile: Profile): Promise<FoundLogin | undefined> {
  const { oauthAccount, ...record } = await readStore(ctx, profile);
  const login = parseLogin(record);
  if (login?.form === "apiKey" || login?.form === "access") return { id: tokenId(login.fingerprint), login };
  const named = identityOf({ oauthAccount });
  const owner = login?.owner ?? named;
  if (!login || !owner) return undefined;
  return { id: accountId(owner), login, identity: named && accountId(named) === accountId(owner) ? named : undefined };
}
