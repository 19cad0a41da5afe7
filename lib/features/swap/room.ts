// Which account has room for a session's work, and how to tell the user when none has.

import { statSync } from "node:fs";
import { suggestCodex } from "../../accounts/codex/accounts.ts";
import { type Account, accountHandle, accountName } from "../../accounts/logins/account.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { type Choice, chooseAccount, type Need, type Obstacle, obstacleOf } from "../../accounts/routing/choose.ts";
import { poolOf, poolsFor } from "../../accounts/routing/pools.ts";
import { sessionModel } from "../../accounts/usage/context-fill.ts";
import { isPinned } from "../../accounts/usage/payer.ts";
import { type Metered, readMetered, readUsage, updateUsage, withUsage } from "../../accounts/usage/record.ts";
import { activeBlocks, appliesTo, type Block } from "../../accounts/usage/usage.ts";
import { defaultProfile } from "../../clients/claude/profile.ts";
import { liveSessions, type Session } from "../../clients/claude/sessions.ts";
import { findTranscript } from "../../clients/claude/transcript-files.ts";
import { defaultModel } from "../../clients/claude/user-settings.ts";
import type { Context } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { joined } from "../../core/text.ts";
import { formatUpcoming, HOUR, hasElapsed, MINUTE } from "../../core/time.ts";
import { allowsCodex } from "../projects/boundary.ts";

/** `withheld` is why an account that has room for this work would stop other work. */
export type NoRoom = Extract<Choice, { account: undefined }> & { withheld?: Obstacle };

type Target = Exclude<Choice, { account: undefined }> | NoRoom;

/** Where work on this account can go, by the figures already known. `skipped` are ids that could not be switched to. */
export function findRoom(
  ctx: Context,
  from: Account,
  model: string | undefined,
  skipped: string[] = [],
  otherModels = isPinned(ctx) ? [] : modelsOnLogin(ctx, {}),
): Choice {
  const accounts = readRoster(ctx).accounts.filter(({ id }) => !skipped.includes(id));
  return chooseTarget(withUsage(ctx, accounts), { now: ctx.now(), model, otherModels, pools: poolsFor(ctx, from) });
}

/**
 * The same for an automatic switch. One login serves all unpinned sessions, so it passes over an account that is out of
 * a model which another session uses and `from` still serves. That session would only switch back.
 */
export function findAutomaticTarget(ctx: Context, from: Account, work: SessionWork, skipped: string[] = []): Target {
  const choice = findRoom(ctx, from, work.model, skipped, modelsOnLogin(ctx, work));
  const { account } = choice;
  if (!account || knownObstacle(ctx, from, undefined)) return choice;
  const [withheld] = otherModelsInUse(ctx, work)
    .filter((model) => !knownObstacle(ctx, from, model))
    .flatMap((model) => obstacleOf(readMetered(ctx, account), { now: ctx.now(), model }) ?? []);
  if (!withheld) return choice;
  const next = findAutomaticTarget(ctx, from, work, [...skipped, account.id]);
  return next.account ? next : { ...next, withheld };
}

/** An account that has just refused another model comes last, as that model is likely to be wanted again. */
export function chooseTarget(candidates: Metered[], need: Need): Choice {
  const hasNoRecentRefusal = ({ usage }: Metered): boolean =>
    activeBlocks(usage, need.now).every(({ at }) => need.now - at >= HOUR);
  const choice = chooseAccount(candidates.filter(hasNoRecentRefusal), "best", need);
  return choice.account ? choice : chooseAccount(candidates, "best", need);
}

/** What is known to stop a request on an account in use. Being disabled, an API key or on extra usage does not. */
export function knownObstacle(ctx: Context, account: Account, model: string | undefined): Obstacle | undefined {
  const need: Need = { now: ctx.now(), model, allowApiKeys: true, allowExtraUsage: true };
  return obstacleOf({ account: { ...account, disabled: false }, usage: readUsage(ctx, account.id) }, need);
}

