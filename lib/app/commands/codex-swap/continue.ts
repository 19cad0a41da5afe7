import { ACCOUNT_ARGUMENT, codexAccounts, namedCodexAccount } from "../../../accounts/codex/accounts.ts";
import { refreshCodexUsage } from "../../../accounts/codex/refresh.ts";
import { accountName, loginState, reloginCommand } from "../../../accounts/logins/account.ts";
import { readRoster } from "../../../accounts/logins/roster.ts";
import { codexLimit } from "../../../accounts/usage/cards.ts";
import { readUsage } from "../../../accounts/usage/record.ts";
import { setActiveName } from "../../../clients/codex/homes.ts";
import { lastThreadIn } from "../../../clients/codex/rollout.ts";
import { defineCommand } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { quietly } from "../../../core/failures.ts";
import { continueThread } from "../../../features/handoff/codex/continue.ts";
import { folderSpellings } from "../../../features/handoff/load.ts";
import { scanLogs } from "../../../features/spend/scan.ts";

export default defineCommand({
  summary: "Go on with this folder's last thread on another account, which becomes the active one",
  examples: ["codex-swap continue work", "codex-swap continue work --handoff"],
  args: {
    ...ACCOUNT_ARGUMENT,
    thread: {
      type: "string",
      valueHint: "ID",
      description: "This thread of the folder. Codex prints the id as it quits",
    },
    handoff: { type: "boolean", description: "Start a new thread from a plain handoff instead" },
  },
  passthrough: true,
  async run(ctx, { args, rest }) {
    const thread = lastThreadIn(codexAccounts(ctx), folderSpellings(ctx, ctx.cwd), args.thread);
    if (!thread) {
      const fix = "Run this in the folder where you started Codex.";
      throw new KitError(
        "ValidationError",
        `Codex has no ${args.thread ? "such" : "recent"} thread in this folder.`,
        fix,
      );
    }
    await refreshCodexUsage(ctx, [namedCodexAccount(ctx, args.account)]);
    const account = namedCodexAccount(ctx, args.account);
    if (loginState(account, ctx.now()) !== "ok")
      throw new KitError(
        "ValidationError",
        `${accountName(account)} is not signed in.`,
        `Run: ${reloginCommand(account)}`,
      );
    for (const warning of codexLimit(readUsage(ctx, account.id), ctx.now())) await ctx.notice(warning);
    // Spend gives a reply to the home in which it first finds it, so it must see the thread before there is a copy.
    await quietly(ctx, "spend", () => scanLogs(ctx, readRoster(ctx)));
    setActiveName(ctx, account.name);
    return await continueThread(ctx, thread, account, { flags: rest, byHandoff: args.handoff === true });
  },
});
