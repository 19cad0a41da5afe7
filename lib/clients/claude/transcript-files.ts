// Where Claude Code 2.1.358 keeps transcripts: projects/<folder>/<session>.jsonl, and its agents' in <session>/subagents.

import { existsSync, fstatSync, readSync, realpathSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { filesUnder, listFolder, unlessMissing } from "../../core/files.ts";
import { lenient, maybeFlag, maybeText, parseEach } from "../../core/json.ts";
import { lastLinesWith, markedLines } from "../../core/lines.ts";
import type { Profile } from "./profile.ts";

/** With the session's `cwd`, the folder named after it is tried before all the others are searched. */
export function findTranscript(profile: Profile, sessionId: string, cwd?: string): string | undefined {
  const likely = cwd && `${projectFolder(profile, cwd)}/${sessionId}.jsonl`;
  return likely && existsSync(likely) ? likely : allTranscripts([profile], sessionId)[0];
}

export function projectFolder(profile: Profile, cwd: string): string {
  return `${profile.dir}/projects/${cwd.replace(/[^a-zA-Z0-9]/g, "-")}`;
}

/** Every file of one conversation, in whichever profile and folder. */
export function allTranscripts(profiles: Profile[], sessionId: string): string[] {
  return projectFolders(profiles)
    .map((folder) => join(folder, `${sessionId}.jsonl`))
    .filter((path) => existsSync(path));
}

/** Every session's own transcript, once, though profiles may share one projects folder. */
export function sessionTranscripts(profiles: Profile[]): string[] {
  return projectFolders(profiles).flatMap(transcriptsIn);
}

export function transcriptsIn(folder: string): string[] {
  return listFolder(folder).flatMap((name) => (name.endsWith(".jsonl") ? join(folder, name) : []));
}

/** A session's transcript, then those of its subagents and workflows. */
export function withAgentTranscripts(transcript: string): string[] {
  return [transcript, ...filesUnder(join(transcript.replace(/\.jsonl$/, ""), "subagents"), ".jsonl")];
}

function projectFolders(profiles: Profile[]): string[] {
  const roots = profiles.flatMap((profile) => unlessMissing(() => realpathSync(join(profile.dir, "projects"))) ?? []);
  return [...new Set(roots)].flatMap((root) => listFolder(root).map((name) => join(root, name)));
}

const TitleRow = v.object({
  type: v.picklist(["custom-title", "ai-title"]),
  customTitle: maybeText,
  aiTitle: maybeText,
});

const TITLE_REACH = 64 * 1024;
let ends: Buffer | undefined;

/** The name that the user gave a session, or else the client's. The client repeats them, so a file's ends suffice. */
export function readTitle(descriptor: number): string | undefined {
  ends ??= Buffer.allocUnsafeSlow(2 * TITLE_REACH);
  const head = readSync(descriptor, ends, 0, TITLE_REACH, 0);
  const tail = readSync(descriptor, ends, head, TITLE_REACH, Math.max(head, fstatSync(descriptor).size - TITLE_REACH));
  const rows = [...parseEach(TitleRow, markedLines(ends.subarray(0, head + tail), ['-title"']).map(String))];
  return rows.findLast((row) => row.customTitle)?.customTitle ?? rows.findLast((row) => row.aiTitle)?.aiTitle;
}

export type ContextTokens = { tokens: number; model?: string };

const SEARCHED_BYTES = 8 * 1024 * 1024;

const count = v.fallback(v.number(), 0);
const INPUT = { input_tokens: count, cache_read_input_tokens: count, cache_creation_input_tokens: count };

const Row = v.variant("type", [
  v.object({
    type: v.literal("assistant"),
    isSidechain: maybeFlag,
    message: v.object({
      model: maybeText,
      usage: v.object({ ...INPUT, iterations: lenient(v.array(v.object({ type: v.string(), ...INPUT }))) }),
    }),
  }),
  v.object({
    type: v.literal("system"),
    subtype: v.literal("compact_boundary"),
    compactMetadata: lenient(v.object({ postTokens: count })),
  }),
]);

/** The context that the last reply was given, or what a compaction since has left. The file's size does not matter. */
export function readContextTokens(transcript: string): ContextTokens | undefined {
  for (const row of parseEach(Row, lastLinesWith(transcript, ['"usage":{', '"compact_boundary"'], SEARCHED_BYTES))) {
    if (row.type === "system") return { tokens: row.compactMetadata?.postTokens ?? 0 };
    // The client writes its own error messages as replies from this model.
    if (row.isSidechain || row.message.model === "<synthetic>") continue;
    const { model, usage } = row.message;
    // A reply that consulted an advisor read the context several times, and its totals add those up.
    const input = usage.iterations?.findLast((iteration) => iteration.type === "message") ?? usage;
    return { model, tokens: input.input_tokens + input.cache_read_input_tokens + input.cache_creation_input_tokens };
  }
  return undefined;
}
