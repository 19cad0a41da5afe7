import { existsSync } from "node:fs";
import { type Account, accountHandle, accountName } from "../../accounts/logins/account.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { sessionAccount } from "../../accounts/usage/payer.ts";
import { accountWarnings } from "../../accounts/usage/warnings.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import type { TypedCall } from "../../core/typed-command.ts";
import { findOrigin } from "../../features/handoff/session.ts";
import { requireInPool } from "../../features/projects/boundary.ts";
import { callerClaims } from "../../features/projects/claims.ts";
import { isSamePool } from "../../features/swap/room.ts";
import { restart } from "./handoff.ts";

/** In a pinned session, `/swap <account>` moves that session and no other. */
export async function repin(ctx: Context, call: TypedCall, target: Account): Promise<string> {
  const [name, handle] = [accountName(target), accountHandle(target)];
  if (sessionAccount(ctx, readRoster(ctx))?.id === target.id) return `This session is already on ${name}.`;
  const origin = findOrigin(ctx, call);
  requireInPool(ctx, callerClaims(ctx, origin.sessionId, origin.folder), target);
  const hasConversation = origin.transcript !== undefined && existsSync(origin.transcript);
  if (!origin.launcher || !hasConversation) {
    const resume = hasConversation ? ` -- --resume ${origin.sessionId}` : "";
    const { live } = readRoster(ctx);
    const isInPool = !live || isSamePool(ctx, live, target);
    const others = isInPool ? `\nTo switch the unpinned sessions, type: /swap ${handle} force` : "";
    throw new KitError(
      "SwitchError",
      "This session is pinned to its account, so a swap would not move it.",
      `To continue it on ${name}, exit and run: overkit run ${handle}${resume}${others}`,
    );
  }
  return [await restart(ctx, origin, [String(target.number), "now"]), ...accountWarnings(ctx, target)].join("\n");
}
