import { ACCOUNT_ARGUMENT } from "../../../accounts/logins/reconcile.ts";
import { relogin, resolveForLogin } from "../../../accounts/logins/sign-in.ts";
import { defineCommand } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { confirm } from "../../../core/input.ts";

export default defineCommand({
  summary: "Sign in to an account again, without touching any other",
  examples: ["swap-guard login work"],
  args: {
    account: { ...ACCOUNT_ARGUMENT.account, required: false },
    yes: { type: "boolean", alias: "y", description: "Keep the login even if it is another account or organization" },
  },
  async run(ctx, { args }) {
    if (args.account === undefined)
      throw new KitError(
        "UsageError",
        "Name the account to sign in to again.",
        "For a new one, run: overkit add --login",
      );
    const message = await relogin(ctx, await resolveForLogin(ctx, args.account), async (mismatch) => {
      if (args.yes || (await confirm(ctx, `${mismatch} Keep it as an account of its own?`, "--yes"))) return;
      throw new KitError("CredentialError", "The new login was discarded, and nothing has changed.");
    });
    await ctx.print(message);
  },
});
