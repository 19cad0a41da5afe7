import { ACCOUNT_ARGUMENT } from "../../../accounts/logins/reconcile.ts";
import { relogin, resolveForLogin } from "../../../accounts/logins/sign-in.ts";
import { defineCommand } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { confirm } from "../../../core/input.ts";

export default defineCommand({
  summary: "Sign in to an account again, without touching any other",
  examples: ["swap-guard login work"],
  args: {
    ...ACCOUNT_ARGUMENT,
    yes: { type: "boolean", alias: "y", description: "Keep the login even if it is another account or organization" },
  },
  async run(ctx, { args }) {
    const message = await relogin(ctx, await resolveForLogin(ctx, args.account), async (mismatch) => {
      if (args.yes || (await confirm(ctx, `${mismatch} Keep it as an account of its own?`, "--yes"))) return;
      throw new KitError("CredentialError", "The new login was discarded, and nothing has changed.");
    });
    await ctx.print(message);
  },
});
