import { ACCOUNT_ARGUMENT, namedCodexAccount } from "../../../accounts/codex/accounts.ts";
import { signIn } from "../../../accounts/codex/sign-in.ts";
import { defineCommand } from "../../../core/command.ts";

export default defineCommand({
  summary: "Sign in to an account. What follows -- goes to `codex login`",
  examples: ["codex-swap login work", "codex-swap login work -- --device-auth"],
  args: {
    ...ACCOUNT_ARGUMENT,
    yes: {
      type: "boolean",
      alias: "y",
      description: "Replace a working login, and stop its background server, unasked",
    },
  },
  passthrough: true,
  run: (ctx, { args, rest }) => signIn(ctx, namedCodexAccount(ctx, args.account), rest, args.yes),
});
