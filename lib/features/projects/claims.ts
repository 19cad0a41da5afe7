// Which mappings apply to a session: those of its folder, of its added folders and of wherever its conversation has been.

import { existsSync } from "node:fs";
import { basename } from "node:path";
import { allProfiles, readRoster } from "../../accounts/logins/roster.ts";
import { repositoryFinder } from "../../accounts/usage/repositories.ts";
import { callerProfile, type Profile } from "../../clients/claude/profile.ts";
import { callerSession, liveSessions } from "../../clients/claude/sessions.ts";
import { allTranscripts, sessionTranscripts } from "../../clients/claude/transcript-files.ts";
import {
  addedFolders,
  isWrittenOut,
  resumedFileFolders,
  resumedId,
  transcriptFolders,
} from "../../clients/claude/working-folders.ts";
import type { Context } from "../../core/context.ts";
import { pruneNotes, readNote, writeNote } from "../../core/notes.ts";
import { argumentsOf, processStart } from "../../os/processes.ts";
import { distinct } from "./boundary.ts";
import { hasMappings } from "./file.ts";
import { type MappedFolder, mappedFolder, readMappings } from "./mappings.ts";

/** Each folder with the key of its mapping, or "". The key matters once a worktree or a clone has been deleted. */
type Places = Record<string, string>;

type ConversationNote = {
  places?: Places;
  /** The client process for which the transcript was last read. It is read once for each. */
  readFor?: string;
  isFork?: boolean;
  /** The account that the user was last told is not the mapped one. */
  toldOf?: string;
};

type OpenSession = { sessionId: string; profile: Profile; pid?: number; cwd?: string };

type SessionClaims = {
  claims: MappedFolder[];
  /** A fork has no transcript before its first prompt, and only the command line can say what it was forked from. */
  isOriginUnknown?: boolean;
  /** Records that the conversation has been sent from these folders. A prompt that was held leaves no such mark. */
  remember?(): void;
};

export function readConversationNote(ctx: Context, sessionId: string): ConversationNote {
  return readNote(ctx, "conversation", sessionId) ?? {};
}

export function updateConversationNote(ctx: Context, sessionId: string, fields: ConversationNote): void {
  const note = readConversationNote(ctx, sessionId);
  const updated = { ...note, ...fields };
  if (!Bun.deepEquals(note, updated)) writeNote(ctx, "conversation", sessionId, updated);
}

/** A conversation keeps its note while it can be resumed, because nothing else says how a deleted clone was mapped. */
export function pruneUnneededNotes(ctx: Context): void {
  const transcripts = sessionTranscripts(knownProfiles(ctx));
  pruneNotes(ctx, { conversation: transcripts.map((path) => basename(path, ".jsonl")) });
}

/** A session that starts from another's handoff has that one's work in it, wherever it runs. */
export function inheritClaims(ctx: Context, sessionId: string, from: string): void {
  if (hasMappings(ctx)) updateConversationNote(ctx, sessionId, { places: conversationPlaces(ctx, from) });
}

/** An added folder belongs to the process, and outlasts /clear. */
export function noteAddedFolder(ctx: Context, pid: number, folder: string): void {
  writeNote(ctx, "added-folders", clientName(pid), { folders: [...foldersAddedTo(ctx, pid), folder] });
}

export function sessionClaims(ctx: Context, session: OpenSession): SessionClaims {
  if (!hasMappings(ctx)) return { claims: [] };
  const { sessionId, profile, pid, cwd = ctx.cwd } = session;
  const note = readConversationNote(ctx, sessionId);
  const client = pid ? clientName(pid) : undefined;
  const added = pid ? foldersAddedTo(ctx, pid) : [];
  let places = { ...placesOf([cwd, ...added]), ...note.places };
  let [readFor, isOriginUnknown] = [note.readFor, false];
  if (!client || readFor !== client) {
    const argv = (pid && argumentsOf(pid)) || [];
    const own = transcriptsOf(ctx, sessionId);
    const isWritten = own.some((path) => isWrittenOut(path, ctx.now()));
    const source = note.isFork && !isWritten ? resumedId(profile, cwd, argv) : sessionId;
    const given = placesOf([...addedFolders(ctx, profile, cwd, argv), ...resumedFileFolders(ctx, cwd, argv)]);
    const transcripts = source === sessionId ? own : source ? transcriptsOf(ctx, source) : [];
    places = { ...given, ...places, ...(source && conversationPlaces(ctx, source, transcripts)) };
    isOriginUnknown = note.isFork === true && (!source || transcripts.length === 0);
    if (isWritten) readFor = client;
  }
  const found = resolved(ctx, places);
  const keys = Object.fromEntries(found.map(([folder, claim]) => [folder, claim?.key ?? ""]));
  return {
    claims: distinct(found.map(([, claim]) => claim)),
    isOriginUnknown,
    remember: () => updateConversationNote(ctx, sessionId, { places: keys, readFor }),
  };
}

