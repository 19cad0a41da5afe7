import { rmSync } from "node:fs";
import { ACCOUNT_ARGUMENT, forgetCodexLogin, namedAccount } from "../../../accounts/codex/accounts.ts";
import { lockLogin } from "../../../accounts/codex/sign-in.ts";
import { activeName, PRIMARY, setActiveName } from "../../../clients/codex/homes.ts";
import { defineCommand, YES_FLAG } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { isDeclined } from "../../../core/input.ts";
import { oneLine } from "../../../core/text.ts";

export default defineCommand({
  summary: "Delete an account's home, with its login and conversations",
  examples: ["codex-swap remove old", "codex-swap remove old --yes"],
  args: { ...ACCOUNT_ARGUMENT, ...YES_FLAG },
  async run(ctx, { args }) {
    const account = namedAccount(ctx, args.account);
    const name = oneLine(account.name);
    if (name === PRIMARY) {
      throw new KitError("ValidationError", "The primary account holds the shared settings, and cannot be removed.");
    }
    const question = `Delete ${name} with its login and conversations, and end any session open on it?`;
    if (await isDeclined(ctx, question, args.yes)) return 1;
    using _lock = await lockLogin(ctx, account);
    const wasActive = activeName(ctx) === account.name;
    if (wasActive) setActiveName(ctx, PRIMARY);
    rmSync(account.home, { recursive: true, force: true, maxRetries: 3 });
    forgetCodexLogin(ctx, account);
    await ctx.print(`Removed ${name}.${wasActive ? " New Codex sessions use primary." : ""}`);
    return 0;
  },
});
