import { basename } from "node:path";
import { type Party, partyOf } from "../../accounts/logins/moves.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { sessionAccount } from "../../accounts/usage/payer.ts";
import { artifactCode, type Publish } from "../../clients/claude/artifact-tool.ts";
import type { HookInput } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { quietly } from "../../core/failures.ts";
import { type Artifact, addToSession, artifactByCode, putArtifact, sessionArtifacts } from "./catalog.ts";
import { isFromSaved, saveSources } from "./copies.ts";

export type Occasion = { sessionId: string; at: number; folder?: string; publisher?: Party; isInferred: boolean };

/** A publish that a hook has just seen. */
export async function recordFresh(ctx: Context, input: HookInput, publish: Publish): Promise<void> {
  const publisher = partyOf(sessionAccount(ctx, readRoster(ctx)));
  const occasion = { sessionId: input.session_id, at: ctx.now(), folder: input.cwd, publisher, isInferred: false };
  const inherited = sessionArtifacts(ctx, input.session_id);
  const isNew = !knownArtifact(ctx, publish);
  const { key } = await recordPublish(ctx, publish, occasion);
  // A new artifact made from another's saved source is that one, republished.
  const original = isNew && inherited.find((artifact) => isFromSaved(publish.page, artifact.saved));
  if (original) putArtifact(ctx, { ...original, republishedAs: key });
}

/** A publish older than the record changes nothing in it, and the first known owner stays the owner. */
export async function recordPublish(ctx: Context, publish: Publish, occasion: Occasion): Promise<Artifact> {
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
  const isBetterWitness = !artifact.owner || (artifact.isOwnerInferred && !occasion.isInferred);
  if (publish.isOwned && occasion.publisher && isBetterWitness) {
    Object.assign(artifact, { owner: occasion.publisher, isOwnerInferred: occasion.isInferred });
  }
  if (occasion.at >= artifact.at) {
    const { url, description = artifact.description } = publish;
    const title = publish.title || artifact.title;
    Object.assign(artifact, { url, title, description, source, at: occasion.at, folder: occasion.folder });
    // Long after the publish, the file may hold something else, so a copy that exists is left alone.
    if (!(occasion.isInferred && artifact.saved)) {
      artifact.saved = (await quietly(ctx, "artifact copy", () => saveSources(ctx, key, publish))) ?? known?.saved;
    }
  }
  addToSession(ctx, occasion.sessionId, artifact);
  return putArtifact(ctx, artifact, codesOf(publish));
}

/** Lists an artifact with the session that read it. One that was published elsewhere is known by its link alone. */
export function recordRead(ctx: Context, sessionId: string, url: string): void {
  const key = artifactCode(url);
  const artifact = artifactByCode(ctx, key) ?? putArtifact(ctx, { key, url, title: "", at: 0, isOwnerInferred: true });
  addToSession(ctx, sessionId, artifact);
}

function knownArtifact(ctx: Context, publish: Publish): Artifact | undefined {
  return codesOf(publish)
    .map((code) => artifactByCode(ctx, code))
    .find(Boolean);
}

function codesOf(publish: Publish): string[] {
  return [publish.id ?? [], publish.url].flat().map(artifactCode);
}
