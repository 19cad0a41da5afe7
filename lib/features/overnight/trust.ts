import { isAbsolute } from "node:path";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readText, realPath, writeAtomic } from "../../core/files.ts";
import { expandPath } from "../../core/paths.ts";
import { shellQuote } from "../../core/text.ts";
import { nightPath } from "./places.ts";

export type Trust = "edit" | "bypass";

const TRUSTED = "trusted_repos";
const BYPASSING = "bypass_repos";

export function trustedRepos(ctx: Context): Map<string, Trust> {
  const [trusted, bypassing] = [reposIn(ctx, TRUSTED), reposIn(ctx, BYPASSING)];
  return new Map(trusted.map((repo) => [repo, bypassing.includes(repo) ? "bypass" : "edit"]));
}

export function requireTrust(ctx: Context, repo: string): Trust {
  const trust = trustedRepos(ctx).get(repo);
  if (trust) return trust;
  const fix = `To allow them, run: overnight trust ${shellQuote(repo)}`;
  throw new KitError("ValidationError", `${repo} is not trusted for coding jobs.`, fix);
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
