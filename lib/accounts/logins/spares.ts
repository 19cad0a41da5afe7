// Copies of logins that no client reads. They are kept in the same kind of store as the logins themselves.
import { join } from "node:path";
import * as v from "valibot";
import type { Identity } from "../../clients/claude/global-config.ts";
import { type Login, parseLogin } from "../../clients/claude/login.ts";
import { credentialsPath, type Profile, profileAt } from "../../clients/claude/profile.ts";
import { deleteStore, readStoreText, writeOwnStore } from "../../clients/claude/store.ts";
import type { Context } from "../../core/context.ts";
import { listFolder, makePrivateFolder, removeUnfinishedWrites } from "../../core/files.ts";
import { maybeFlag, parseJson } from "../../core/json.ts";
import { setAsideFolder, storageKey } from "./labels.ts";

export type Spare = {
  /** The account's newest known login. */
  login: Login;
  /** The fingerprints of its earlier ones. */
  superseded: string[];
  /** Its store was found empty. A logout revokes the login, so only the user may ask for it back. */
  isSignedOut?: boolean;
};

const StoredSpare = v.object({
  record: v.record(v.string(), v.unknown()),
  superseded: v.array(v.string()),
  isSignedOut: maybeFlag,
});

export async function readSpare(ctx: Context, id: string): Promise<Spare | undefined> {
  // A spare is only a copy, so a damaged one counts as missing and is rewritten. One that cannot be read is an error.
  const stored = parseJson(StoredSpare, (await readStoreText(ctx, spareProfile(ctx, id))).text);
  const login = stored && parseLogin(stored.record);
  return login && { login, superseded: stored.superseded, isSignedOut: stored.isSignedOut };
}

/** Whether the login is the spare's own or one that came before it. */
export function hasSeen(spare: Spare | undefined, { fingerprint }: Login): boolean {
  return spare !== undefined && (spare.login.fingerprint === fingerprint || spare.superseded.includes(fingerprint));
}

export async function writeSpare(ctx: Context, id: string, { login, ...history }: Spare): Promise<void> {
  const profile = spareProfile(ctx, id);
  // A spare is written without the client's locks, so the repair after a crash does not look here.
  removeUnfinishedWrites(credentialsPath(profile));
  await writeOwnStore(ctx, profile, { record: login.record, ...history });
}

export async function deleteSpare(ctx: Context, id: string): Promise<void> {
  await deleteStore(ctx, spareProfile(ctx, id));
}

/** Keeps a login that is about to be overwritten and may still work. */
export async function setAside(ctx: Context, login: Login, identity?: Identity): Promise<void> {
  const profile = profileAt(join(setAsideFolder(ctx), login.fingerprint));
  makePrivateFolder(profile.dir);
  await writeOwnStore(ctx, profile, { ...login.record, oauthAccount: identity });
}

export function setAsideProfiles(ctx: Context): Profile[] {
  return listFolder(setAsideFolder(ctx)).map((name) => profileAt(join(setAsideFolder(ctx), name)));
}

export function spareProfile(ctx: Context, id: string): Profile {
  return profileAt(join(ctx.paths.data, "spares", storageKey(id)));
}
