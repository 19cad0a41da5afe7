// Where newer versions come from, and the record of it that install keeps. A source is one string, as typed after
// --source.

import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readText } from "../../core/files.ts";
import { formatJson, parseJson } from "../../core/json.ts";
import { expandPath } from "../../core/paths.ts";
import { findProgram } from "../../core/subprocess.ts";
import { oneLine } from "../../core/text.ts";
import { complaintOf, tryGit } from "../../os/git.ts";
import type { Part } from "../../services/installer/part.ts";
import { CHECKSUMS, newestListed, thisPlatform, UPDATE_ADDRESS } from "./checksums.ts";

export type GitSource = { kind: "git"; url: string; branch?: string };
/** `place` is a folder or URL with a release's files and their checksums. */
export type ReleaseSource = { kind: "archive" | "npm"; place: string };
export type UpdateSource = GitSource | ReleaseSource | { kind: "checkout"; folder: string };

const GIT_ADDRESS = /^(git\+|git:\/\/|ssh:\/\/|file:\/\/|[\w.-]+@[\w.-]+:)|\.git\/?(#.*)?$/;
const ADDRESS = /^[\w+]+:\/\/|^git\+|^[\w.-]+@[\w.-]+:/;
// On the web the user name goes too, since it is often a token.
const WEB_CREDENTIALS = /^((?:git\+)?https?:\/\/)[^/]*@/i;
const PASSWORD = /^([\w+]+:\/\/[^/:]*):[^/]*@/;
const OTHER_SOURCE = "Name another with: overkit update --source <folder or URL>";

// A credential helper or an SSH agent can raise a dialog of its own, so a background check uses neither.
const NO_HELPERS = ["-c", "credential.helper="];
const NO_QUESTIONS = {
  GIT_TERMINAL_PROMPT: "0",
  GIT_ASKPASS: "",
  GIT_SSH_COMMAND: "ssh -o BatchMode=yes -o IdentityAgent=none",
  SSH_ASKPASS_REQUIRE: "never",
};

export function isWebAddress(text: string): boolean {
  return /^https?:\/\//i.test(text);
}

/** The spelling to record: good from any folder, and without the password that a URL may hold. */
export function absoluteSource(ctx: Context, typed: string): string {
  if (!ADDRESS.test(typed)) return expandPath(typed, ctx.paths.home, ctx.cwd);
  return typed.replace(WEB_CREDENTIALS, "$1").replace(PASSWORD, "$1@");
}

/** Tells the kind of an absolute source, and refuses one that is gone or that others could tamper with. */
export function parseSource(text: string): UpdateSource {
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
  if (!existsSync(place)) throw sourceError(place, "does not exist");
  if (isOpenToOthers(place)) throw sourceError(place, "is a folder that another user can write to");
  if (existsSync(join(place, CHECKSUMS))) return { kind, place };
  if (place === text && isCheckout(place)) return { kind: "checkout", folder: place };
  throw sourceError(place, `has no ${CHECKSUMS} and is not a checkout of overkit`);
}

export function isCheckout(folder: string): boolean {
  return ["install.sh", "scripts/multicall.ts"].every((name) => existsSync(join(folder, name)));
}

function isOpenToOthers(folder: string): boolean {
  const { mode, uid } = statSync(folder);
  return (mode & 0o002) !== 0 || ![0, process.getuid?.()].includes(uid);
}

export function requireEncrypted(address: string): void {
  if (!/^(http|ftp|git):\/\//i.test(address)) return;
  if (["localhost", "127.0.0.1", "[::1]"].includes(URL.parse(address)?.hostname ?? "")) return;
  throw sourceError(address, "is not encrypted");
}

export function sourceError(source: string, reason: string): KitError {
  return new KitError("ValidationError", `The update source ${oneLine(source)} ${reason}.`, OTHER_SOURCE);
}

export const sourcePart: Part = {
  name: "Update source",
  edits: (ctx, { source = recordedSource(ctx) }) =>
    source ? [{ kind: "file", path: recordPath(ctx), content: `${formatJson({ source })}\n` }] : [],
};

export function recordedSource(ctx: Context): string | undefined {
  return parseJson(v.object({ source: v.string() }), readText(recordPath(ctx)))?.source;
}

/** The source that the user named, or else the checkout or release folder that this executable is in. */
export async function chooseSource(ctx: Context, typed: string | undefined): Promise<string | undefined> {
  const found = typed ?? (await inferSource(ctx));
  const source = found && absoluteSource(ctx, found);
  if (typed && source) parseSource(source);
  return source || undefined;
}

// The running file is <checkout>/dist/overkit, or <downloads>/<unpacked archive>/overkit, or is already installed.
async function inferSource(ctx: Context): Promise<string | undefined> {
  const folder = dirname(ctx.executable);
  const parent = dirname(folder);
  if (isCheckout(parent)) return (existsSync(join(parent, ".git")) && (await upstreamOf(ctx, parent))) || parent;
  if (!existsSync(join(folder, "install.sh"))) return undefined;
  const holdsRelease = !isOpenToOthers(parent) && newestListed(readText(join(parent, CHECKSUMS)) ?? "", thisPlatform());
  return readText(join(folder, UPDATE_ADDRESS))?.trim() || (holdsRelease ? parent : undefined);
}

function recordPath(ctx: Context): string {
  return join(ctx.paths.program, "source.json");
}

export async function clone(ctx: Context, source: GitSource, into: string, isUnattended: boolean): Promise<void> {
  const branch = source.branch ? [`--branch=${source.branch}`] : [];
  const args = ["clone", "--quiet", "--depth=1", ...branch, "--", source.url, into];
  const result = isUnattended
    ? await tryGit(ctx, dirname(into), [...NO_HELPERS, ...args], { env: NO_QUESTIONS, detached: true })
    : await tryGit(ctx, dirname(into), args);
  if (result.code !== 0) throw sourceError(source.url, `could not be cloned (${complaintOf(result)})`);
}

/** The remote branch that a checkout follows, as a source. A checkout that follows none has its origin's default. */
async function upstreamOf(ctx: Context, checkout: string): Promise<string | undefined> {
  if (!findProgram(ctx, "git")) return undefined;
  const ask = async (...args: string[]): Promise<string> => (await tryGit(ctx, checkout, args)).stdout.trim();
  const local = await ask("symbolic-ref", "--short", "HEAD");
  const remote = await ask("config", `branch.${local}.remote`);
  const url = await ask("config", `remote.${remote || "origin"}.url`);
  const branch = (await ask("config", `branch.${local}.merge`)).replace("refs/heads/", "");
  // A relative address would mean another place from another folder.
  return /^\/|:/.test(url) ? `git+${url}${branch && `#${branch}`}` : undefined;
}
