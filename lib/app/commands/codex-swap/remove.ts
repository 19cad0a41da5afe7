import { rmSync } from "node:fs";
import { ACCOUNT_ARGUMENT, forgetCodexLogin, namedCodexAccount } from "../../../accounts/codex/accounts.ts";
import { leaveKeyring, lockLogin } from "../../../accounts/codex/sign-in.ts";
import { countOpenThreads } from "../../../clients/codex/app-server.ts";
import { activeName, codexSharing, PRIMARY, setActiveName } from "../../../clients/codex/homes.ts";
import { defineCommand, YES_FLAG } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { isDeclined } from "../../../core/input.ts";
import { ownNames } from "../../../core/shared-folder.ts";
import { oneLine, plural, shownPath } from "../../../core/text.ts";

export default defineCommand({
  summary: "Delete an account's home, with its login and conversations",
  examples: ["codex-swap remove old", "codex-swap remove old --yes"],
  args: {
    ...ACCOUNT_ARGUMENT,
    ...YES_FLAG,
    force: { type: "boolean", description: "Also end the sessions that are open on it" },
  },
  async run(ctx, { args }) {
    const account = namedCodexAccount(ctx, args.account);
    const name = oneLine(account.name);
    if (name === PRIMARY) {
      throw new KitError("ValidationError", "The primary account holds the shared settings, and cannot be removed.");
    }
    const requireClosed = (): void => {
      const open = args.force ? 0 : countOpenThreads(account);
      if (open === 0) return;
      const message = `Codex has ${plural(open, "conversation")} open on ${name}, in a session or in its background server.`;
      throw new KitError("ValidationError", message, "End the work there, or pass --force.");
    };
    requireClosed();
    const own = ownNames(codexSharing(ctx, account));
    const files = own.length > 0 ? ` Only this account has: ${own.join(", ")}.` : "";
    const loss = "its logins to ChatGPT and to MCP servers, its conversations, memories and prompt history";
    await ctx.notice(oneLine(`This deletes ${shownPath(ctx, account.home)}, with ${loss}.${files}`));
    if (await isDeclined(ctx, `Delete ${name}?`, args.yes)) return 1;
    requireClosed();
    using _lock = await lockLogin(ctx, account);
    await leaveKeyring(ctx, account).catch((error) => {
      if (!args.force) throw error;
    });
    const wasActive = activeName(ctx) === account.name;
    if (wasActive) setActiveName(ctx, PRIMARY);
    rmSync(account.home, { recursive: true, force: true, maxRetries: 3 });
    forgetCodexLogin(ctx, account);
    await ctx.print(`Removed ${name}.${wasActive ? " New Codex sessions use primary." : ""}`);
    return 0;
  },
});
