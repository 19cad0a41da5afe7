// Reads every store, and works out whose login each one holds with no help from the network.

import { apiKeyOf, type Identity, identityOf, readGlobalConfig } from "../../clients/claude/global-config.ts";
import { knownHashes } from "../../clients/claude/keychain-items.ts";
import { fingerprint, type Login, sameLogin } from "../../clients/claude/login.ts";
import { credentialsPath, defaultProfile, type Profile } from "../../clients/claude/profile.ts";
import { readConsoleKey, readLogin, readLoginBesideItem } from "../../clients/claude/store.ts";
import type { Context } from "../../core/context.ts";
import { errorCode, expectedError, KitError } from "../../core/errors.ts";
import { leadsTo } from "../../core/files.ts";
import { HOUR } from "../../core/time.ts";
import { usesKeychain } from "../../os/keychain.ts";
import { type Account, accountId, homeOf } from "./account.ts";
import type { Roster } from "./roster.ts";
import { hasSeen, readSpare, type Spare } from "./spares.ts";

export type Store = {
  profile: Profile;
  /** Why it could not be read. Such a store is never written. */
  error?: KitError;
  login?: Login;
  /** On macOS, the login in a file beside the keychain item. */
  beside?: Login;
  /** On macOS, the default profile's API key in the keychain. */
  consoleKey?: string;
  /** On macOS, the hashes of its keychain items as they were read. */
  items?: string[];
  /** The id of the account whose login it is, registered or not. */
  ownerId?: string;
  /** Who the profile's config says is signed in. For a home it is read only when the login has changed. */
  identity?: Identity;
};

export type Holding = {
  account: Account;
  home: Store;
  spare?: Spare;
  /** Whether the default profile reads the same file as the home, through a link. */
  isLinked?: boolean;
};

export type Survey = {
  shared: Store;
  /** An API key in the default profile's config or keychain, which a login there hides. */
  sharedApiKey?: string;
  holdings: Holding[];
  lastLiveId?: string;
  now: number;
};

export async function surveyStores(ctx: Context, roster: Roster): Promise<Survey> {
  const [shared, holdings] = await Promise.all([
    readInto(ctx, defaultProfile(ctx)),
    Promise.all(roster.accounts.map((account) => readHolding(ctx, account))),
  ]);
  const config = guard(shared, () => readGlobalConfig(shared.profile)) ?? {};
  shared.identity = identityOf(config);
  const lastLiveId = roster.live?.id;
  shared.ownerId = ownerOf(shared, holdings, shared.login?.form === "blank" ? lastLiveId : undefined);
  for (const { account, home } of holdings) home.ownerId = ownerOf(home, holdings, account.id);
  return { shared, sharedApiKey: shared.consoleKey ?? apiKeyOf(config), holdings, lastLiveId, now: ctx.now() };
}

/**
 * Only the three stores that a switch touches, so that it costs the same with any number of accounts. Returns nothing
 * if one of them holds an unexpected login, since all the stores must then be read.
 */
export async function surveyForSwitch(ctx: Context, roster: Roster, targetId: string): Promise<Survey | undefined> {
  const accounts = roster.accounts.filter((account) => account === roster.live || account.id === targetId);
  const survey = await surveyStores(ctx, { ...roster, accounts });
  const isAsLeft = (store: Store, holding?: Holding): boolean =>
    store.ownerId === holding?.account.id &&
    (store.login?.owner !== undefined || store.login?.fingerprint === holding?.spare?.login.fingerprint);
  const live = survey.holdings.find(({ account }) => account === roster.live);
  const isExpected = live && isAsLeft(survey.shared, live) && survey.holdings.every((one) => isAsLeft(one.home, one));
  return isExpected && survey.sharedApiKey === undefined ? survey : undefined;
}

/** One profile that is not, or not yet, an account's home. */
export async function surveyProfile(ctx: Context, profile: Profile): Promise<Store> {
  const store = { profile, login: await readLogin(ctx, profile), identity: identityOf(readGlobalConfig(profile)) };
  return { ...store, ownerId: ownerOf(store, [], undefined) };
}

export function allStores(survey: Survey): Store[] {
  return [survey.shared, ...survey.holdings.map((holding) => holding.home)];
}

export function tokenId(secretFingerprint: string): string {
  return `token:${secretFingerprint}`;
}

export function isRegisteredKey(survey: Survey, key: string): boolean {
  return survey.holdings.some(({ account }) => account.id === tokenId(fingerprint(key)));
}

async function readHolding(ctx: Context, account: Account): Promise<Holding> {
  const profile = homeOf(account);
  const shared = defaultProfile(ctx);
  const home = await readInto(ctx, profile);
  const spare = await readSpare(ctx, account.id).catch((error): undefined => {
    home.error ??= asStoreError(error);
  });
  const { login } = home;
  const isNew = login?.form === "renewable" && !sameLogin(spare?.login, login);
  // A damaged config matters only where nothing else says whose the login is.
  const needsConfig = isNew && !login.owner && !hasSeen(spare, login);
  if (isNew || account.email === "") {
    home.identity = guard(needsConfig ? home : { profile }, () => identityOf(readGlobalConfig(profile)));
  }
  const isLinked = account.adopted && leadsTo(credentialsPath(shared), credentialsPath(profile));
  if (account.adopted && leadsTo(shared.dir, profile.dir)) {
    const fix = `Make ${shared.dir} a folder of its own, or run: cswap remove ${account.number}`;
    home.error ??= new KitError("ConfigError", `${shared.dir} and ${profile.dir} are the same folder.`, fix);
  }
  return { account, home, spare, isLinked };
}

async function readInto(ctx: Context, profile: Profile): Promise<Store> {
  try {
    const consoleKey = profile.isDefault ? await readConsoleKey(ctx, profile) : undefined;
    const login = await readLogin(ctx, profile);
    const items = usesKeychain(ctx) ? knownHashes(ctx, profile) : undefined;
    return { profile, login, consoleKey, items, beside: readLoginBesideItem(ctx, profile) };
  } catch (error) {
    return { profile, error: asStoreError(error) };
  }
}

function guard<T>(store: Store, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    store.error ??= asStoreError(error);
    return undefined;
  }
}

function asStoreError(error: unknown): KitError {
  const expected = expectedError(error);
  if (expected) return expected;
  if (!errorCode(error)) throw error;
  return new KitError("StorageError", `${(error as Error).message}.`, "Check that path, and try again.");
}

// The profile's config comes last, because a crash or another tool can leave it naming someone else.
function ownerOf({ login, identity }: Store, holdings: Holding[], resident: string | undefined): string | undefined {
  if (!login) return undefined;
  if (login.owner) return accountId(login.owner);
  const known = holdings.find(({ spare }) => hasSeen(spare, login));
  if (known) return known.account.id;
  if (login.form === "apiKey" || login.form === "access") return tokenId(login.fingerprint);
  const named = identity ? accountId(identity) : resident;
  const spare = holdings.find(({ account }) => account.id === named)?.spare;
  return spare && login.form === "renewable" && isUnrelated(login, spare.login) ? undefined : named;
}

// A login that lacks the known one's end date, and was issued while that had hours left, is no renewal of it. The config
// may then simply be behind. Access tokens last eight hours.
function isUnrelated(login: Login, known: Login): boolean {
  const issuedLater = (login.accessExpiresAt ?? 0) - (known.accessExpiresAt ?? 0);
  return known.endsAt !== undefined && login.endsAt === undefined && issuedLater < 7 * HOUR;
}
