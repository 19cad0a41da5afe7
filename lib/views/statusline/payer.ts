// The payer of the session that asked for a render, and since when its requests have gone there.
import type { Roster } from "../../accounts/logins/roster.ts";
import { type Payer, whoPays } from "../../accounts/usage/payer.ts";
import { TOKEN } from "../../clients/claude/login-override.ts";
import type { Context } from "../../core/context.ts";
import { KEYCHAIN_CACHE_MS, usesKeychain } from "../../os/keychain.ts";

/** A request that began at `since` or later went to this payer. */
export type DatedPayer = Payer & { since: number };

export function findPayer(
  ctx: Context,
  roster: Roster,
  session: { startedAt?: number; isOnToken: boolean },
): DatedPayer {
  const payer: Payer = session.isOnToken ? { source: "override", stranger: TOKEN } : whoPays(ctx, roster);
  if (payer.source !== "live") return { ...payer, since: 0 };
  const mayHaveCached = usesKeychain(ctx) && (session.startedAt ?? 0) < roster.liveSince;
  return { ...payer, since: roster.liveSince + (mayHaveCached ? KEYCHAIN_CACHE_MS : 0) };
}

/** Tells payers apart, registered or not. */
export function payerId({ account, stranger }: Pick<Payer, "account" | "stranger">): string {
  return account?.id ?? `stranger:${stranger}`;
}
