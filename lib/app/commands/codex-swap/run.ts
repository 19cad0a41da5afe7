import { activeAccount, namedCodexAccount } from "../../../accounts/codex/accounts.ts";
import { runCodex } from "../../../accounts/codex/launch.ts";
import { requireSafeCodexRenewal } from "../../../accounts/logins/renewal.ts";
import { defineCommand } from "../../../core/command.ts";

export default defineCommand({
  summary: "Run Codex on an account, by default the active one; the shell's `codex` calls this",
  examples: ["codex-swap run work", 'codex-swap run -- exec "Summarise the README"'],
  args: { account: { type: "positional", required: false, description: "Its name or email, or the start of either" } },
  passthrough: true,
  async run(ctx, { args, rest }) {
    const account = args.account === undefined ? activeAccount(ctx) : namedCodexAccount(ctx, args.account);
    await requireSafeCodexRenewal(ctx, account);
    return await runCodex(ctx, account, rest);
  },
});
