// The one routine that moves logins: survey the stores, plan, lock what the plan touches, and carry it out.

import { existsSync } from "node:fs";
import { updateLoginConfig, withApiKey, withIdentity } from "../../clients/claude/global-config.ts";
import { knownHashes } from "../../clients/claude/keychain-items.ts";
import { defaultProfile, type Profile } from "../../clients/claude/profile.ts";
import { removeConsoleKey, writeLogin, writeLoginBesideItem } from "../../clients/claude/store.ts";
import type { Context } from "../../core/context.ts";
import { type Account, accountId, homeOf, nextNumber } from "./account.ts";
import { LOCK_WAIT_MS, type LockProfiles, lockTimeout, tryExclusively } from "./exclusive.ts";
import { type Label, readLabels, wasRemoved, writeLabel } from "./labels.ts";
import {
  type AccountRef,
  accountRef,
  type Cause,
  logMove,
  type PendingSwitch,
  readPendingSwitch,
  writePendingSwitch,
} from "./moves.ts";
import {
  currentLiveId,
  overwrites,
  type Placement,
  planPlacement,
  type Step,
  type Target,
  unregisteredStores,
} from "./placement.ts";
import { insertAccount } from "./registration.ts";
import {
  ACCOUNTS,
  allProfiles,
  patchAccount,
  type Roster,
  readIdentity,
  readRoster,
  writeIdentity,
  writeLive,
} from "./roster.ts";
import { setAside, writeSpare } from "./spares.ts";
import { keychainStamp, type Stamp, savedStamp, saveStamp, takeStamp } from "./stamp.ts";
import { inTransaction, saveAccountRow } from "./state.ts";
import { allStores, type Survey, surveyForSwitch, surveyStores } from "./survey.ts";

export type RequestedSwitch = Target & {
  cause: Cause;
  /** Called with the stores locked, before any write. It may throw, or return false to repair without switching. */
  approve(survey: Survey, plan: Placement): boolean;
};

export type Settled = { survey: Survey; plan: Placement; stamp: Stamp };

export async function settle(ctx: Context): Promise<Settled> {
  const settled = await trySettle(ctx, { waitMs: LOCK_WAIT_MS });
  if (!settled) throw lockTimeout(ctx);
  return settled;
}

/** Returns nothing if the locks were not to be had within `waitMs`. */
export async function trySettle(
  ctx: Context,
  options: { waitMs: number; requested?: RequestedSwitch },
): Promise<Settled | undefined> {
  return await tryExclusively(
    ctx,
    options.waitMs,
    (lock) => settleExclusively(ctx, lock, options.requested),
    ({ stamp }) => saveStamp(ctx, stamp),
  );
}

/** The same, for a caller that is already inside `tryExclusively`. */
export async function settleExclusively(
  ctx: Context,
  lock: LockProfiles,
  requested?: RequestedSwitch,
): Promise<Settled | undefined> {
  if (!requested) matchLabels(ctx);
  const before = readRoster(ctx);
  const lastStamp = savedStamp(ctx);
  const interrupted = lastStamp ? undefined : readPendingSwitch(ctx);
  let locked = requested ? profilesOfSwitch(ctx, before, requested) : [];
  // A plan is valid only if the stores it writes were read under their locks, so each new lock means a new survey.
  while (lock(locked)) {
    const roster = readRoster(ctx);
    const profiles = allProfiles(ctx, roster);
    const partial = requested && lastStamp && (await surveyForSwitch(ctx, roster, requested.id));
    const stamp = partial ? lastStamp : takeStamp(profiles);
    const survey = partial ?? (await surveyStores(ctx, roster));
    const proposal = planPlacement(survey, requested);
    const approved = requested?.approve(survey, proposal) ? requested : undefined;
    const plan = requested && !approved ? planPlacement(survey) : proposal;
    if (await registerDisplacedLogin(ctx, survey, plan)) continue;
    const written = plan.steps.flatMap((step) => ("store" in step && step.store ? [step.store.profile] : []));
    const unlocked = written.filter((profile) => !locked.some(({ dir }) => dir === profile.dir));
    locked = [...locked, ...unlocked];
    if (approved && unlocked.length === 0) writePendingSwitch(ctx, { to: plan.liveId, cause: approved.cause });
    // Spares need no lock, and a client that holds its locks for long must not leave them out of date.
    for (const step of plan.steps) if (unlocked.length === 0 || !("store" in step)) await applyStep(ctx, step);
    if (unlocked.length > 0) continue;
    const settled = { survey, plan, stamp: restamp(ctx, stamp, { profiles, locked, survey }) };
    inTransaction(ctx, () => {
      recordFindings(ctx, roster, settled, { cause: approved?.cause, interrupted });
      writePendingSwitch(ctx, undefined);
    });
    return settled;
  }
  return undefined;
}

