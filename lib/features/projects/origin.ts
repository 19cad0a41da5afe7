// Which pool a subagent or a night job belongs to, going by where it was started.
import type { Account } from "../../accounts/logins/account.ts";
import { accountOfProfile, type Roster } from "../../accounts/logins/roster.ts";
import { whoPays } from "../../accounts/usage/payer.ts";
import { callerProfile, type Profile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { accountInPool } from "./assign.ts";
import { removedAccountError } from "./boundary.ts";
import { mappedFolder } from "./mappings.ts";

type CallingSession = { profile: Profile; entrypoint?: string; cwd?: string };

/** An account of the caller's pool: that of its folder's mapping, or else the session's or shell's own. */
export function originAccount(ctx: Context, roster: Roster, session?: CallingSession): Account | undefined {
  if (!session) {
    return folderAccount(ctx, roster) ?? accountOfProfile(roster, callerProfile(ctx));
  }
  const { profile, entrypoint, cwd } = session;
  const env = { ...ctx.env, CLAUDE_CODE_ENTRYPOINT: entrypoint };
  return folderAccount(ctx, roster, cwd) ?? whoPays(ctx, roster, { env, profile, folder: cwd }).account;
}

/** An account of the pool that the folder is mapped to, or nothing when it is not mapped. */
export function folderAccount(ctx: Context, { accounts }: Roster, folder?: string): Account | undefined {
  const mapped = mappedFolder(ctx, folder);
  const account = mapped && accountInPool(accounts, mapped.mapping);
  if (!mapped || account) return account;
  throw removedAccountError(ctx, mapped);
}
