// The migration steps that several tools share. A file is recognised by a signature in its content, because users give
// their own files the same names.

import {
  existsSync,
  lstatSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { Account, Client } from "../../accounts/logins/account.ts";
import { checkAlias } from "../../accounts/logins/registration.ts";
import type { Context } from "../../core/context.ts";
import { transaction } from "../../core/database.ts";
import { describeError, expectedError, unlessItFails } from "../../core/errors.ts";
import { listFolder, makePrivateFolder, readSmallText, writeAtomic } from "../../core/files.ts";
import { saveSetting } from "../../core/save-setting.ts";
import { type Setting, settingState } from "../../core/settings.ts";
import { plural, shownPath } from "../../core/text.ts";
import { isoSeconds } from "../../core/time.ts";
import {
  folderHash,
  MAX_PACKAGE_BYTES,
  packageFileName,
  parseHeader,
  parsePackage,
} from "../../features/handoff/package.ts";
import { archiveStamp, HANDOFFS, savePackage } from "../../features/handoff/store.ts";
import { agentsFolder, mayChangeSchedule, unloadAgent } from "../../os/schedulers.ts";
import { closeGap, findBlock } from "../../services/installer/edits/text.ts";
import {
  fileError,
  readUserFile,
  removeIfEmpty,
  restore,
  type UserFile,
} from "../../services/installer/edits/user-file.ts";

/** One thing to take over or retire. It reads the files again when it runs, and is safe to repeat after a kill. */
export type MigrationStep = {
  /** A line of the plan that the user agrees to. */
  what: string;
  /** Returns whatever the user should know that the plan did not say. */
  // biome-ignore lint/suspicious/noConfusingVoidType: most steps have nothing to add
  run(backup: Backup): string[] | void | Promise<string[] | void>;
};

/** `plan` only reads, and finds nothing to do once the tool has been taken over. */
export type ReplacedTool = { name: string; plan(ctx: Context): MigrationStep[] };

const MAX_SCRIPT_BYTES = 4 * 1024 * 1024;

export function contains(path: string, signature: RegExp): boolean {
  return signature.test(readSmallText(path, MAX_SCRIPT_BYTES) ?? "");
}

export function retireFiles(ctx: Context, paths: string[], signature: RegExp): MigrationStep[] {
  return paths
    .filter((path) => contains(path, signature))
    .map((path) => ({
      what: `Retire ${shownPath(ctx, path)}`,
      run(backup) {
        backup.take(path);
        if (basename(path) === "SKILL.md") removeIfEmpty([dirname(path)]);
      },
    }));
}

/** The launcher that pip, pipx or uv has made for a Python package. The package itself stays installed. */
export function retirePythonCommand(ctx: Context, name: string, module: string): MigrationStep[] {
  return retireFiles(ctx, [join(ctx.paths.bin, name)], new RegExp(`^from ${module}[. ]`, "m"));
}

export function launchAgents(ctx: Context, prefix: string, signature: RegExp): string[] {
  const folder = agentsFolder(ctx);
  const names = listFolder(folder).filter((name) => name.startsWith(prefix) && name.endsWith(".plist"));
  return names.map((name) => join(folder, name)).filter((path) => contains(path, signature));
}

export function retireAgent(ctx: Context, path: string): MigrationStep {
  const label = basename(path, ".plist");
  return {
    what: `Stop the background job ${label}`,
    async run(backup) {
      if (await mayChangeSchedule(ctx)) await unloadAgent(ctx, label);
      backup.take(path);
    },
  };
}

/** `change` gives the file's new text. If it throws, planning fails and nothing is changed. */
export function editFile(
  ctx: Context,
  path: string,
  what: string,
  change: (file: UserFile) => string,
): MigrationStep[] {
  const planned = readUserFile(path);
  if (change(planned) === planned.text) return [];
  if (restore(planned, planned.text).state === "kept") throw fileError(path, `is read-only and holds ${what}`);
  const run = async (backup: Backup): Promise<void> => {
    const file = readUserFile(path);
    const step = restore(file, change(file));
    backup.keep(path);
    if (step.state === "present") await step.apply();
  };
  return [{ what: `Remove ${what} from ${shownPath(ctx, path)}`, run }];
}

/** The text without overclaude's or overcodex's block of this name, apart from the lines that `salvage` returns. */
export function withoutBlock(file: UserFile, name: string, salvage?: (inside: string[]) => string[]): string {
  const found = findBlock(file, { begin: `# --- ${name} (begin) ---`, end: `# --- ${name} (end) ---` });
  if (!found) return file.text;
  const saved = salvage?.(found.inside) ?? [];
  return closeGap(found.before, [...saved, ...found.after], { lineEnd: "", blankLine: saved.length === 0 });
}

/** Copies another tool's value unless the user has set one in overkit. Returns a message if the value is invalid. */
export async function copySetting(ctx: Context, setting: Setting, value: unknown): Promise<string[]> {
  if (value === undefined || value === null || settingState(ctx, setting).isSet) return [];
  try {
    await saveSetting(ctx, setting, value);
    return [];
  } catch (error) {
    if (expectedError(error)?.type !== "ConfigError") throw error;
    return [`A setting was not copied. ${describeError(error)}`];
  }
}

/** Another tool's name for an account, unless it is malformed or one of `accounts` has it. */
export function usableAlias(alias: string | undefined, accounts: Account[]): string | undefined {
  return alias === undefined ? undefined : unlessItFails(() => checkAlias(alias, accounts));
}

/** Each migration copies the files that it changes or removes to a private folder. */
export type Backup = {
  folder: string;
  /** Copies a file that is about to be edited. */
  keep(path: string): void;
  /** Moves a file, or a link, here. */
  take(path: string): void;
};

/** The part of a backup that holds logins. */
export const LOGINS_BACKUP = "claude-swap";

export function backupsFolder(ctx: Context): string {
  return join(ctx.paths.data, "moved-in");
}

export function startBackup(ctx: Context): Backup {
  const folder = join(backupsFolder(ctx), isoSeconds(ctx.now()).replaceAll(":", ""));
  const { home } = ctx.paths;
  const copy = (path: string, asLink: boolean): void => {
    const place = path.startsWith(`${home}/`) ? join(folder, "home", relative(home, path)) : join(folder, "root", path);
    // Two tools may each have lines in one file, and the first copy has both.
    if (lstatSync(place, { throwIfNoEntry: false })) return;
    makePrivateFolder(dirname(place));
    if (asLink) symlinkSync(resolve(dirname(path), readlinkSync(path)), place);
    else writeAtomic(place, readFileSync(path), { mode: statSync(path).mode & 0o777 });
  };
  return {
    folder,
    keep: (path) => copy(path, false),
    take(path) {
      if (!existsSync(path)) return;
      copy(path, lstatSync(path).isSymbolicLink());
      rmSync(path);
    },
  };
}

/** Saves the packages in `toolFolder` for `client`, and archives their files in the way that those tools do. */
export function takePackages(ctx: Context, toolFolder: string, client: Client): MigrationStep[] {
  const count = waitingPackages(toolFolder).length;
  if (count === 0) return [];
  const archive = join(toolFolder, "handoff-archive");
  const run = (): void =>
    transaction(ctx, HANDOFFS, () => {
      for (const { path, text, folder, createdAt } of waitingPackages(toolFolder)) {
        const address = { folder: realpathSync(folder), client, holders: [] };
        savePackage(ctx, parsePackage(text), address, Math.min(createdAt, ctx.now()));
        makePrivateFolder(archive);
        renameSync(path, join(archive, `${archiveStamp(ctx.now())}-${folderHash(folder)}.md`));
      }
    });
  return [{ what: `Take ${plural(count, "waiting handoff package")}`, run }];
}

/** The handoff packages that overclaude or overcodex saved and that no session has loaded yet. */
function waitingPackages(toolFolder: string): { path: string; text: string; folder: string; createdAt: number }[] {
  return listFolder(toolFolder)
    .filter((name) => name.startsWith("handoff-pending-"))
    .flatMap((name) => {
      const path = join(toolFolder, name);
      const text = readSmallText(path, MAX_PACKAGE_BYTES) ?? "";
      const header = parseHeader(text);
      return header && packageFileName(header.folder) === name && existsSync(header.folder)
        ? { path, text, ...header }
        : [];
    });
}
