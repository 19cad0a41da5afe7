// The folders that a session of Claude Code 2.1.358 works in, as its flags, its settings and its transcript name them.

import { existsSync, statSync } from "node:fs";
import { basename } from "node:path";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { newestFirst } from "../../core/files.ts";
import { lenient, maybeText, parseJson } from "../../core/json.ts";
import { linesWith } from "../../core/lines.ts";
import { expandPath } from "../../core/paths.ts";
import { SECOND } from "../../core/time.ts";
import { flagValues, hasFlag } from "./flags.ts";
import type { Profile } from "./profile.ts";
import { projectFolder, transcriptsIn } from "./transcript-files.ts";
import { sessionSettings } from "./user-settings.ts";

const COPIED_WITHIN = 10 * SECOND;
const RESUMED_ID = /([0-9a-f]{8}-[0-9a-f-]{27})(?:\.jsonl)?$/i;

const paths = lenient(v.array(v.string()));
const Snapshot = v.object({ workingDirectory: maybeText, additionalWorkingDirectories: paths });
const Row = v.object({ cwd: maybeText, attachment: lenient(v.object({ snapshot: Snapshot })) });

/** The folders that `--add-dir` and the settings add to a session that starts in `cwd`. */
export function addedFolders(ctx: Context, profile: Profile, cwd: string, argv: string[]): string[] {
  const configured = sessionSettings(ctx, profile, cwd, argv).flatMap(
    (one) => one.permissions?.additionalDirectories ?? [],
  );
  return [...flagValues(argv, "--add-dir"), ...configured].map((folder) => expandPath(folder, ctx.paths.home, cwd));
}

/** Every folder that a conversation has been sent from. A fork rewrites each row's `cwd`, but not the snapshots. */
export function transcriptFolders(transcript: string): string[] {
  const [first] = linesWith(transcript, ['"cwd":"']);
  const rows = [first, ...linesWith(transcript, ['"workingDirectory":"'])].map((line) => parseJson(Row, line));
  const snapshots = rows.flatMap((row) => row?.attachment?.snapshot ?? []);
  const named = snapshots.flatMap((one) => [one.workingDirectory, ...(one.additionalWorkingDirectories ?? [])]);
  return [...new Set([rows[0]?.cwd, ...named])].filter((folder) => folder !== undefined);
}

/** A fork's file starts with a few rows of its own. The copied conversation follows a moment later, in one write. */
export function isWrittenOut(transcript: string, now: number): boolean {
  const [reply] = linesWith(transcript, ['"type":"assistant"']);
  return reply !== undefined || now - statSync(transcript).birthtimeMs > COPIED_WITHIN;
}

/** What `--resume` is given: an id, a transcript's path or a title. It is empty for the picker. */
export function resumeArgument(argv: string[]): string | undefined {
  if (!hasFlag(argv, "--resume", "-r")) return undefined;
  return flagValues(argv, "--resume", "-r").at(-1) ?? "";
}

/** The id of the conversation that a command line reopens, where that can be told beforehand. */
export function resumedId(profile: Profile, cwd: string, argv: string[]): string | undefined {
  if (!hasFlag(argv, "--continue", "-c")) return RESUMED_ID.exec(resumeArgument(argv) ?? "")?.[1];
  const [newest] = newestFirst(transcriptsIn(projectFolder(profile, cwd)));
  return newest && basename(newest, ".jsonl");
}

/** The folders of a conversation that is resumed by its transcript's path, which may lie outside every profile. */
export function resumedFileFolders(ctx: Context, cwd: string, argv: string[]): string[] {
  const path = expandPath(resumeArgument(argv) || ".", ctx.paths.home, cwd);
  return path.endsWith(".jsonl") && existsSync(path) ? transcriptFolders(path) : [];
}
