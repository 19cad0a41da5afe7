// Makes the edits that a list of parts asks for, undoes the rest of the manifest, and reports what changed. Uninstall
// passes no parts.

import { mkdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import type { Context } from "../../core/context.ts";
import { describeError } from "../../core/errors.ts";
import { followLinks, missingPaths } from "../../core/files.ts";
import { bullets } from "../../core/layout.ts";
import { requireMutex } from "../../core/mutex.ts";
import { saveSetting } from "../../core/save-setting.ts";
import type { Setting } from "../../core/settings.ts";
import { joined, paintFor, printable, shownPath, table } from "../../core/text.ts";
import { MINUTE } from "../../core/time.ts";
import { type Edit, kindOf } from "./edits/kinds.ts";
import { removeIfEmpty } from "./edits/user-file.ts";
import { choiceOf, type Manifest, type ManifestEntry, manifestPath, readManifest, writeManifest } from "./manifest.ts";
import type { InstallChoices, Part } from "./part.ts";

/** "missing" and "different" are fixed by install, and "unwanted" is undone. "kept" is left as it is, for a reason. */
export type EditStatus = {
  part: string;
  path: string;
  state: "current" | "missing" | "different" | "unwanted" | "kept";
  remark?: string;
  /** The edit is made inside a file that is the user's. */
  isInUsersFile?: boolean;
};

type WantedEdit = Omit<ManifestEntry, "receipt"> & { edit: Edit };
/** Every edit is checked before any is applied, so that a broken file stops them all. */
type Pass = "check" | "apply";

const INSTALL_RUNNING = "Another install or uninstall is running.";

/** How the machine differs from what the parts ask for. It changes nothing, and throws where `applyParts` would. */
export async function inspectParts(ctx: Context, parts: Part[], choices: InstallChoices = {}): Promise<EditStatus[]> {
  return await runPass(ctx, await wantedEdits(ctx, parts, choices), readManifest(ctx), "check");
}

/** Checks every edit, then makes them all, and returns the status that each had before. */
export async function applyParts(ctx: Context, parts: Part[], choices: InstallChoices = {}): Promise<EditStatus[]> {
  const absent = [ctx.paths.program, dirname(ctx.paths.settings), ctx.paths.data].flatMap(missingPaths);
  const wanted = await wantedEdits(ctx, parts, choices);
  await runPass(ctx, wanted, readManifest(ctx), "check");
  for (const folder of [ctx.paths.program, dirname(ctx.paths.data)]) mkdirSync(folder, { recursive: true });
  using _lock = await requireMutex(ctx, "install", MINUTE, INSTALL_RUNNING);
  const manifest = readManifest(ctx);
  noteCreated(manifest, absent);
  manifest.answers = { policy: choiceOf(ctx, "policy", choices), codex: choiceOf(ctx, "codex", choices) };
  const statuses = await runPass(ctx, wanted, manifest, "apply");
  if (manifest.entries.length > 0) writeManifest(ctx, manifest);
  else rmSync(manifestPath(ctx), { force: true });
  removeIfEmpty(manifest.created.filter((path) => !wanted.some((one) => one.path === path)));
  return statuses;
}

/** The same for one part, leaving the edits of every other as they are. */
export async function applyOnePart(ctx: Context, part: Part, choices: InstallChoices = {}): Promise<EditStatus[]> {
  const wanted = await wantedEdits(ctx, [part], choices);
  const isOwn = (entry: ManifestEntry): boolean => entry.part === part.name;
  await runPass(ctx, wanted, readManifest(ctx), "check", isOwn);
  using _lock = await requireMutex(ctx, "install", MINUTE, INSTALL_RUNNING);
  const manifest = readManifest(ctx);
  noteCreated(manifest, missingPaths(ctx.paths.program));
  const statuses = await runPass(ctx, wanted, manifest, "apply", isOwn);
  if (manifest.entries.length > 0) writeManifest(ctx, manifest);
  return statuses;
}

async function wantedEdits(ctx: Context, parts: Part[], choices: InstallChoices): Promise<WantedEdit[]> {
  const wanted: WantedEdit[] = [];
  for (const part of parts) {
    for (const edit of (await part.edits?.(ctx, choices)) ?? []) {
      wanted.push({ part: part.name, kind: edit.kind, path: edit.path, slot: kindOf(edit).slot?.(edit) ?? "", edit });
    }
  }
  return wanted;
}

// Each step is planned just before it is made, because several may concern one file.
async function runPass(
  ctx: Context,
  wanted: WantedEdit[],
  manifest: Manifest,
  pass: Pass,
  isInScope: (entry: ManifestEntry) => boolean = () => true,
): Promise<EditStatus[]> {
  const statuses: EditStatus[] = [];
  const unwanted = manifest.entries.filter(
    (entry) => isInScope(entry) && !wanted.some((one) => isSameEdit(one, entry)),
  );
  for (const entry of unwanted.toReversed()) statuses.push(...(await undo(ctx, entry, manifest, pass)));
  for (const one of wanted) statuses.push(await ensure(ctx, one, manifest, pass));
  return statuses;
}

async function undo(ctx: Context, entry: ManifestEntry, manifest: Manifest, pass: Pass): Promise<EditStatus[]> {
  const { part, path } = entry;
  const step = await kindOf(entry).planUndo(ctx, path, entry.receipt);
  if (pass === "apply") {
    if (step.state === "present") await step.apply();
    manifest.entries = manifest.entries.filter((other) => other !== entry);
    writeManifest(ctx, manifest);
  }
  if (step.state === "gone") return [];
  if (step.state === "kept") return [{ part, path, state: "kept", remark: step.reason }];
  return [{ part, path, state: "unwanted", isInUsersFile: isInUsersFile(entry) }];
}

async function ensure(ctx: Context, wanted: WantedEdit, manifest: Manifest, pass: Pass): Promise<EditStatus> {
  const { edit, ...place } = wanted;
  const { part, path } = place;
  const earlier = manifest.entries.find((entry) => isSameEdit(place, entry));
  const step = await kindOf(edit).plan(ctx, edit, earlier?.receipt);
  if (step.state === "kept") return { part, path, state: "kept", remark: step.reason };
  if (pass === "apply" && step.receipt !== undefined) {
    // A first edit is recorded before it is made and an update after, so a crash never leaves an unrecognised edit.
    if (!earlier) manifest.entries.push({ ...place, receipt: step.receipt });
    if (step.state !== "current") {
      noteCreated(manifest, missingPaths(path));
      writeManifest(ctx, manifest);
      mkdirSync(dirname(followLinks(path)), { recursive: true });
      await step.apply();
    }
    if (earlier) Object.assign(earlier, { part, receipt: step.receipt });
  }
  const remark = "remark" in step ? step.remark : undefined;
  return { part, path, state: step.state, remark, isInUsersFile: isInUsersFile(edit) };
}

function isInUsersFile({ kind }: { kind: string }): boolean {
  return kind !== "file" && kind !== "executable";
}

function noteCreated(manifest: Manifest, paths: string[]): void {
  manifest.created = [...new Set([...manifest.created, ...paths])];
}

function isSameEdit(one: Omit<ManifestEntry, "receipt">, other: ManifestEntry): boolean {
  return one.kind === other.kind && one.path === other.path && one.slot === other.slot;
}

const DONE = { missing: "Added", different: "Updated", unwanted: "Removed" };
const PLANNED = { missing: "Would add", different: "Would update", unwanted: "Would remove" };

/** The changes, a row for each part, and then whatever was left alone. Empty when there is nothing to tell. */
export function describeChanges(ctx: Context, statuses: EditStatus[], isDryRun: boolean): string[] {
  const paint = paintFor(ctx);
  const verbs: Partial<Record<EditStatus["state"], string>> = isDryRun ? PLANNED : DONE;
  const changes = statuses.filter(({ state }) => verbs[state]);
  const rows = [...Map.groupBy(changes, ({ state, part }) => `${verbs[state]}\t${part}`)].map(([label, group]) => {
    const [verb = "", part = ""] = label.split("\t");
    const pathsOf = (isUsers: boolean): string[] => [
      ...new Set(group.filter((one) => one.isInUsersFile === isUsers).map(({ path }) => shownPath(ctx, path))),
    ];
    // "Removed ~/.bashrc" would read as if the user's whole file had gone.
    const edited = pathsOf(true).map((path) => (verb === verbs.unwanted ? `overkit's edits in ${path}` : path));
    return [paint("green", verb), part, joined(", ", [...edited, describePaths(pathsOf(false))])];
  });
  const remarked = Map.groupBy(
    statuses.filter(({ remark }) => remark),
    ({ part, remark }) => `${part}\t${remark}`,
  );
  const remarks = [...remarked.values()].map((group) => {
    const paths = describePaths([...new Set(group.map(({ path }) => shownPath(ctx, path)))]);
    return `${paint("yellow", paths)}: ${printable(group[0]?.remark ?? "")}`;
  });
  return [table(rows), remarks.join("\n")].filter(Boolean);
}

/** Runs each part's last step, and lists what it has to say. */
export async function finishParts(ctx: Context, parts: Part[], choices: InstallChoices = {}): Promise<void> {
  for (const part of parts) {
    const notes = (await part.afterInstall?.(ctx, choices)) ?? [];
    if (notes.length > 0) await ctx.print(describeNotes(ctx, notes));
  }
}

/** Stores a choice that is a setting, and says how that went. A read-only file, as under Nix, must not fail the install. */
export async function saveChoice(ctx: Context, setting: Setting, value: unknown): Promise<string> {
  const change = `${setting.key} to ${value ?? setting.default} in ${shownPath(ctx, ctx.paths.settings)}`;
  try {
    await saveSetting(ctx, setting, value);
    return `Changed ${change}.`;
  } catch (error) {
    return `Could not change ${change}. ${describeError(error)}`;
  }
}

export function describeNotes(ctx: Context, notes: string[]): string {
  return bullets(notes.map(printable), ctx.columns());
}

export function hasChanges(statuses: EditStatus[]): boolean {
  return statuses.some(({ state }) => state in DONE);
}

export function describePaths(paths: string[]): string {
  let folder = dirname(paths[0] ?? "");
  while (folder.length > 1 && !paths.every((path) => path.startsWith(`${folder}/`))) folder = dirname(folder);
  if (paths.length > 1 && folder.length > 1) return `${paths.length} files in ${folder}`;
  // "5 files in ~" would hide which of the user's own files they are.
  return [...Map.groupBy(paths, (path) => (dirname(path).length > 1 ? dirname(path) : path))]
    .map(([place, group]) => (group.length > 1 ? `${group.length} files in ${place}` : group[0]))
    .join(", ");
}
