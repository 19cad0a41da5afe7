// The one decision of which profile a session starts in.
import { clientEnvironment } from "../../clients/claude/client.ts";
import type { Context, Environment } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";

/** The environment of a session that is pinned to the account. With no account, the caller's own, untouched. */
export async function environmentFor(ctx: Context, accountId: string | undefined): Promise<Environment> {
  if (accountId === undefined) return ctx.env;
  const [{ accountById }, { readyHome }] = await Promise.all([
    import("../../accounts/logins/roster.ts"),
    import("../../accounts/usage/loan.ts"),
  ]);
  const account = accountById(ctx, accountId);
  if (!account)
    throw new KitError("AccountNotFoundError", "The session's account has been removed.", "See: cswap list");
  return clientEnvironment(ctx, await readyHome(ctx, account));
}
