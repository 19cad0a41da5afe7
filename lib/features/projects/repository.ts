// Where a git checkout comes from. This reads git's own files, because a hook has no time to run git.
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { isDirectory, readSmallText, realPath } from "../../core/files.ts";

const MAX_BYTES = 4 * 1024 * 1024;

export type Repository = {
  /** Each remote as `remoteName` spells it, `origin` first. */
  remotes: string[];
  /** A linked worktree's main checkout or bare repository, and the remotes that are folders on this machine. */
  sources: string[];
};

/** The repository whose checkout starts at exactly this folder. */
export function repositoryAt(folder: string): Repository | undefined {
  const entry = join(folder, ".git");
  // In a worktree or a submodule, .git is a file that names the real folder.
  const pointer = isDirectory(entry) ? entry : /^gitdir: (.+)/.exec(readSmallText(entry, MAX_BYTES) ?? "")?.[1];
  if (!pointer) return undefined;
  const own = resolve(folder, pointer);
  const shared = readSmallText(join(own, "commondir"), MAX_BYTES)?.trim();
  const common = realPath(resolve(own, shared ?? "."));
  const urls = remoteUrls(readSmallText(join(common, "config"), MAX_BYTES) ?? "");
  const isLocal = (url: string): boolean => isAbsolute(url) || url.startsWith(".");
  const main = shared ? [basename(common) === ".git" ? dirname(common) : common] : [];
  return {
    remotes: urls.filter((url) => !isLocal(url)).map(remoteName),
    sources: [...main, ...urls.filter(isLocal).map((url) => realPath(resolve(folder, url)))],
  };
}

function remoteUrls(config: string): string[] {
  const sections = config.split(/^\s*\[/m).filter((section) => /^remote\s/i.test(section));
  const isOrigin = (section: string): number => Number(section.startsWith('remote "origin"'));
  return sections
    .sort((one, other) => isOrigin(other) - isOrigin(one))
    .flatMap((section) => [...section.matchAll(/^\s*(?:push)?url\s*=\s*"?(.+?)"?\s*$/gim)])
    .map(([, url = ""]) => url.replace(/^file:\/\//, ""));
}

/** A URL or a pattern as `host/path`, the same for https, ssh and scp's form, and with no credentials. */
export function remoteName(url: string): string {
  const hasScheme = url.includes("://");
  return url
    .trim()
    .toLowerCase()
    .replace(/^[a-z+]+:\/\//, "")
    .replace(/^[^/]*@/, "")
    .replace(hasScheme ? /^([^/:]+):\d*\// : /^([^/:]+):\/?/, "$1/")
    .replace(/(\.git)?\/*$/, "");
}

/** `*` stands for any characters. A pattern also covers everything below what it names. */
export function matchesRemote(pattern: string, remote: string): boolean {
  return new RegExp(`^${pattern.split("*").map(RegExp.escape).join(".*")}(/|$)`).test(remote);
}
