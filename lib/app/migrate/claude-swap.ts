import { claudeSwapFolders } from "../../accounts/logins/other-manager.ts";
import type { Context } from "../../core/context.ts";
import { plural, shownPath } from "../../core/text.ts";
import { findList, moveLogins } from "./claude-swap-logins.ts";
import { readEntries } from "./claude-swap-store.ts";
import { launchAgents, retireAgent, retirePythonCommand } from "./retire.ts";
import type { OldTool, Task } from "./task.ts";

export const claudeSwap: OldTool = {
  name: "claude-swap",
  plan: (ctx) => [
    ...claudeSwapFolders(ctx).flatMap((root) => takeStore(ctx, root)),
    ...launchAgents(ctx, "com.cswap.menubar", /<string>menubar<\/string>/).map((path) => retireAgent(ctx, path)),
    ...retirePythonCommand(ctx, "cswap", "claude_swap"),
  ],
};

function takeStore(ctx: Context, root: string): Task[] {
  const list = findList(root);
  if (!list) return [];
  const names = readEntries(list).map(({ alias, email }) => alias ?? email);
  const accounts = names.length > 0 ? `${plural(names.length, "account")} (${names.join(", ")})` : "the accounts";
  const what = `Move ${accounts} out of ${shownPath(ctx, root)}, with mappings, settings, usage and history`;
  return [{ what, run: (backup) => moveLogins(ctx, root, backup) }];
}
