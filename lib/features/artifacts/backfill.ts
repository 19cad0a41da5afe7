// Finds in transcripts the publishes and reads that no hook saw.
import { basename } from "node:path";
import type { Account } from "../../accounts/logins/account.ts";
import { type AccountRef, accountRef, type Move, readMoves } from "../../accounts/logins/moves.ts";
import { allProfiles, readRoster } from "../../accounts/logins/roster.ts";
import { type PastPublish, readLinks, readPublishes } from "../../clients/claude/artifact-tool.ts";
import { callerProfile } from "../../clients/claude/profile.ts";
import { sessionTranscripts, withAgentTranscripts } from "../../clients/claude/transcript-files.ts";
import type { Context } from "../../core/context.ts";
import { fileStamp } from "../../core/files.ts";
import { replaceScannedStamps, scannedStamps } from "./catalog.ts";
import { recordPublish, recordRead } from "./record.ts";

/** Searches every transcript that has changed since the last time, and returns how many that was. */
export async function indexEverything(
  ctx: Context,
  onProgress: (done: number, total: number) => void,
): Promise<number> {
  const before = scannedStamps(ctx);
  const transcripts = sessionTranscripts([callerProfile(ctx), ...allProfiles(ctx, readRoster(ctx))]);
  const stamps = new Map(transcripts.map((path) => [path, withAgentTranscripts(path).map(fileStamp).join()]));
  const changed = transcripts.filter((path) => before.get(path) !== stamps.get(path));
  for (const [index, transcript] of changed.entries()) {
    await indexPublishes(ctx, transcript);
    onProgress(index + 1, changed.length);
  }
  replaceScannedStamps(ctx, stamps);
  return changed.length;
}

/** All that a session has published or read. Reads matter to its handoff alone, so `indexEverything` skips them. */
export async function indexSession(ctx: Context, transcript: string): Promise<void> {
  await indexPublishes(ctx, transcript);
  const links = withAgentTranscripts(transcript).flatMap(readLinks);
  for (const link of new Set(links)) recordRead(ctx, basename(transcript, ".jsonl"), link);
}

async function indexPublishes(ctx: Context, transcript: string): Promise<void> {
  const publishes = withAgentTranscripts(transcript).flatMap(readPublishes);
  if (publishes.length === 0) return;
  const history = { accounts: readRoster(ctx).accounts, moves: readMoves(ctx) };
  const sessionId = basename(transcript, ".jsonl");
  for (const publish of publishes) {
    const publisher = inferPublisher(publish, history);
    await recordPublish(ctx, publish, {
      sessionId,
      at: publish.at,
      folder: publish.folder,
      publisher,
      isInferred: true,
    });
  }
}

/** The account live at the time, unless the transcript names another organization. `moves` is newest first. */
export function inferPublisher(
  publish: Pick<PastPublish, "at" | "organizationUuid" | "firstAccountUuid">,
  history: { accounts: Account[]; moves: Move[] },
): AccountRef | undefined {
  const { at, organizationUuid, firstAccountUuid } = publish;
  const switches = history.moves.filter((move) => move.subject === undefined);
  const live = switches.find((move) => move.at <= at)?.to;
  const members = history.accounts.filter((account) => account.organizationUuid === organizationUuid).map(accountRef);
  const starter = members.find((ref) => ref?.id.startsWith(`${firstAccountUuid}:`));
  const candidates = [live, starter, switches.at(-1)?.from, members.length === 1 ? members[0] : undefined];
  return candidates.find((ref) => ref && (!organizationUuid || ref.id.endsWith(`:${organizationUuid}`)));
}