export async function applyStep(ctx: Context, step: Step): Promise<void> {
  switch (step.action) {
    case "setAside":
      return await setAside(ctx, step.login, step.store?.identity);
    case "spare":
      return await writeSpare(ctx, step.id, step.spare);
    case "write":
      return await writeLogin(ctx, step.store.profile, step.login);
    case "clear":
      return await writeLogin(ctx, step.store.profile, undefined);
    case "lend":
      return writeLoginBesideItem(ctx, step.store.profile, step.login);
    case "announce":
      if (step.dropApiKey) await removeConsoleKey(ctx, step.store.profile);
      return await updateLoginConfig(ctx, step.store.profile, (config) =>
        withIdentity(step.dropApiKey ? withApiKey(config, undefined) : config, readIdentity(ctx, step.account.id)),
      );
  }
}

function profilesOfSwitch(ctx: Context, roster: Roster, target: Target): Profile[] {
  const parties = roster.accounts.filter((account) => account.id === target.id || account === roster.live);
  return [defaultProfile(ctx), ...parties.map(homeOf)];
}

// A login that a write would overwrite becomes an account of its own, where the user can see it and go back to it.
// That of an account which the user has removed is set aside instead.
async function registerDisplacedLogin(ctx: Context, survey: Survey, plan: Placement): Promise<boolean> {
  const { ownerId, login, identity } =
    unregisteredStores(survey).find(
      (store) =>
        store.ownerId &&
        !wasRemoved(ctx, store.ownerId) &&
        plan.steps.some((step) => overwrites(step) && step.store === store),
    ) ?? {};
  if (ownerId && login) await insertAccount(ctx, { id: ownerId, login, identity });
  return ownerId !== undefined;
}

// A store that was not locked keeps the stamp from before it was read, so that a change made meanwhile is noticed.
function restamp(
  ctx: Context,
  before: Stamp,
  { profiles, locked, survey }: { profiles: Profile[]; locked: Profile[]; survey: Survey },
): Stamp {
  const isLocked = (profile: Profile): boolean => locked.some(({ dir }) => dir === profile.dir);
  const now = (profile?: Profile): Stamp | undefined =>
    profile && isLocked(profile) ? takeStamp([profile]) : undefined;
  const stores = profiles.map((profile, index) => now(profile)?.stores[0] ?? before.stores[index] ?? "");
  const items = profiles.map((profile, index) => {
    if (isLocked(profile)) return knownHashes(ctx, profile);
    const read = allStores(survey).find((store) => store.profile.dir === profile.dir);
    return read?.items ?? before.keychain?.items[index] ?? [];
  });
  return { config: now(profiles[0])?.config ?? before.config, stores, keychain: keychainStamp(ctx, items) };
}

/** The cause of the switch that this settle made, and an earlier switch that was killed. */
type Switches = { cause?: Cause; interrupted?: PendingSwitch };

const SIGNED_IN: Cause = { trigger: "login", reason: "found signed in" };

/** Stores what a settle has learnt: the state of each login, the accounts' details, and who is live. */
function recordFindings(ctx: Context, roster: Roster, seen: Settled, switches: Switches): void {
  for (const { account, login, rejected } of seen.plan.findings) {
    if (!Bun.deepEquals(account.login, login)) patchAccount(ctx, account.id, { login });
    if (rejected && rejected !== account.rejected) patchAccount(ctx, account.id, { rejected });
  }
  recordIdentities(ctx, seen.survey);
  recordLive(ctx, roster, seen, switches);
}

