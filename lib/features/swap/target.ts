// The account that a word of /swap or /handoff stands for: a name, `best` or `back`.

import { type Account, resolveAccount } from "../../accounts/logins/account.ts";
import { readMoves } from "../../accounts/logins/moves.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { type Roster, readRoster } from "../../accounts/logins/roster.ts";
import { roomiestAccount } from "../../accounts/routing/best.ts";
import { isPinned, sessionAccount } from "../../accounts/usage/payer.ts";
import { FRESHNESS, refreshUsage } from "../../accounts/usage/refresh.ts";
import { callerProfile } from "../../clients/claude/profile.ts";
import { findTranscript } from "../../clients/claude/transcript-files.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { oneLine } from "../../core/text.ts";
import { sessionModel } from "./room.ts";

const NAME_ONE = "Type /swap to see the accounts, then /swap <account>.";

/** An account whose alias is `best` or `back` keeps that name. */
export async function targetAccount(ctx: Context, typed: string, sessionId: string | undefined): Promise<Account> {
  const roster = await reconcile(ctx);
  const word = typed.toLowerCase();
  if (!["best", "back"].includes(word) || roster.accounts.some(({ alias }) => alias === word)) {
    return resolveAccount(roster.accounts, typed);
  }
  if (word === "back") return previousAccount(ctx, roster);
  await refreshFigures(ctx, roster.accounts);
  const best = bestForSession(ctx, sessionId);
  if (!best) throw new KitError("SwitchError", "No account in this pool is known to have room.", NAME_ONE);
  return best;
}

/** Asks for stale figures, and waits only as long as someone who has typed a command will bear. */
export async function refreshFigures(ctx: Context, accounts: Account[]): Promise<void> {
  await refreshUsage(ctx, accounts, FRESHNESS.typed);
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
  const from = readMoves(ctx).find(({ subject }) => !subject)?.from;
  if (!from) throw new KitError("SwitchError", "There is no earlier account to go back to.", NAME_ONE);
  const account = accounts.find(({ id }) => id === from.id);
  if (account) return account;
  const message = `The earlier account, ${oneLine(from.alias ?? from.email)}, has been removed.`;
  throw new KitError("AccountNotFoundError", message, NAME_ONE);
}