/** The claims on the session that is calling this hook or command. */
export function callerClaims(ctx: Context, sessionId: string | undefined, cwd: string): MappedFolder[] {
  if (!hasMappings(ctx)) return [];
  const [profile, caller] = [callerProfile(ctx), callerSession(ctx)];
  const session =
    caller?.sessionId === sessionId ? caller : liveSessions(profile).find((one) => one.sessionId === sessionId);
  return sessionClaims(ctx, { sessionId: sessionId ?? "", profile, pid: session?.pid, cwd }).claims;
}

/** The claims on a session that is about to start here with these arguments. The folder's own comes first. */
export function launchClaims(ctx: Context, argv: string[]): MappedFolder[] {
  if (!hasMappings(ctx)) return [];
  const profile = callerProfile(ctx);
  const resumed = resumedId(profile, ctx.cwd, argv);
  const folders = [ctx.cwd, ...addedFolders(ctx, profile, ctx.cwd, argv), ...resumedFileFolders(ctx, ctx.cwd, argv)];
  return claimsIn(ctx, { ...placesOf(folders), ...(resumed && conversationPlaces(ctx, resumed)) });
}

/** The claims that the hooks have recorded for a conversation, and its folder's. It reads no transcript. */
export function recordedClaims(
  ctx: Context,
  sessionId: string | undefined,
  folder: string | undefined,
): MappedFolder[] {
  if (!hasMappings(ctx)) return [];
  return claimsIn(ctx, {
    ...placesOf(folder ? [folder] : []),
    ...(sessionId && readConversationNote(ctx, sessionId).places),
  });
}

function conversationPlaces(ctx: Context, sessionId: string, transcripts = transcriptsOf(ctx, sessionId)): Places {
  const folders = transcripts.flatMap(transcriptFolders);
  return { ...placesOf(folders), ...readConversationNote(ctx, sessionId).places };
}

function transcriptsOf(ctx: Context, sessionId: string): string[] {
  return allTranscripts(knownProfiles(ctx), sessionId);
}

function knownProfiles(ctx: Context): Profile[] {
  return [callerProfile(ctx), ...allProfiles(ctx, readRoster(ctx))];
}

function claimsIn(ctx: Context, places: Places): MappedFolder[] {
  return distinct(resolved(ctx, places).map(([, claim]) => claim));
}

function resolved(ctx: Context, places: Places): [string, MappedFolder | undefined][] {
  const mappings = readMappings(ctx);
  const claimOn = (folder: string, key: string): MappedFolder | undefined => {
    if (existsSync(folder)) return mappedFolder(ctx, folder, mappings);
    const mapping = mappings[key];
    if (mapping) return { key, mapping };
    return mappedFolder(ctx, folder, mappings) ?? mappedFolder(ctx, repositoryFinder(ctx)(folder), mappings);
  };
  return Object.entries(places).map(([folder, key]) => [folder, claimOn(folder, key)]);
}

function placesOf(folders: string[]): Places {
  return Object.fromEntries(folders.map((folder) => [folder, ""]));
}

function foldersAddedTo(ctx: Context, pid: number): string[] {
  return readNote<{ folders: string[] }>(ctx, "added-folders", clientName(pid))?.folders ?? [];
}

export function clientName(pid: number): string {
  return `${pid}-${processStart(pid) ?? ""}`;
}
