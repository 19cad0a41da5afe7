// What overkit itself writes into a package: facts about the session, and a whole package when no model can write one.

import { existsSync } from "node:fs";
import type { Context } from "../../core/context.ts";
import type { Conversation } from "../../core/conversation.ts";
import { KitError } from "../../core/errors.ts";
import { redactSecrets } from "../../core/failures.ts";
import { findProgram } from "../../core/subprocess.ts";
import { joined, oneLine, truncate } from "../../core/text.ts";
import { isoSeconds, SECOND } from "../../core/time.ts";
import { tryGit } from "../../os/git.ts";
import {
  excerpt,
  FIRST_PROMPT,
  findSection,
  formatPackage,
  type Package,
  RESUME_PROMPT,
  type Section,
  WHERE_TO_READ,
} from "./package.ts";
import { type Address, type Handoff, loadedBy, packagePath, readPackage, savePackage } from "./store.ts";

/** The session that hands off, and the address of its package. */
type Sender = Address & { transcript?: string; account?: string };

const FACTS = "Facts recorded by overkit";
const CHAIN = "Session chain";
const LATER_REQUESTS = "Later requests, oldest first";
const OPEN_EARLIER = "Open when this session began, and perhaps done since";
const CHAIN_LENGTH = 3;
const EARLIER_REQUESTS = 20;
const LISTED_FILES = 40;
const LABEL =
  "This is a plain package. A program put it together from the transcript and git, with no model, so it quotes the " +
  "conversation and has no account of the decisions made in it.";

/** Saves a package for either client, with the `extra` sections, the facts and the last three sessions added. */
export async function saveWithFacts(
  ctx: Context,
  content: Package,
  sender: Sender,
  extra: Section[] = [],
): Promise<Handoff> {
  const { transcript, account, ...address } = sender;
  const { folder, from: sessionId } = address;
  const facts = [
    `- Folder: ${oneLine(folder)}`,
    sessionId && `- Session: ${sessionId}`,
    account && `- Account: ${account}`,
    ...(await gitFacts(ctx, folder)),
  ];
  const added = [...extra, { heading: FACTS, text: joined("\n", facts) }];
  const chain = sessionChain(ctx, content, sessionId, transcript);
  if (chain) added.push({ heading: CHAIN, text: chain });
  // A model may copy these sections from the package that it was given.
  const replaced = [findSection(content.sections, FACTS), findSection(content.sections, CHAIN)];
  const sections = [...content.sections.filter((section) => !replaced.includes(section)), ...added];
  return savePackage(ctx, { ...content, sections }, address);
}

/** One line for each of the first few, and a count of the rest. */
function shortList(items: string[], indent = ""): string[] {
  const rest = items.length > LISTED_FILES ? [`and ${items.length - LISTED_FILES} more`] : [];
  return [...items.slice(0, LISTED_FILES), ...rest].map((item) => `${indent}- ${oneLine(redactSecrets(item))}`);
}

/** The package that a session began with. */
export function inheritedPackage(ctx: Context, sessionId: string | undefined): Package | undefined {
  const previous = sessionId ? loadedBy(ctx, sessionId) : undefined;
  return previous && existsSync(packagePath(ctx, previous)) ? readPackage(ctx, previous) : undefined;
}

function sessionChain(ctx: Context, content: Package, sessionId?: string, transcript?: string): string {
  const inherited = inheritedPackage(ctx, sessionId) ?? content;
  const earlier = findSection(inherited.sections, CHAIN)?.text.split("\n") ?? [];
  const own = sessionId && `${sessionId} — ${transcript ?? "unknown"} — ${isoSeconds(ctx.now()).slice(0, 10)}`;
  const lines = [...earlier.filter((line) => !sessionId || !line.includes(sessionId)), own];
  return lines.filter(Boolean).slice(-CHAIN_LENGTH).join("\n");
}

async function gitFacts(ctx: Context, folder: string): Promise<string[]> {
  if (!findProgram(ctx, "git") || !existsSync(folder)) return [];
  // Without the first flag, status takes index.lock, and would leave it behind if killed.
  const args = ["--no-optional-locks", "status", "--porcelain", "--branch"];
  const { code, stdout, timedOut } = await tryGit(ctx, folder, args, { timeoutMs: 3 * SECOND });
  if (code !== 0) return timedOut ? ["- Branch and changes: unknown, as git took too long"] : [];
  const [branch = "", ...changes] = stdout.trimEnd().split("\n");
  const listed =
    changes.length > 0 ? ["- Uncommitted changes:", ...shortList(changes, "  ")] : ["- No uncommitted changes"];
  return [`- Branch: ${branch.slice("## ".length)}`, ...listed];
}

/** Builds a package from the transcript. It carries on the goal and the open work of the one that the session began with. */
export function plainPackage(conversation: Conversation, inherited?: Package): Package {
  const { lastAnswer, summary, openTasks, files } = conversation;
  const requests = conversation.requests.filter(
    (request) =>
      ![FIRST_PROMPT, RESUME_PROMPT].includes(request) && !request.startsWith(`${FIRST_PROMPT} ${WHERE_TO_READ}`),
  );
  const goal = inherited?.goal ?? requests[0];
  if (!goal) throw new KitError("ValidationError", "This conversation has nothing to hand off yet.");
  const earlier = (heading: string): string | undefined => inherited && findSection(inherited.sections, heading)?.text;
  const last = requests.at(-1);
  const later = requests.slice(inherited ? 0 : 1).map((request) => quote(request, 400));
  const next = joined("\n\n", [
    last
      ? `Check whether the user's last request was finished, and finish it if not:\n${quote(last, 2000)}`
      : earlier("Next steps"),
    openTasks.length > 0 && ["Tasks still open:", ...shortList(openTasks)].join("\n"),
  ]);
  const state = lastAnswer ? `The last answer was:\n${quote(lastAnswer, 4000)}` : earlier("Current state");
  const inheritedRequests = earlier(LATER_REQUESTS)?.split("\n\n").slice(-EARLIER_REQUESTS) ?? [];
  const sections = [
    { heading: "Goal", text: earlier("Goal") ?? quote(goal, 2000) },
    { heading: "Current state", text: state },
    { heading: LATER_REQUESTS, text: joined("\n\n", [...inheritedRequests, ...later]) },
    {
      heading: OPEN_EARLIER,
      text: excerpt(joined("\n\n", [last && earlier("Next steps"), earlier(OPEN_EARLIER)]), 8000),
    },
    { heading: "Summary at the last compaction", text: summary && quote(summary, 8000) },
    { heading: "Files touched", text: shortList(files.toReversed()).join("\n") },
    { heading: "Next steps", text: next },
  ];
  return {
    goal: truncate(oneLine(redactSecrets(excerpt(goal, 2000))), 80),
    lead: LABEL,
    sections: sections.flatMap(({ heading, text }) => (text ? [{ heading, text }] : [])),
  };
}

// Without the quote marks, a heading or a code fence in the conversation would become part of the package's structure.
function quote(text: string, size: number): string {
  return excerpt(redactSecrets(text), size).replace(/^/gm, "> ");
}

/** The package with which another client takes over a subagent or a night job. */
export function jobHandoff(conversation: Conversation): string {
  return formatPackage(plainPackage(conversation));
}