function recordIdentities(ctx: Context, survey: Survey): void {
  for (const { identity } of allStores(survey)) {
    const known = identity && readIdentity(ctx, accountId(identity));
    if (!known || Bun.deepEquals(known, { ...known, ...identity })) continue;
    const merged = { ...known, ...identity };
    writeIdentity(ctx, accountId(known), merged);
    const account = patchAccount(ctx, accountId(known), {
      email: merged.emailAddress ?? "",
      organizationName: merged.organizationName ?? "",
    });
    if (account) writeLabel(ctx, { account, identity: merged });
  }
}

function recordLive(ctx: Context, roster: Roster, { survey, plan }: Settled, { cause, interrupted }: Switches): void {
  const party = (id?: string): AccountRef | undefined =>
    accountRef(roster.accounts.find((account) => account.id === id));
  const found = currentLiveId(survey);
  const at = ctx.now();
  if (found !== roster.live?.id) {
    const why = interrupted && interrupted.to === found ? interrupted.cause : SIGNED_IN;
    logMove(ctx, { at, from: party(roster.live?.id), to: party(found), ...why });
  }
  if (cause && plan.liveId !== found) logMove(ctx, { at, from: party(found), to: party(plan.liveId), ...cause });
  const isUnregistered = plan.liveId === undefined && unregisteredStores(survey).includes(survey.shared);
  const { identity, ownerId } = survey.shared;
  const email = identity && accountId(identity) === ownerId ? identity.emailAddress : undefined;
  writeLive(ctx, {
    id: plan.liveId,
    unregisteredEmail: isUnregistered ? (email ?? "") : undefined,
    since: plan.liveId === roster.live?.id && found === plan.liveId ? Math.min(roster.liveSince, at) : at,
  });
}

/**
 * Writes again a label that is lost, and registers again an account that the database has lost, as a power cut or a
 * restored backup can make it. Needs the logins mutex, under which accounts come and go.
 */
function matchLabels(ctx: Context): void {
  const labels = readLabels(ctx);
  const ids = (accounts: Account[]): Set<string> => new Set(accounts.map(({ id }) => id));
  const labelled = ids(labels.map(({ account }) => account));
  // A row that names a folder which is not there, where its label names one that is, is garbled and counts as lost.
  const hasLostItsHome = ({ id, home }: Account): boolean =>
    !existsSync(home) && labels.some(({ account }) => account.id === id && existsSync(account.home));
  const registered = ids(readRoster(ctx).accounts.filter((account) => !hasLostItsHome(account)));
  if (labelled.symmetricDifference(registered).size === 0) return;
  inTransaction(ctx, (database) => {
    for (const account of readRoster(ctx).accounts.filter(({ id }) => !labelled.has(id))) {
      // A row whose id is garbled would share a home with the real account, and removing it would delete that login.
      const isGarbled = labels.some((label) => label.account.home === account.home);
      if (isGarbled || wasRemoved(ctx, account.id)) ACCOUNTS.delete(ctx, "record ->> 'id' = ?", account.id);
      else writeLabel(ctx, { account, identity: readIdentity(ctx, account.id) });
    }
    for (const lost of labels.filter(({ account }) => !registered.has(account.id))) {
      const label = withFreeNames(
        lost,
        readRoster(ctx).accounts.filter(({ id }) => id !== lost.account.id),
      );
      saveAccountRow(database, label);
      writeLabel(ctx, label);
    }
  });
}

function withFreeNames({ account, identity }: Label, others: Account[]): Label {
  const isTaken = (name: "number" | "alias"): boolean => others.some((other) => other[name] === account[name]);
  const number = isTaken("number") ? nextNumber(others) : account.number;
  return { account: { ...account, number, alias: isTaken("alias") ? undefined : account.alias }, identity };
}
