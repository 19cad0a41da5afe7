// Finds artifacts, and describes them for the user and for the session that inherits them.
import { type AccountRef, accountRef } from "../../accounts/logins/moves.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { sessionAccount } from "../../accounts/usage/payer.ts";
import { artifactCode } from "../../clients/claude/artifact-tool.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { oneLine, shownPath } from "../../core/text.ts";
import { formatAge } from "../../core/time.ts";
import { type Artifact, artifactByCode, artifactsByKeys, publishedKeys, republishings, searchable } from "./catalog.ts";

const SHOWN = 20;
const MOST_WORDS = 200;

/** The artifacts that match every word, in any letter case, newest first. Owners have the names they have today. */
export function findArtifacts(ctx: Context, words: string[]): Artifact[] {
  return withCurrentOwners(ctx, artifactsByKeys(ctx, findKeys(ctx, words)));
}

function findKeys(ctx: Context, words: string[]): string[] {
  const { accounts } = readRoster(ctx);
  const terms = [...new Set(words.flatMap((word) => word.split(/\s+/)))].map((word) => {
    const text = searchable(word);
    const owners = accounts.filter(({ alias, email }) => searchable(alias, email).includes(text)).map(({ id }) => id);
    return { text, key: artifactByCode(ctx, artifactCode(word))?.key, owners };
  });
  if (terms.length > MOST_WORDS) throw new KitError("UsageError", `A search takes at most ${MOST_WORDS} words.`);
  return publishedKeys(ctx, terms, accounts);
}

/** What a search shows to a person. */
export function describeSearch(ctx: Context, words: string[]): string {
  const found = findKeys(ctx, words);
  if (found.length === 0) {
    const none = words.length > 0 ? `No artifact matches "${oneLine(words.join(" "))}".` : "No artifact is recorded.";
    return `${none} To search old transcripts, run: swap-guard artifacts index`;
  }
  const entries = withCurrentOwners(ctx, artifactsByKeys(ctx, found.slice(0, SHOWN))).map((artifact) => {
    const lines = [
      `${artifact.title} · ${ownerName(artifact)} · ${formatAge(ctx.now() - artifact.at)} ago`,
      `  ${artifact.url}`,
      ...republishings(ctx, artifact).map((copy) => `  republished as ${copy.url}`),
      artifact.saved ? `  source: ${shownPath(ctx, artifact.saved)}` : "  no saved source",
      ...(artifact.isSavedLate ? ["  that file changed after the publish"] : []),
    ];
    return lines.map(oneLine).join("\n");
  });
  if (found.length > SHOWN) entries.push(`${found.length - SHOWN} more. Add a word to narrow the search.`);
  return entries.join("\n");
}

export function withCurrentOwners(ctx: Context, artifacts: Artifact[]): Artifact[] {
  const { accounts } = readRoster(ctx);
  return artifacts.map((artifact) => {
    const account = accounts.find(({ id }) => id === artifact.owner?.id);
    return account ? { ...artifact, owner: accountRef(account) } : artifact;
  });
}

function ownerName({ owner, isOwnerInferred }: Artifact): string {
  if (!owner) return "owner unknown";
  const name = owner.alias ? `${owner.alias} (${owner.email})` : owner.email;
  return isOwnerInferred ? `${name}, inferred` : name;
}

// Claude Code publishes supporting files only from the project or the scratchpad.
const HOW_TO_REUSE =
  "To work on a saved source, copy its whole folder into your scratchpad under the same name. Any other files in it " +
  "are the page's supporting files: publish them with it, with that copy as `root`.";

const SAVED_LATE =
  "  That file changed after the publish, and may hold something else. Ask the user before you publish it.";

/** `next` is the account that the reader will be on. */
export function describeInheritance(artifacts: Artifact[], next: AccountRef | undefined): string {
  const lines = artifacts
    .filter(({ title }) => title)
    .flatMap((artifact) => [
      `- ${artifact.title}: ${artifact.url}`,
      `  Owner: ${ownerName(artifact)}`,
      `  Saved source: ${artifact.saved ?? "none; read the page with the Artifact tool"}`,
      ...(artifact.isSavedLate ? [SAVED_LATE] : []),
      `  ${advise(artifact.owner, next)}`,
    ]);
  for (const { url, title } of artifacts) if (!title) lines.push(`- Only read, and its owner is not known: ${url}`);
  if (artifacts.some(({ saved }) => saved)) lines.push(HOW_TO_REUSE);
  return lines.map(oneLine).join("\n");
}

function advise(owner: AccountRef | undefined, next: AccountRef | undefined): string {
  const republish = "republish the saved source as a new artifact, which gets a new link.";
  if (!owner || !next) return `Try to update it in place, with its link as \`url\`. If that is refused, ${republish}`;
  if (owner.id === next.id) return "You are on its owner's account: update it in place, with its link as `url`.";
  return (
    `Another account owns it, so an update will be refused. To keep the link, ask the user to give ${next.email} ` +
    `edit access from the owner's account. Otherwise ${republish}`
  );
}

/** A compacted session's artifacts, and what its account can do with each. */
export function describeArtifacts(ctx: Context, artifacts: Artifact[]): string {
  const account = accountRef(sessionAccount(ctx, readRoster(ctx)));
  return `Its artifacts, newest first:\n${describeInheritance(withCurrentOwners(ctx, artifacts), account)}`;
}
