// The one place that works out where a handoff goes.

import type { Account } from "../../accounts/logins/account.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { requireWorkingLogin } from "../../accounts/logins/switch.ts";
import { isPinned, sessionAccount } from "../../accounts/usage/payer.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { matchMachines, readMachines, resolveMachine } from "../../services/remote/machines.ts";
import { targetAccount } from "../swap/target.ts";
import type { Request } from "./request.ts";
import type { Origin } from "./session.ts";

export type Target =
  /** The account that the session is on, if that is known. */
  | { kind: "stay"; account?: Account }
  /** The default profile changes hands. */
  | { kind: "switch"; account: Account }
  /** A pinned session's successor starts in the other account's home, and nothing else moves. */
  | { kind: "pin"; account: Account }
  /** The next Codex session in this folder. This one stays as it is. */
  | { kind: "codex"; account?: undefined }
  /** A background session on another machine. This one stays as it is. */
  | { kind: "machine"; host: string; account?: undefined };

export type Route = { from?: Account; target: Target };

export async function resolveTarget(ctx: Context, request: Request, origin: Origin): Promise<Route> {
  const roster = await reconcile(ctx);
  const from = sessionAccount(ctx, roster);
  if (request.target?.toLowerCase() === "codex") return { from, target: { kind: "codex" } };
  const host = request.target && machineNamed(ctx, roster.accounts, request.target);
  if (host) return { from, target: { kind: "machine", host } };
  const account = request.target === undefined ? from : await targetAccount(ctx, request.target, origin.sessionId);
  if (!account || account.id === from?.id) return { from, target: { kind: "stay", account } };
  requireWorkingLogin(account, ctx.now());
  if (!isPinned(ctx)) return { from, target: { kind: "switch", account } };
  if (origin.launcher) return { from, target: { kind: "pin", account } };
  throw new KitError(
    "SwitchError",
    "This session is pinned to its account, and was not started in a way that can relaunch it on another.",
    `Hand off with no account, exit, and run: cswap run ${account.number}`,
  );
}

// An account's own number or alias comes first, then a machine's name, and only then the start of an account's.
function machineNamed(ctx: Context, accounts: Account[], typed: string): string | undefined {
  const word = typed.toLowerCase();
  const isAccount = accounts.some(({ number, alias }) => word === String(number) || word === alias);
  return isAccount || matchMachines(readMachines(ctx), typed).length === 0 ? undefined : resolveMachine(ctx, typed);
}
