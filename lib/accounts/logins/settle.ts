// The one routine that moves logins: survey the stores, plan, lock what the plan touches, and carry it out.
import { updateLoginConfig, withApiKey, withIdentity } from "../../clients/claude/global-config.ts";
import { defaultProfile, type Profile } from "../../clients/claude/profile.ts";
import { writeLogin } from "../../clients/claude/store.ts";
import type { Context } from "../../core/context.ts";
import { homeOf } from "./account.ts";
import { enrol } from "./enrol.ts";
import { LOCK_WAIT_MS, type LockProfiles, lockTimeout, tryExclusively } from "./exclusive.ts";
import { recordFindings } from "./findings.ts";
import { type Cause, readPendingSwitch, writePendingSwitch } from "./moves.ts";
import { type Plan, planPlacement, type Step, strangers, type Target } from "./placement.ts";
import { matchLabels } from "./relabel.ts";
import { allProfiles, type Roster, readIdentity, readRoster } from "./roster.ts";
import { setAside, writeSpare } from "./spares.ts";
import { type Stamp, savedStamp, saveStamp, takeStamp } from "./stamp.ts";
import { inTransaction } from "./state.ts";
import { type Survey, surveyParties, surveyStores } from "./survey.ts";

export type Handover = Target & {
  cause: Cause;
  /** Sees the stores under their locks before anything is written. It may throw, or say false for a mere repair. */
  approve(survey: Survey, plan: Plan): boolean;
};

export type Settled = { survey: Survey; plan: Plan; stamp: Stamp };

export async function settle(ctx: Context, handover?: Handover): Promise<Settled> {
  const settled = await trySettle(ctx, { waitMs: LOCK_WAIT_MS, handover });
  if (!settled) throw lockTimeout();
  return settled;
}

/** Returns nothing if the locks were not to be had within `waitMs`. */
export async function trySettle(
  ctx: Context,
  options: { waitMs: number; handover?: Handover },
): Promise<Settled | undefined> {
  return await tryExclusively(
    ctx,
    options.waitMs,
    (lock) => settleExclusively(ctx, lock, options.handover),
    ({ stamp }) => saveStamp(ctx, stamp),
  );
}

/** The same, for a caller that is already inside `tryExclusively`. */
export async function settleExclusively(
  ctx: Context,
  lock: LockProfiles,
  handover?: Handover,
): Promise<Settled | undefined> {
  if (!handover) matchLabels(ctx);
  const before = readRoster(ctx);
  const lastStamp = savedStamp(ctx);
  const interrupted = lastStamp ? undefined : readPendingSwitch(ctx);
  let locked = handover ? profilesOfSwitch(ctx, before, handover) : [];
  // A plan counts only if it was made while the stores it writes were locked, so each new lock means a new survey.
  while (lock(locked)) {
    const roster = readRoster(ctx);
    const profiles = allProfiles(ctx, roster);
    const ofParties = handover && lastStamp && (await surveyParties(ctx, roster, handover.id));
    const stamp = ofParties ? lastStamp : takeStamp(profiles);
    const survey = ofParties ?? (await surveyStores(ctx, roster));
    const proposal = planPlacement(survey, handover);
    const approved = handover?.approve(survey, proposal) ? handover : undefined;
    const plan = handover && !approved ? planPlacement(survey) : proposal;
    if (await enrolDisplacedStranger(ctx, survey, plan)) continue;
    const written = plan.steps.flatMap((step) => ("store" in step && step.store ? [step.store.profile] : []));
    const unlocked = written.filter((profile) => !locked.some(({ dir }) => dir === profile.dir));
    locked = [...locked, ...unlocked];
    if (approved && unlocked.length === 0) writePendingSwitch(ctx, { to: plan.liveId, cause: approved.cause });
    // Spares need no lock, and a client that holds its locks for long must not leave them out of date.
    for (const step of plan.steps) if (unlocked.length === 0 || !("store" in step)) await applyStep(ctx, step);
    if (unlocked.length > 0) continue;
    const settled = { survey, plan, stamp: restamp(stamp, profiles, locked) };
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
    case "announce":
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
async function enrolDisplacedStranger(ctx: Context, survey: Survey, plan: Plan): Promise<boolean> {
  const { ownerId, login, identity } =
    strangers(survey).find(
      (store) => store.ownerId && plan.steps.some((step) => step.action === "write" && step.store === store),
    ) ?? {};
  if (ownerId && login) await enrol(ctx, { id: ownerId, login, identity });
  return ownerId !== undefined;
}

// A store that was not locked keeps the stamp from before it was read, so that a change made meanwhile is noticed.
function restamp(before: Stamp, profiles: Profile[], locked: Profile[]): Stamp {
  const now = (profile?: Profile): Stamp | undefined =>
    profile && locked.some(({ dir }) => dir === profile.dir) ? takeStamp([profile]) : undefined;
  const stores = profiles.map((profile, index) => now(profile)?.stores[0] ?? before.stores[index] ?? "");
  return { config: now(profiles[0])?.config ?? before.config, stores };
}