/** Lifts the unconfirmed blocks on a model that were set at the times picked, and says whether there were any. */
export function liftGuesses(ctx: Context, model: string | undefined, isPicked: (at: number) => boolean): boolean {
  const isLifted = (block: Block): boolean =>
    Boolean(block.isGuess) && appliesTo(block, model ?? "all") && isPicked(block.at);
  const blocked = withUsage(ctx, readRoster(ctx).accounts).filter(({ usage }) => usage.blocks.some(isLifted));
  for (const { account } of blocked) {
    updateUsage(ctx, account.id, (known) => ({ ...known, blocks: known.blocks.filter((block) => !isLifted(block)) }));
  }
  return blocked.length > 0;
}

/** Whether work may move from one account to the other without the user's word. */
export function isSamePool(ctx: Context, from: Account, to: Account): boolean {
  return from.id === to.id || poolsFor(ctx, from).includes(poolOf(to));
}

/** What the user can do when no Claude account has room. */
export function describeNoRoom(ctx: Context, noRoom: NoRoom, model: string | undefined): string {
  const { freesFirst, obstacles } = noRoom;
  const withRoom = obstacles.filter(({ account }) => !knownObstacle(ctx, account, model));
  const withheld = noRoom.withheld ?? withRoom.find(({ wouldBill }) => wouldBill);
  if (withheld) {
    const { account, reason, wouldBill } = withheld;
    const harm = wouldBill ? reason : `would stop work on another (${reason})`;
    return `${accountName(account)} has room for this model, but ${harm}. To move anyway, type: /swap ${accountHandle(account)} force`;
  }
  const outsider = withRoom.some(({ reason }) => reason === "in another pool");
  const servesOtherModels = freesFirst && !knownObstacle(ctx, freesFirst.account, undefined);
  const room = servesOtherModels ? "room for this model" : "room";
  return joined(" ", [
    outsider ? `No account in this pool has ${room}.` : `No Claude account has ${room}.`,
    freesFirst &&
      `${accountName(freesFirst.account)} frees first, at ${formatUpcoming(freesFirst.freesAt, ctx.now())}.`,
    servesOtherModels
      ? "To go on with another model, type: /model"
      : !outsider && allowsCodex(ctx, ctx.cwd) && suggestCodex(ctx),
  ]);
}

/** Where a session that is not moved automatically can find room. */
export function describeRoom(ctx: Context, from: Account, model: string | undefined): string {
  const choice = findRoom(ctx, from, model);
  if (!choice.account) return describeNoRoom(ctx, choice, model);
  return `${accountName(choice.account)} has room. Type: /swap ${accountHandle(choice.account)}`;
}

/** The work that needs room. `isSubagent` when it is not the session's own turn. */
export type SessionWork = { model?: string; sessionId?: string; isSubagent?: boolean };

const TOPIC = "moved-for";
const IN_USE_FOR = 10 * MINUTE;

/** Remembers the model that a switch was made for. Nothing else records a subagent's, or a new session's. */
export function noteMovedFor(ctx: Context, { sessionId, model }: SessionWork): void {
  if (sessionId && model) writeNote(ctx, TOPIC, sessionId, { model, at: ctx.now() });
}

/** Every model that may be sent on the live login without a further choice: those of idle sessions, and of new ones. */
export function modelsOnLogin(ctx: Context, work: SessionWork): string[] {
  return [defaultModel(ctx) ?? [], otherModelsInUse(ctx, work, true)].flat();
}

/** The models of the default profile's sessions. The work's own session counts only if the work is a subagent's. */
export function otherModelsInUse(ctx: Context, { sessionId, isSubagent }: SessionWork, withIdle = false): string[] {
  return liveSessions(defaultProfile(ctx))
    .filter((session) => isSubagent || session.sessionId !== sessionId)
    .flatMap((session) => modelsOf(ctx, session, withIdle));
}

function modelsOf(ctx: Context, { profile, sessionId, status, cwd }: Session, withIdle: boolean): string[] {
  const isRecent = (at: number | undefined): boolean => at !== undefined && !hasElapsed(at, IN_USE_FOR, ctx.now());
  const transcript = findTranscript(profile, sessionId, cwd);
  const writtenAt = transcript ? statSync(transcript, { throwIfNoEntry: false })?.mtimeMs : undefined;
  const movedFor = readNote<{ model: string; at: number }>(ctx, TOPIC, sessionId);
  const models = [isRecent(movedFor?.at) && movedFor?.model];
  if (withIdle || status === "busy" || isRecent(writtenAt)) models.push(sessionModel(ctx, sessionId, transcript));
  return models.flatMap((model) => model || []);
}
