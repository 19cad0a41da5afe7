import { type Account, accountName, resolveAccount } from "../../../accounts/logins/account.ts";
import { ACCOUNT_ARGUMENT, reconcile } from "../../../accounts/logins/reconcile.ts";
import { busySessions, enclosingSession, sessionJson } from "../../../accounts/logins/sessions.ts";
import { deadLoginError } from "../../../accounts/logins/switch.ts";
import { defineCommand } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { describeError } from "../../../core/errors.ts";
import { formatJson } from "../../../core/json.ts";
import { plural } from "../../../core/text.ts";
import { ALWAYS_JSON } from "./_always-json.ts";

export default defineCommand({
  summary: "Say whether a switch to an account can go ahead, as JSON",
  examples: ["swap-guard preflight personal"],
  args: { ...ACCOUNT_ARGUMENT, ...ALWAYS_JSON },
  async run(ctx, { args }) {
    const { accounts } = await reconcile(ctx);
    const verdict = await Promise.try(() => resolveAccount(accounts, args.account)).then(
      (account) => verdictFor(ctx, account),
      (error) => ({ verdict: "unknown-target", target: null, busy: [], detail: describeError(error) }),
    );
    await ctx.print(formatJson(verdict));
  },
});

async function verdictFor(ctx: Context, account: Account): Promise<object> {
  const target = { number: account.number, email: account.email };
  const dead = deadLoginError(account, ctx.now());
  if (dead) return { verdict: "relogin-required", target, busy: [], detail: describeError(dead) };
  const busy = busySessions(ctx, (await enclosingSession(ctx))?.sessionId).map(sessionJson);
  if (busy.length > 0)
    return { verdict: "busy", target, busy, detail: `${plural(busy.length, "session")} in mid-task.` };
  return { verdict: "ok", target, busy, detail: `Nothing stands in the way of ${accountName(account)}.` };
}
