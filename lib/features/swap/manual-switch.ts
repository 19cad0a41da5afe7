// A switch that the user has typed, with /swap or /handoff: which account a word names, and whether it may be used.

import { type Account, accountHandle, accountName, resolveAccount } from "../../accounts/logins/account.ts";
import { readSwitches } from "../../accounts/logins/moves.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { type Roster, readRoster } from "../../accounts/logins/roster.ts";
import { busySessions, describeSessions } from "../../accounts/logins/sessions.ts";
import { deadLoginError, switchAccount } from "../../accounts/logins/switch.ts";
import { roomiestAccount } from "../../accounts/routing/best.ts";
import { sessionModel } from "../../accounts/usage/context-fill.ts";
import { isPinned, sessionAccount } from "../../accounts/usage/payer.ts";
import { FRESHNESS, refreshUsage } from "../../accounts/usage/refresh.ts";
import { accountWarnings, sessionWarnings, shellWarnings } from "../../accounts/usage/warnings.ts";
import { callerProfile } from "../../clients/claude/profile.ts";
import { findTranscript } from "../../clients/claude/transcript-files.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { oneLine, plural } from "../../core/text.ts";
import { SECOND } from "../../core/time.ts";
import { requireInPool } from "../projects/boundary.ts";
import { callerClaims } from "../projects/claims.ts";
import { describeCrossing } from "../projects/crossing.ts";

const NAME_ONE = "Type /swap to see the accounts, then /swap <account>.";

/** An account whose alias is `best` or `back` keeps that name. */
export async function targetAccount(ctx: Context, typed: string, sessionId: string | undefined): Promise<Account> {
  const roster = await reconcile(ctx);
  const word = typed.toLowerCase();
  if (!["best", "back"].includes(word) || roster.accounts.some(({ alias }) => alias === word)) {
    return resolveAccount(roster.accounts, typed);
  }
  if (word === "back") return previousAccount(ctx, roster);
  await refreshUsage(ctx, roster.accounts, FRESHNESS.typed);
  const best = bestForSession(ctx, sessionId);
  if (!best) throw new KitError("SwitchError", "No account in this pool is known to have room.", NAME_ONE);
  return best;
}

export function bestForSession(ctx: Context, sessionId: string | undefined): Account | undefined {
  const roster = readRoster(ctx);
  const model = sessionId && sessionModel(ctx, sessionId, findTranscript(callerProfile(ctx), sessionId, ctx.cwd));
  return roomiestAccount(ctx, sessionAccount(ctx, roster) ?? roster.live, model);
}

function previousAccount(ctx: Context, { accounts }: Roster): Account {
  if (isPinned(ctx)) {
    throw new KitError("SwitchError", "This session is pinned, and back undoes a switch of the others.", NAME_ONE);
  }
  const from = readSwitches(ctx, { limit: 1 })[0]?.from;
  if (!from) throw new KitError("SwitchError", "There is no earlier account to go back to.", NAME_ONE);
  const account = accounts.find(({ id }) => id === from.id);
  if (account) return account;
  const message = `The earlier account, ${oneLine(from.alias ?? from.email)}, has been removed.`;
  throw new KitError("AccountNotFoundError", message, NAME_ONE);
}

type SwitchOptions = { force?: boolean; sessionId?: string };

const SWITCH_WAIT = 20 * SECOND;

/** The user's own switch, with the text to show for it. */
export async function switchFromSession(ctx: Context, target: Account, options: SwitchOptions): Promise<string> {
  const crossing = checkSwitchable(ctx, target, options);
  const request = { trigger: "manual", reason: "chosen with /swap", waitMs: SWITCH_WAIT } as const;
  const { switched, to = target } = await switchAccount(ctx, target, request);
  return [
    `${switched ? "Switched to" : "Already on"} ${accountName(to)}.`,
    ...(crossing ? [crossing] : []),
    ...accountWarnings(ctx, to),
    ...(switched ? sessionWarnings(ctx, to) : []),
    ...shellWarnings(ctx, readRoster(ctx)),
  ].join("\n");
}

/**
 * Refuses a dead login, and unless forced, a switch that takes a session to another pool or is made under one that is
 * in mid-task. Returns the description of a forced change of pool.
 */
export function checkSwitchable(
  ctx: Context,
  target: Account,
  { force, sessionId }: SwitchOptions,
): string | undefined {
  const dead = deadLoginError(target, ctx.now());
  const handle = accountHandle(target);
  if (dead)
    throw target.kind === "login" ? new KitError(dead.type, dead.message, `Type: /swap relogin ${handle}`) : dead;
  const roster = readRoster(ctx);
  // This comes before any mention of `force`, which cannot take a mapped session out of its pool.
  if (sessionId && !isPinned(ctx)) requireInPool(ctx, callerClaims(ctx, sessionId, ctx.cwd), target);
  const crossing = describeCrossing(ctx, roster, target, sessionId);
  if (crossing && !force)
    throw new KitError("SwitchError", `Not switched: ${crossing}\nTo go ahead, type it again and add: force`);
  const busy = force || roster.live?.id === target.id ? [] : busySessions(ctx, sessionId);
  if (busy.length === 0) return crossing;
  const lines = [
    `Not switched: ${plural(busy.length, "other session")} would change account in mid-task.`,
    describeSessions(ctx, roster, busy),
    `Wait, or type: /swap ${handle} force`,
  ];
  throw new KitError("SwitchError", lines.join("\n\n"));
}

/** Reads words that are at most one name and `force`, in either order. */
export function nameAndForce(words: string[], usage: string): { name?: string; force: boolean } {
  const names = words.filter((word) => word.toLowerCase() !== "force");
  if (names.length <= 1) return { name: names[0], force: names.length < words.length };
  const message = `"${oneLine(names.join(" "))}" is more than one name.`;
  throw new KitError("UsageError", message, `Type ${usage}, or /swap help for every word.`);
}
