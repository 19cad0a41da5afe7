// The record of what install did. It is in the program's folder, whose place no environment variable changes.

import { existsSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readText, writeAtomic } from "../../core/files.ts";
import { formatJson, parseJson } from "../../core/json.ts";
import { installedHome, rebase } from "../../core/place.ts";
import { fromBytes } from "./edits/user-file.ts";

const FORMAT = 1;

/** The optional parts. One that is absent has not been decided. */
const AnswersSchema = v.partial(v.object({ policy: v.boolean(), codex: v.boolean() }));

const ManifestSchema = v.object({
  entries: v.array(
    v.object({ part: v.string(), kind: v.string(), path: v.string(), slot: v.string(), receipt: v.unknown() }),
  ),
  /** Folders and files that were not there before. Each goes again once it is empty. */
  created: v.array(v.string()),
  answers: v.optional(AnswersSchema),
});

export type Answers = v.InferOutput<typeof AnswersSchema>;
export type Manifest = v.InferOutput<typeof ManifestSchema>;
export type ManifestEntry = Manifest["entries"][number];

export function manifestPath(ctx: Context): string {
  return join(ctx.paths.program, "manifest.json");
}

export function readManifest(ctx: Context): Manifest {
  const path = manifestPath(ctx);
  const text = readText(path);
  if (text === undefined) return { entries: [], created: [], answers: {} };
  if ((parseJson(v.object({ format: v.number() }), text)?.format ?? 0) > FORMAT) {
    throw new KitError("MigrationError", `${path} is from a newer overkit.`, "Uninstall with that version first.");
  }
  const manifest = parseJson(ManifestSchema, text);
  if (manifest) return inThisHome(ctx, { ...manifest, answers: manifest.answers ?? impliedAnswers(manifest) });
  throw new KitError("ConfigError", `${path} is damaged.`, "Delete it, then run: overkit install");
}

// 0.1.0 asked nothing. It gave everyone the policy, and set up Codex wherever it found one.
function impliedAnswers({ entries }: Manifest): Answers {
  const has = (name: string): true | undefined => entries.some(({ part }) => part === name) || undefined;
  return { policy: has("Claude Code plugin"), codex: has("Codex") };
}

/** What the user has said about an optional part, in this run or else in an earlier one. */
export function choiceOf(ctx: Context, name: keyof Answers, given: Answers = {}): boolean | undefined {
  return given[name] ?? readManifest(ctx).answers?.[name];
}

// A manifest that has come from another home folder must not lead install or uninstall back there.
function inThisHome(ctx: Context, manifest: Manifest): Manifest {
  const { home } = ctx.paths;
  const former = installedHome(home) ?? home;
  if (former === home) return manifest;
  const moved = (path: string): string => rebase(path, [[former, home]]);
  const entries = manifest.entries.map((entry) => {
    const { displaced } = (entry.receipt ?? {}) as { displaced?: string };
    const receipt = displaced ? { ...(entry.receipt as object), displaced: moved(displaced) } : entry.receipt;
    return { ...entry, path: moved(entry.path), receipt };
  });
  return { ...manifest, entries, created: manifest.created.map(moved) };
}

export function writeManifest(ctx: Context, manifest: Manifest): void {
  const text = `${formatJson({ format: FORMAT, ...manifest })}\n`;
  if (readText(manifestPath(ctx)) !== text) writeAtomic(manifestPath(ctx), text);
}

/** The JSON of the user's value that install replaced at this key, and that uninstall will put back. */
export function replacedJson(ctx: Context, slot: string): string | undefined {
  const entry = readManifest(ctx).entries.find((one) => one.kind === "jsonKey" && one.slot === slot);
  const { replaced } = (entry?.receipt ?? {}) as { replaced?: string };
  return replaced && fromBytes(replaced);
}

export function isInstalled(ctx: Context): boolean {
  return existsSync(manifestPath(ctx));
}
