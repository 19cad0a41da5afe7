import { namedAccount, nextAccount } from "../../../accounts/codex/accounts.ts";
import { requireSafeCodexRenewal } from "../../../accounts/logins/renewal.ts";
import { requireCodex } from "../../../clients/codex/client.ts";
import { linkCodexHome, PRIMARY, primaryAccount } from "../../../clients/codex/homes.ts";
import { defineCommand } from "../../../core/command.ts";
import { quietly } from "../../../core/failures.ts";
import { runAttached } from "../../../core/subprocess.ts";

export default defineCommand({
  summary: "Run Codex on an account, by default the active one; the shell's `codex` calls this",
  examples: ["codex-swap run work", 'codex-swap run -- exec "Summarise the README"'],
  args: { account: { type: "positional", required: false, description: "Its name or email, or the start of either" } },
  passthrough: true,
  async run(ctx, { args, rest }) {
    const account = args.account === undefined ? nextAccount(ctx) : namedAccount(ctx, args.account);
    await requireSafeCodexRenewal(ctx, account);
    await quietly(ctx, "codex links", () => linkCodexHome(ctx, account));
    // Codex makes ~/.codex itself, but refuses a CODEX_HOME that is not there yet.
    const isDefault = account.name === PRIMARY && primaryAccount({ ...ctx, env: {} }).home === account.home;
    const env = { ...ctx.env, CODEX_HOME: isDefault ? undefined : account.home };
    return await runAttached(ctx, [requireCodex(ctx), ...rest], { env });
  },
});
