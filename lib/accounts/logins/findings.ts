// Stores what a settle has learnt: the state of each login, the accounts' details, and who is live.
import type { Context } from "../../core/context.ts";
import { accountId } from "./account.ts";
import { writeLabel } from "./labels.ts";
import { type Cause, logMove, type Party, type PendingSwitch, partyOf } from "./moves.ts";
import { currentLiveId, type Plan, strangers } from "./placement.ts";
import { patchAccount, type Roster, readIdentity, writeIdentity, writeLive } from "./roster.ts";
import type { Survey } from "./survey.ts";

/** The cause of the switch that this settle made, and an earlier switch that was killed. */
type Switches = { cause?: Cause; interrupted?: PendingSwitch };

const SIGNED_IN: Cause = { trigger: "login", reason: "found signed in" };

export function recordFindings(
  ctx: Context,
  roster: Roster,
  seen: { survey: Survey; plan: Plan },
  switches: Switches,
): void {
  for (const { account, login, rejected } of seen.plan.findings) {
    if (!Bun.deepEquals(account.login, login)) patchAccount(ctx, account.id, { login });
    if (rejected && rejected !== account.rejected) patchAccount(ctx, account.id, { rejected });
  }
  recordIdentities(ctx, seen.survey);
  recordLive(ctx, roster, seen, switches);
}

function recordIdentities(ctx: Context, survey: Survey): void {
  for (const { identity } of [survey.shared, ...survey.holdings.map(({ home }) => home)]) {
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

function recordLive(
  ctx: Context,
  roster: Roster,
  { survey, plan }: { survey: Survey; plan: Plan },
  { cause, interrupted }: Switches,
): void {
  const party = (id?: string): Party | undefined => partyOf(roster.accounts.find((account) => account.id === id));
  const found = currentLiveId(survey);
  const at = ctx.now();
  if (found !== roster.live?.id) {
    const why = interrupted && interrupted.to === found ? interrupted.cause : SIGNED_IN;
    logMove(ctx, { at, from: party(roster.live?.id), to: party(found), ...why });
  }
  if (cause && plan.liveId !== found) logMove(ctx, { at, from: party(found), to: party(plan.liveId), ...cause });
  const isUnregistered = plan.liveId === undefined && strangers(survey).includes(survey.shared);
  const { identity, ownerId } = survey.shared;
  const email = identity && accountId(identity) === ownerId ? identity.emailAddress : undefined;
  writeLive(ctx, {
    id: plan.liveId,
    unregisteredEmail: isUnregistered ? (email ?? "") : undefined,
    since: plan.liveId === roster.live?.id && found === plan.liveId ? Math.min(roster.liveSince, at) : at,
  });
}
