// Records each publish and read of an artifact, and copies its sources before the session's scratchpad is deleted.
import { chmodSync, constants, copyFileSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { type AccountRef, accountRef } from "../../accounts/logins/moves.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { sessionAccount } from "../../accounts/usage/payer.ts";
import { artifactCode, type Publish, parsePublish, parseRead } from "../../clients/claude/artifact-tool.ts";
import type { HookInput } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { quietly } from "../../core/failures.ts";
import { makePrivateFolder, modifiedAt, unlessMissing } from "../../core/files.ts";
import { shortHash } from "../../core/text.ts";
import { type Artifact, addToSession, artifactByCode, putArtifact, sessionArtifacts } from "./catalog.ts";

type PublishEvent = { sessionId: string; at: number; folder?: string; publisher?: AccountRef; isInferred: boolean };

const MAX_BYTES = 256 * 1024 * 1024;

/** Runs after each call of the Artifact tool, including those of subagents and workflows. */
export default async function onTool(ctx: Context, input: HookInput): Promise<undefined> {
  const link = parseRead(input.tool_input);
  if (link) recordRead(ctx, input.session_id, link);
  const publish = parsePublish(input.tool_input, input.tool_response, input.cwd ?? ctx.cwd);
  if (!publish) return;
  const publisher = accountRef(sessionAccount(ctx, readRoster(ctx)));
  const event = { sessionId: input.session_id, at: ctx.now(), folder: input.cwd, publisher, isInferred: false };
  const inherited = sessionArtifacts(ctx, input.session_id);
  const isNew = !knownArtifact(ctx, publish);
  const { key } = await recordPublish(ctx, publish, event);
  // A new artifact made from another's saved source is that one, republished.
  const original = isNew && inherited.find((artifact) => isFromSaved(publish.page, artifact.saved));
  if (original) putArtifact(ctx, { ...original, republishedAs: key });
}

/** A publish older than the record changes nothing in it, and the first known owner stays the owner. */
export async function recordPublish(ctx: Context, publish: Publish, event: PublishEvent): Promise<Artifact> {
  const known = knownArtifact(ctx, publish);
  const key = known?.key ?? artifactCode(publish.id ?? publish.url);
  const source = publish.page;
  const artifact: Artifact = {
    key,
    url: publish.url,
    at: 0,
    isOwnerInferred: true,
    ...known,
    title: known?.title || basename(source),
  };
  const isBetterEvidence = !artifact.owner || (artifact.isOwnerInferred && !event.isInferred);
  if (publish.isOwned && event.publisher && isBetterEvidence) {
    Object.assign(artifact, { owner: event.publisher, isOwnerInferred: event.isInferred });
  }
  if (event.at >= artifact.at) {
    const { url, description = artifact.description } = publish;
    const title = publish.title || artifact.title;
    Object.assign(artifact, { url, title, description, source, at: event.at, folder: event.folder });
    // Long after the publish, the file may hold something else, so a copy is replaced only by a better one.
    const isSavedLate = event.isInferred && (modifiedAt(source) ?? 0) > event.at;
    if (!event.isInferred || !artifact.saved || (artifact.isSavedLate && !isSavedLate)) {
      const saved = await quietly(ctx, "artifact copy", () => saveSources(ctx, key, publish));
      if (saved) Object.assign(artifact, { saved, isSavedLate });
    }
  }
  addToSession(ctx, event.sessionId, artifact);
  return putArtifact(ctx, artifact, codesOf(publish));
}

/** Lists an artifact with the session that read it. One that was published elsewhere is known by its link alone. */
export function recordRead(ctx: Context, sessionId: string, url: string): void {
  const key = artifactCode(url);
  const artifact = artifactByCode(ctx, key) ?? putArtifact(ctx, { key, url, title: "", at: 0, isOwnerInferred: true });
  addToSession(ctx, sessionId, artifact);
}

function knownArtifact(ctx: Context, publish: Publish): Artifact | undefined {
  return codesOf(publish).flatMap((code) => artifactByCode(ctx, code) ?? [])[0];
}

function codesOf(publish: Publish): string[] {
  return [publish.id ?? [], publish.url].flat().map(artifactCode);
}

/**
 * Copies the sources that still exist, laid out as they were published, and returns the page's copy if it is among
 * them. As on the server, a file that an update leaves out is kept.
 */
function saveSources(ctx: Context, key: string, { page, files }: Publish): string | undefined {
  if (sizeOf(page) === undefined) return undefined;
  const sources = { ...files, [basename(page)]: page };
  if (Object.values(sources).reduce((total, from) => total + ((from && sizeOf(from)) || 0), 0) > MAX_BYTES) {
    throw new KitError("ValidationError", `The sources of ${page} are over the limit of 256 MiB, and were not copied.`);
  }
  // Resolving from the root keeps a name with ".." in it inside the folder.
  const copyOf = (name: string): string => join(ctx.paths.data, "artifacts", shortHash(key, 16), resolve("/", name));
  for (const [name, from] of Object.entries(sources)) {
    if (from === null) rmSync(copyOf(name), { force: true });
    else if (sizeOf(from) !== undefined) copyAtomically(ctx, from, copyOf(name));
  }
  return copyOf(basename(page));
}

/** Whether a page is this saved one, where it lies or in a copy of its folder. */
function isFromSaved(page: string, saved: string | undefined): boolean {
  return saved !== undefined && page.endsWith(`/${basename(dirname(saved))}/${basename(saved)}`);
}

function sizeOf(path: string): number | undefined {
  const stats = unlessMissing(() => statSync(path));
  return stats?.isFile() ? stats.size : undefined;
}

function copyAtomically(ctx: Context, from: string, to: string): void {
  const temporary = `${to}.${ctx.pid}.tmp`;
  makePrivateFolder(dirname(to));
  try {
    // Shares the blocks on APFS, Btrfs and XFS, and is a plain copy elsewhere.
    copyFileSync(from, temporary, constants.COPYFILE_FICLONE);
    chmodSync(temporary, 0o600);
    renameSync(temporary, to);
  } finally {
    rmSync(temporary, { force: true });
  }
}
