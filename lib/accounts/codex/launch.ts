import { requireCodex } from "../../clients/codex/client.ts";
import { type CodexHome, linkCodexHome, PRIMARY, primaryAccount } from "../../clients/codex/homes.ts";
import type { Context } from "../../core/context.ts";
import { quietly } from "../../core/failures.ts";
import { runAttached } from "../../core/subprocess.ts";

/** Runs Codex on the user's terminal, and returns its exit code. */
export async function runCodex(ctx: Context, account: CodexHome, args: string[]): Promise<number> {
  await quietly(ctx, "codex links", () => linkCodexHome(ctx, account));
  // Codex makes ~/.codex itself, but refuses a CODEX_HOME that is not there yet.
  const isDefault = account.name === PRIMARY && primaryAccount({ ...ctx, env: {} }).home === account.home;
  const env = { ...ctx.env, CODEX_HOME: isDefault ? undefined : account.home };
  return await runAttached(ctx, [requireCodex(ctx), ...args], { env });
}
