// The account that a session in a mapped folder starts on.
import { type Account, accountName } from "../../accounts/logins/account.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { accountOfProfile } from "../../accounts/logins/roster.ts";
import { modelFlag } from "../../clients/claude/client.ts";
import { callerProfile } from "../../clients/claude/profile.ts";
import { defaultModel } from "../../clients/claude/user-settings.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { oneLine, shellQuote } from "../../core/text.ts";
import { formatUpcoming } from "../../core/time.ts";
import { mappedAccount, mappedName, projectName } from "./assign.ts";
import type { MappedFolder } from "./here.ts";
import { place } from "./place.ts";
import { readPolicy } from "./settings.ts";

export async function startingAccount(ctx: Context, { key, mapping }: MappedFolder, argv: string[]): Promise<Account> {
  const { accounts } = await reconcile(ctx);
  const folder = projectName(ctx, { key });
  const chosen = readPolicy(ctx, { model: modelFlag(argv) });
  const policy = { ...chosen, model: chosen.model ?? defaultModel(ctx) };
  const decision = await place(ctx, { key }, { policy, otherwise: mapping });
  if (decision.action === "move") {
    await ctx.notice(`${folder} now runs on ${accountName(decision.account)}: ${decision.reason}.`);
    return decision.account;
  }
  if (decision.action === "wait" && mapping.mode !== "fixed") {
    const at = formatUpcoming(decision.freesAt, ctx.now());
    await ctx.notice(`No account in this pool has room. ${accountName(decision.account)} frees first, at ${at}.`);
  }
  const account = decision.action === "stay" ? decision.account : mappedAccount(accounts, mapping);
  if (account) return account;
  const path = shellQuote(oneLine(key));
  throw new KitError(
    "AccountNotFoundError",
    `${folder} is mapped to ${mappedName(accounts, mapping)}, which has been removed.`,
    `Add it again, or run: cswap map <account> ${path}, or: cswap unmap ${path}`,
  );
}

/** Says so when the shell's own CLAUDE_CONFIG_DIR leads away from the folder's account. */
export async function noteOverride(ctx: Context, { key, mapping }: MappedFolder): Promise<void> {
  if (accountOfProfile(await reconcile(ctx), callerProfile(ctx))?.id === mapping.account.id) return;
  await ctx.notice(`CLAUDE_CONFIG_DIR is set, so the mapping of ${projectName(ctx, { key })} is not used.`);
}
