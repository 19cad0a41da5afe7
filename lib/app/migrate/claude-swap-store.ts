// Where claude-swap 0.26 keeps its accounts and every copy of their logins.

import { existsSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import * as v from "valibot";
import { MAX_ACCOUNT_NUMBER } from "../../accounts/logins/registration.ts";
import { type Store, surveyProfile } from "../../accounts/logins/survey.ts";
import type { Identity } from "../../clients/claude/global-config.ts";
import { compareIssue, type Login } from "../../clients/claude/login.ts";
import { credentialsPath, type Profile, profileAt } from "../../clients/claude/profile.ts";
import { deleteStore, readStore } from "../../clients/claude/store.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { listFolder, readText } from "../../core/files.ts";
import { lenient, parseJson, parseJsonObject } from "../../core/json.ts";
import { deleteKeychain, readKeychain, usesKeychain } from "../../os/keychain.ts";
import { type ClaudeSwapEntry, ENTRY_FIELDS, entryLogin, isSameAccount, parseCredential } from "./claude-swap-entry.ts";

export type Slot = ClaudeSwapEntry & { login?: Login; previous?: Login };

/** A login that claude-swap set aside. `replaces` is the fingerprint of the token that was spent to get it. */
type SetAsideLogin = { login: Login; replaces?: string; email?: string; organizationUuid?: string };

/** The profile of a `cswap run`. It is stale once its account has been added or imported again. */
type RunProfile = Store & { isStale: boolean };

/** `secrets` has the credentials to back up, by their paths in the store. A keychain's logins are never put in files. */
export type StoreContents = {
  slots: Slot[];
  unclaimed: SetAsideLogin[];
  runs: RunProfile[];
  secrets: Map<string, string>;
};

// The second is from the time when claude-swap used Python's keyring.
const KEYCHAIN_SERVICES = ["claude-swap", "claude-code"];
const STALE_MARKER = ".cswap-stale-credentials";
const UNCLAIMED = /^\.unclaimed-(.+)\.enc$/;

const SlotNumber = v.pipe(
  v.string(),
  v.digits(),
  v.check((slot) => +slot >= 1 && +slot <= MAX_ACCOUNT_NUMBER),
);
const List = v.object({ accounts: v.record(SlotNumber, v.object(ENTRY_FIELDS)) });
const Manifest = v.object({
  entries: v.record(
    v.string(),
    v.object({
      consumedFp: lenient(v.string()),
      resolvedIdentity: lenient(v.object({ email: v.string(), organizationUuid: lenient(v.string()) })),
    }),
  ),
});

export function readEntries(listPath: string): ClaudeSwapEntry[] {
  const list = parseJson(List, readText(listPath));
  if (list) return Object.entries(list.accounts).map(([slot, entry]) => ({ ...entry, number: Number(slot) }));
  const message = `${listPath} is not a list of accounts that overkit can read, so nothing was changed.`;
  throw new KitError("MigrationError", message, "Fix it, or move it away to start without those accounts.");
}

export function lockPaths(root: string, entries: ClaudeSwapEntry[]): string[] {
  const renewals = entries.map(({ number }) => `credentials/.consume-${number}.lock`);
  return [...renewals, ".lock", "credentials/.unclaimed-manifest.lock"].map((name) => join(root, name));
}

export function runProfiles(root: string): Profile[] {
  const names = listFolder(join(root, "sessions")).filter((name) => /^\d+-/.test(name) && !name.endsWith(".lock"));
  return names.map((name) => profileAt(join(root, "sessions", name)));
}

/** Both tools hash the refresh token with SHA-256, and overkit keeps the first 16 digits. */
export function asFingerprint(theirs: string | undefined): string | undefined {
  return /^sha256:([0-9a-f]{16})/.exec(theirs ?? "")?.[1];
}

export async function readContents(ctx: Context, root: string, entries: ClaudeSwapEntry[]): Promise<StoreContents> {
  const contents: StoreContents = { slots: [], unclaimed: [], runs: [], secrets: new Map() };
  // Despite its name, an .enc file is plain base64. A valid one wins over the keychain.
  const read = async (name: string, item?: string): Promise<Login | undefined> => {
    const file = Buffer.from(readText(join(root, name)) ?? "", "base64").toString();
    const inKeychain = parseCredential(file) || !item ? undefined : await readItem(ctx, item);
    const text = inKeychain ?? file;
    const login = parseCredential(text);
    if (text && !(inKeychain && login)) contents.secrets.set(name, Buffer.from(text).toString("base64"));
    return login;
  };
  for (const entry of entries) {
    const [file, item] = [slotFile(entry), slotItem(entry)];
    const config = parseJsonObject(readText(join(root, configFile(entry))));
    const [login, previous] = [await read(file, item), await read(`${file}.prev`, `${item}.prev`)];
    contents.slots.push({ ...entry, config, login, previous });
  }
  const manifest = parseJson(Manifest, readText(join(root, "credentials/.unclaimed-manifest.json")));
  for (const name of unclaimedFiles(root)) {
    const login = await read(name);
    const { consumedFp, resolvedIdentity } = manifest?.entries[UNCLAIMED.exec(basename(name))?.[1] ?? ""] ?? {};
    if (login) contents.unclaimed.push({ login, replaces: asFingerprint(consumedFp), ...resolvedIdentity });
  }
  for (const profile of runProfiles(root)) {
    const markers = [
      join(root, "sessions", `.${basename(profile.dir)}${STALE_MARKER}`),
      join(profile.dir, STALE_MARKER),
    ];
    const run = { ...(await surveyProfile(ctx, profile)), isStale: markers.some((path) => existsSync(path)) };
    const name = credentialsPath(profile).slice(root.length + 1);
    if (run.login && !usesKeychain(ctx)) contents.secrets.set(name, JSON.stringify(await readStore(ctx, profile)));
    contents.runs.push(run);
  }
  return contents;
}

/** The files, other than credentials, that claude-swap needs to have these accounts again. */
export function companionFiles(entries: ClaudeSwapEntry[]): string[] {
  return ["credentials/.unclaimed-manifest.json", ...entries.map(configFile)];
}

/** Deletes every token that claude-swap holds. The conversations in its run profiles stay. */
export async function deleteSecrets(ctx: Context, root: string, entries: ClaudeSwapEntry[]): Promise<void> {
  for (const profile of runProfiles(root)) await deleteStore(ctx, profile);
  const items = usesKeychain(ctx) ? entries.flatMap((entry) => [slotItem(entry), `${slotItem(entry)}.prev`]) : [];
  for (const item of items) for (const service of KEYCHAIN_SERVICES) await deleteKeychain(ctx, service, item);
  const slotFiles = entries.flatMap((entry) => [slotFile(entry), `${slotFile(entry)}.prev`]);
  for (const name of [...slotFiles, ...unclaimedFiles(root), ...companionFiles(entries)]) {
    rmSync(join(root, name), { force: true });
  }
}

async function readItem(ctx: Context, item: string): Promise<string | undefined> {
  for (const service of usesKeychain(ctx) ? KEYCHAIN_SERVICES : []) {
    const value = await readKeychain(ctx, service, item);
    if (value !== undefined) return value;
  }
  return undefined;
}

function unclaimedFiles(root: string): string[] {
  const names = listFolder(join(root, "credentials")).filter((name) => UNCLAIMED.test(name));
  return names.sort().map((name) => `credentials/${name}`);
}

function slotFile({ number, email }: ClaudeSwapEntry): string {
  return `credentials/.creds-${number}-${email}.enc`;
}

function slotItem({ number, email }: ClaudeSwapEntry): string {
  return `account-${number}-${email}`;
}

function configFile({ number, email }: ClaudeSwapEntry): string {
  return `configs/.claude-config-${number}-${email}.json`;
}

/** `live` is the default profile's login, if that is this account's. */
export type PickedLogin = { slot: Slot; login?: Login; live?: Login };

/** A login that may still work and that no account is going to use. */
export type Leftover = { login: Login; identity?: Identity };

type Copy = Leftover & { slot?: Slot };

/** claude-swap keeps several copies of a login, and only the one with the newest refresh token works. This picks it. */
export function pickLogins(
  contents: StoreContents,
  shared: Omit<Store, "profile">,
  now: number,
): { picks: PickedLogin[]; leftovers: Leftover[] } {
  const { slots, unclaimed, runs } = contents;
  const inProfile = ({ login, identity }: Omit<Store, "profile">): Copy[] =>
    login ? [{ login, identity, slot: ownerOf(slots, login, identity?.emailAddress, identity?.organizationUuid) }] : [];
  const [live] = inProfile(shared);
  const inUse: Copy[] = [
    ...(live ? [live] : []),
    ...runs.filter(({ isStale }) => !isStale).flatMap(inProfile),
    ...slots.flatMap((slot) => (slot.login ? [{ login: slot.login, slot: ownerById(slots, slot.login, slot) }] : [])),
  ];
  const setAside: Copy[] = [];
  // They are read oldest first, so the token that each one replaced has already been given an owner.
  for (const { login, replaces, email, organizationUuid } of unclaimed) {
    const predecessor = [...inUse, ...setAside].find((copy) => copy.login.fingerprint === replaces);
    setAside.push({ login, slot: predecessor?.slot ?? ownerOf(slots, login, email, organizationUuid) });
  }
  const spent = new Set(unclaimed.map(({ replaces }) => replaces));
  // Newest first. A tie keeps the order above.
  const usable = [...inUse, ...setAside]
    .filter(({ login }) => login.form !== "blank" && !spent.has(login.fingerprint))
    .sort((one, other) => compareIssue(other.login, one.login, now));
  const picks = slots.map((slot): PickedLogin => {
    const own = usable.filter((copy) => copy.slot === slot);
    const { login } = own.find((copy) => copy.login.form === "renewable") ?? own[0] ?? {};
    const isLive = live?.slot === slot && live.login.form === login?.form;
    return { slot, login, live: isLive ? live.login : undefined };
  });
  const isPicked = ({ login }: Copy): boolean => picks.some((pick) => pick.login?.fingerprint === login.fingerprint);
  const leftovers = usable
    .filter((copy) => copy !== live && !isPicked(copy) && (!copy.slot || setAside.includes(copy)))
    .map(({ login, slot, identity }) => ({ login, identity: slot ? entryLogin(slot, login)?.identity : identity }));
  return { picks, leftovers };
}

// The token is better evidence than the profile's config, which still names the previous account after a killed switch.
function ownerOf(slots: Slot[], login: Login, email?: string, organizationUuid?: string): Slot | undefined {
  const matches = (copy?: Login): boolean => copy?.fingerprint === login.fingerprint;
  const byToken = slots.find((slot) => matches(slot.login)) ?? slots.find((slot) => matches(slot.previous));
  const byName = slots.find((slot) => isSameAccount(slot, email, organizationUuid));
  return ownerById(slots, login, byToken ?? (login.form === "renewable" ? byName : undefined));
}

// Newer versions of Claude Code store the owner's id in the login.
function ownerById(slots: Slot[], { owner }: Login, guess: Slot | undefined): Slot | undefined {
  if (!owner) return guess;
  const fits = ({ uuid, organizationUuid }: Slot): boolean =>
    uuid === owner.accountUuid &&
    (!organizationUuid || organizationUuid === (owner.organizationUuid ?? organizationUuid));
  return guess && (!guess.uuid || fits(guess)) ? guess : slots.find(fits);
}
