// Carries a Codex thread on under another account: the same thread where Codex allows it, else from a plain package.
import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { ignoreEarlierTurns } from "../../../accounts/codex/accounts.ts";
import { runCodex } from "../../../accounts/codex/launch.ts";
import type { CodexHome } from "../../../clients/codex/homes.ts";
import { type CodexThread, readRolloutTail, rolloutChain, withoutLastRefusal } from "../../../clients/codex/rollout.ts";
import type { Context } from "../../../core/context.ts";
import { writeAtomic } from "../../../core/files.ts";
import { FIRST_PROMPT, RESUME_PROMPT, WHERE_TO_READ } from "../package.ts";
import { handoffsIn, packagePath } from "../store.ts";
import { savePlain } from "./skills.ts";

/** `flags` go to Codex. Returns its exit code. */
export async function continueThread(
  ctx: Context,
  thread: CodexThread,
  to: CodexHome,
  { flags, byHandoff }: { flags: string[]; byHandoff: boolean },
): Promise<number> {
  const { failure } = readRolloutTail(thread.path);
  const resume = ["resume", ...flags, thread.id, ...(failure === "limit" ? [RESUME_PROMPT] : [])];
  if (!byHandoff && failure !== "unreadable-history") {
    if (thread.home.home === to.home) return await runCodex(ctx, to, resume);
    const code = await resumeCopy(ctx, thread, to, resume);
    if (code !== undefined) return code;
    await ctx.notice("That thread cannot be resumed on this account, so a new one starts from a handoff.");
  }
  const { id, path, home } = thread;
  await savePlain(ctx, { cwd: ctx.cwd, session_id: id, transcript_path: path, home }, "codex");
  const saved = handoffsIn(ctx, [ctx.cwd]).find(({ from }) => from === id);
  const prompt = saved ? `${FIRST_PROMPT} ${WHERE_TO_READ} ${packagePath(ctx, saved)}` : FIRST_PROMPT;
  return await runCodex(ctx, to, [...flags, prompt]);
}

/** Nothing if Codex refuses the thread, or if the account has turns of it that a copy would overwrite. */
async function resumeCopy(
  ctx: Context,
  thread: CodexThread,
  to: CodexHome,
  args: string[],
): Promise<number | undefined> {
  const copyOf = (path: string): string => join(to.home, relative(thread.home.home, path));
  const rollouts = rolloutChain(thread.path).map(({ path }) => ({
    copy: copyOf(path),
    bytes: path === thread.path ? withoutLastRefusal(path) : readFileSync(path),
  }));
  const added = rollouts.filter(({ copy }) => !existsSync(copy));
  const hasDiverged = ({ copy, bytes }: (typeof rollouts)[number]): boolean => {
    const own = existsSync(copy) ? withoutLastRefusal(copy) : undefined;
    return own !== undefined && !own.equals(bytes.subarray(0, own.length));
  };
  if (rollouts.some(hasDiverged)) return undefined;
  ignoreEarlierTurns(ctx, to);
  for (const { copy, bytes } of rollouts) writeAtomic(copy, bytes);
  const code = await runCodex(ctx, to, args);
  if (code !== 1 || statSync(copyOf(thread.path)).size !== rollouts.at(-1)?.bytes.length) return code;
  for (const { copy } of added) rmSync(copy);
  return undefined;
}
