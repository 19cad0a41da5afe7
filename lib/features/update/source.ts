// Where newer versions come from. A source is one string, as a person types it after --source.
import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { expandPath } from "../../core/paths.ts";
import { oneLine } from "../../core/text.ts";
import { CHECKSUMS } from "./checksums.ts";

export type GitSource = { kind: "git"; url: string; branch?: string };
/** `place` is a folder or URL with a release's files and their checksums. */
export type ReleaseSource = { kind: "archive" | "npm"; place: string };
export type Source = GitSource | ReleaseSource | { kind: "checkout"; folder: string };

const GIT_ADDRESS = /^(git\+|git:\/\/|ssh:\/\/|file:\/\/|[\w.-]+@[\w.-]+:)|\.git\/?(#.*)?$/;
const ADDRESS = /^[\w+]+:\/\/|^git\+|^[\w.-]+@[\w.-]+:/;
// On the web the user name goes too, since it is often a token.
const WEB_CREDENTIALS = /^((?:git\+)?https?:\/\/)[^/]*@/i;
const PASSWORD = /^([\w+]+:\/\/[^/:]*):[^/]*@/;
const OTHER_SOURCE = "Name another with: overkit update --source <folder or URL>";

export function isWebAddress(text: string): boolean {
  return /^https?:\/\//i.test(text);
}

/** The spelling to record: good from any folder, and without the password that a URL may hold. */
export function absoluteSource(ctx: Context, typed: string): string {
  if (!ADDRESS.test(typed)) return expandPath(typed, ctx.paths.home, ctx.cwd);
  return typed.replace(WEB_CREDENTIALS, "$1").replace(PASSWORD, "$1@");
}

/** Tells the kind of an absolute source, and refuses one that is gone or that others could tamper with. */
export function parseSource(text: string): Source {
  if (GIT_ADDRESS.test(text)) {
    const [url = "", branch] = text.replace(/^git\+/, "").split(/#(.*)/);
    requireEncrypted(url);
    return { kind: "git", url, branch };
  }
  const kind = text.endsWith(".tgz") ? "npm" : "archive";
  const place = /\.(tgz|tar\.gz)$/.test(text) ? dirname(text) : text.replace(/(?<=.)\/+$/, "");
  if (isWebAddress(place)) {
    requireEncrypted(place);
    return { kind, place };
  }
  if (!existsSync(place)) throw refusal(place, "does not exist");
  if (isOpenToOthers(place)) throw refusal(place, "is a folder that another user can write to");
  if (existsSync(join(place, CHECKSUMS))) return { kind, place };
  if (place === text && isCheckout(place)) return { kind: "checkout", folder: place };
  throw refusal(place, `has no ${CHECKSUMS} and is not a checkout of overkit`);
}

export function isCheckout(folder: string): boolean {
  return ["install.sh", "scripts/multicall.ts"].every((name) => existsSync(join(folder, name)));
}

export function isOpenToOthers(folder: string): boolean {
  const { mode, uid } = statSync(folder);
  return (mode & 0o002) !== 0 || ![0, process.getuid?.()].includes(uid);
}

export function requireEncrypted(address: string): void {
  if (!/^(http|ftp|git):\/\//i.test(address)) return;
  if (["localhost", "127.0.0.1", "[::1]"].includes(URL.parse(address)?.hostname ?? "")) return;
  throw refusal(address, "is not encrypted");
}

export function refusal(source: string, reason: string): KitError {
  return new KitError("ValidationError", `The update source ${oneLine(source)} ${reason}.`, OTHER_SOURCE);
}
