import { accountHandle } from "../../../accounts/logins/account.ts";
import { finishSignIn, relogin, resolveForLogin, signIn } from "../../../accounts/logins/sign-in.ts";
import { defineCommand } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { describeError, KitError } from "../../../core/errors.ts";
import { redactSecrets } from "../../../core/failures.ts";
import { acquireMutex } from "../../../core/mutex.ts";
import { MINUTE } from "../../../core/time.ts";
import { recordSignIn } from "../../../features/swap/sign-in-news.ts";
import { notify } from "../../../os/notify.ts";

export const SIGN_IN_MUTEX = "sign-in";
export const SIGN_IN_MINUTES = 5;

export default defineCommand({
  summary: "See a sign-in through that was started from a session",
  examples: [],
  hidden: true,
  args: {
    account: { type: "string", description: "The account to sign in to again (default: a new one)" },
    alias: { type: "string", description: "A short name for the new account" },
    force: { type: "boolean", description: "Keep the login even if it is another account or organization" },
  },
  async run(ctx, { args }) {
    using turn = await acquireMutex(ctx, SIGN_IN_MUTEX);
    if (!turn) return 1;
    // The signal is passed on to the client, which would otherwise wait for the browser for ever.
    using _deadline = setTimeout(() => process.kill(ctx.pid, "SIGTERM"), SIGN_IN_MINUTES * MINUTE);
    const body = await attempt(ctx, args).catch((error) => redactSecrets(describeError(error)));
    recordSignIn(ctx, body);
    await notify(ctx, { title: "Claude sign-in", body });
  },
});

async function attempt(ctx: Context, args: { account?: string; alias?: string; force?: boolean }): Promise<string> {
  if (args.account === undefined) return await finishSignIn(ctx, await signIn(ctx, { naming: { alias: args.alias } }));
  const account = await resolveForLogin(ctx, args.account);
  return await relogin(ctx, account, async (mismatch) => {
    const fix = `To keep such a login as an account of its own, type: /swap relogin ${accountHandle(account)} force`;
    if (!args.force) throw new KitError("CredentialError", `${mismatch} It was discarded.`, fix);
  });
}
