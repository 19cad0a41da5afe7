// The branch and the dirty mark of a git checkout. A render reads the HEAD file and a cached answer from git. The
// background refresh renews that answer, in a way that takes no lock and runs no program that the project names.

import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Context, Environment } from "../../core/context.ts";
import { fileStamp, readText } from "../../core/files.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { findProgram } from "../../core/subprocess.ts";
import { SECOND } from "../../core/time.ts";
import { tryGit } from "../../os/git.ts";

export type Checkout = {
  root: string;
  /** The branch, or the start of the commit's id. */
  head?: string;
  /** Changes when something is staged, committed or checked out. */
  stamp: string;
  inspection?: Inspection;
};

/** What git last said. */
export type Inspection = { at: number; tookMs: number; stamp: string; head?: string; isDirty?: boolean };

const LONGEST_POINTER = 4096;

export function findCheckout(ctx: Context, folder: string): Checkout | undefined {
  const entry = statSync(`${folder}/.git`, { throwIfNoEntry: false });
  if (!entry) return folder === dirname(folder) ? undefined : findCheckout(ctx, dirname(folder));
  // In a worktree or a submodule, .git is a file that names the real folder.
  const gitFolder = entry.isDirectory() ? ".git" : /^gitdir: (.+)/.exec(readPointer(`${folder}/.git`))?.[1];
  if (!gitFolder) return undefined;
  const inGit = (name: string): string => resolve(folder, gitFolder, name);
  const head = readPointer(inGit("HEAD"));
  const inspection = readNote<Inspection>(ctx, "checkout", folder);
  // A repository in the reftable format keeps this placeholder in HEAD, and its refs in binary tables.
  const isReftable = head === "ref: refs/heads/.invalid";
  return {
    root: folder,
    head: isReftable ? inspection?.head : nameOfHead(head),
    stamp: `${fileStamp(inGit("index"))} ${isReftable ? fileStamp(inGit("reftable/tables.list")) : head}`,
    inspection,
  };
}

function nameOfHead(head: string): string | undefined {
  return /^ref: refs\/(?:heads\/)?(.+)/s.exec(head)?.[1] ?? /^[0-9a-f]{7}/.exec(head)?.[0];
}

// Reading a named pipe or a device would never end.
function readPointer(path: string): string {
  const entry = statSync(path, { throwIfNoEntry: false });
  return entry?.isFile() && entry.size <= LONGEST_POINTER ? (readText(path) ?? "").replace(/[ \t\r\n]+$/, "") : "";
}

const TIMEOUT = 20 * SECOND;
// The first change settles the question, so git is stopped once it has listed a few.
const MAX_BYTES = 64 * 1024;

// A submodule's own files are left out, because looking at them would run git under that module's config.
const STATUS = "status --porcelain=v2 --branch --no-ahead-behind --no-renames --ignore-submodules=dirty".split(" ");

export async function inspectCheckout(ctx: Context, root: string): Promise<void> {
  using turn = await acquireMutex(ctx, "statusline-git", TIMEOUT);
  const checkout = turn && findCheckout(ctx, root);
  if (!checkout) return;
  const unknown = { at: ctx.now(), stamp: checkout.stamp };
  // Until git answers, this keeps further renders from asking again.
  writeNote(ctx, "checkout", root, { ...checkout.inspection, ...unknown, tookMs: SECOND });
  const answer = await askGit(ctx, root);
  writeNote(ctx, "checkout", root, { ...answer, ...unknown, tookMs: ctx.now() - unknown.at });
}

async function askGit(ctx: Context, root: string): Promise<Pick<Inspection, "head" | "isDirty">> {
  if (!findProgram(ctx, "git")) return {};
  const ask = (args: string[], blanked: string[]) =>
    tryGit(ctx, root, ["--no-optional-locks", ...args], {
      env: gitEnvironment(ctx, blanked),
      timeoutMs: TIMEOUT,
      maxBytes: MAX_BYTES,
    });
  // To compare a touched file, git passes it through the filter program that the project's config gives it.
  const listed = await ask(["config", "-z", "--get-regexp", "^(filter|core\\.fsmonitor)"], ["core.fsmonitor"]);
  // A git older than 2.31 ignores the settings in its environment, and then does not list the blank one.
  if (listed.code !== 0 || !listed.stdout.endsWith("core.fsmonitor\n\0")) return {};
  const keys = listed.stdout.split("\0").flatMap((entry) => entry.split("\n")[0] || []);
  const { code, stdout } = await ask(STATUS, keys);
  const isDirty = /^[^#\n]/m.test(stdout);
  const [commit = "", branch] = ["oid", "head"].map(
    (name) => new RegExp(`^# branch.${name} (.+)`, "m").exec(stdout)?.[1],
  );
  return {
    head: branch === "(detached)" ? nameOfHead(commit) : branch,
    isDirty: isDirty || (code === 0 ? false : undefined),
  };
}

function gitEnvironment(ctx: Context, blanked: string[]): Environment {
  const removed = Object.keys(ctx.env).filter((name) => /^GIT_(?!CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)$)/.test(name));
  const blanks = blanked.flatMap((key, index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, ""],
  ]);
  return {
    ...Object.fromEntries([...removed.map((name) => [name, undefined]), ...blanks]),
    GIT_CONFIG_COUNT: String(blanked.length),
    // A partial clone would fetch a missing object, through a transport of the project's choosing.
    GIT_NO_LAZY_FETCH: "1",
    GIT_ALLOW_PROTOCOL: "",
  };
}
