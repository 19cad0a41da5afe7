import { existsSync, realpathSync } from "node:fs";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { expandPath } from "../../core/paths.ts";
import { oneLine } from "../../core/text.ts";
import { complaintOf, tryGit } from "../../os/git.ts";

/** The output of a command that has to succeed. */
export async function git(ctx: Context, folder: string, args: string[]): Promise<string> {
  const result = await tryGit(ctx, folder, args);
  if (result.code === 0) return result.stdout.trimEnd();
  throw new KitError("ProcessError", `git failed in ${folder} (${complaintOf(result)}).`);
}

/** The real path of the checkout that holds a folder which a person named. */
export async function repoAt(ctx: Context, typed: string, cwd: string): Promise<string> {
  const folder = expandPath(typed, ctx.paths.home, cwd);
  if (!existsSync(folder)) throw new KitError("ValidationError", `There is no folder ${oneLine(folder)}.`);
  const top = await tryGit(ctx, folder, ["rev-parse", "--show-toplevel", "HEAD"]);
  const path = top.stdout.replace(/\n\w+\n$/, "");
  if (top.code !== 0)
    throw new KitError("ValidationError", `${oneLine(folder)} is not in a git checkout with a commit.`);
  if (/\p{Cc}/u.test(path)) throw new KitError("ValidationError", "That folder's path holds a control character.");
  return realpathSync(path);
}
