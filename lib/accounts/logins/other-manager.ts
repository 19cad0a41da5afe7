// claude-swap renews the logins that it keeps, even to list them. A login stops working if two programs renew it.
import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { expandPath } from "../../core/paths.ts";

/** claude-swap's list of accounts. Without this file it manages none. */
export const CLAUDE_SWAP_LIST = "sequence.json";

/** Where its store is on Linux, and where on macOS and in its early versions. */
export function claudeSwapFolders({ paths: { home }, env }: Context): string[] {
  const { XDG_DATA_HOME: given = "" } = env;
  const chosen = isAbsolute(given) || given.startsWith("~") ? [expandPath(given, home, home)] : [];
  const dataFolders = new Set([...chosen, join(home, ".local/share")]);
  return [...[...dataFolders].map((folder) => join(folder, "claude-swap")), join(home, ".claude-swap-backup")];
}

export function hasClaudeSwap(ctx: Context): boolean {
  return claudeSwapFolders(ctx).some((folder) => existsSync(join(folder, CLAUDE_SWAP_LIST)));
}

export function requireSoleManager(ctx: Context): void {
  if (!hasClaudeSwap(ctx)) return;
  const message = "claude-swap still manages the logins here, and a login stops working if two programs renew it.";
  throw new KitError("MigrationError", message, "Take them over first: overkit migrate");
}
