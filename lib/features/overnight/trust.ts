import { existsSync, realpathSync } from "node:fs";
import { isAbsolute } from "node:path";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readText, realPath, writeAtomic } from "../../core/files.ts";
import { expandPath } from "../../core/paths.ts";
import { oneLine, shellQuote } from "../../core/text.ts";
import { tryGit } from "../../os/git.ts";
import { nightPath } from "./settings.ts";

export type Trust = "edit" | "bypass";

const TRUSTED = "trusted_repos";
const BYPASSING = "bypass_repos";
export const TRUST_FILES = [TRUSTED, BYPASSING];
const PROTECTED_ON_MACOS = ["Documents", "Desktop", "Downloads", "Library/Mobile Documents", "Library/CloudStorage"];

export function trustedRepos(ctx: Context): Map<string, Trust> {
  const [trusted, bypassing] = [reposIn(ctx, TRUSTED), reposIn(ctx, BYPASSING)];
  return new Map(trusted.map((repo) => [repo, bypassing.includes(repo) ? "bypass" : "edit"]));
}

export function requireTrust(ctx: Context, repo: string): void {
  refuseProtectedFolder(ctx, repo);
  if (trustedRepos(ctx).has(repo)) return;
  const fix = `To allow them, run: overnight trust ${shellQuote(repo)}`;
  throw new KitError("ValidationError", `${repo} is not trusted for coding jobs.`, fix);
}

// A program that launchd starts gets EPERM in these, or hangs on a dialog. An update voids the user's permission.
function refuseProtectedFolder(ctx: Context, repo: string): void {
  if (ctx.platform !== "darwin") return;
  const folder = PROTECTED_ON_MACOS.find((name) => `${repo}/`.startsWith(`${realPath(ctx.paths.home)}/${name}/`));
  if (!folder) return;
  const message = `macOS keeps background jobs out of ~/${folder}, so a night job cannot work in ${repo}.`;
  throw new KitError("ValidationError", message, "Move or clone the repository to another folder, such as ~/code.");
}

export function setTrust(ctx: Context, repo: string, trust: Trust | undefined): void {
  setListed(ctx, BYPASSING, repo, trust === "bypass");
  setListed(ctx, TRUSTED, repo, trust !== undefined);
}

function setListed(ctx: Context, file: string, repo: string, isListed: boolean): void {
  if (reposIn(ctx, file).includes(repo) === isListed) return;
  const others = linesIn(ctx, file).filter((line) => repoOn(ctx, line) !== repo);
  writeAtomic(nightPath(ctx, file), [...others, ...(isListed ? [repo] : []), ""].join("\n"));
}

function reposIn(ctx: Context, file: string): string[] {
  return linesIn(ctx, file).flatMap((line) => repoOn(ctx, line) ?? []);
}

function linesIn(ctx: Context, file: string): string[] {
  return readText(nightPath(ctx, file))?.match(/[^\r\n]+/g) ?? [];
}

function repoOn(ctx: Context, line: string): string | undefined {
  const path = line.trim();
  return isAbsolute(path) || path.startsWith("~/") ? realPath(expandPath(path, ctx.paths.home, "/")) : undefined;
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
