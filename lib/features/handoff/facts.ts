// What a program knows better than the model that wrote the package.
import { existsSync } from "node:fs";
import type { Context } from "../../core/context.ts";
import { findProgram } from "../../core/subprocess.ts";
import { oneLine } from "../../core/text.ts";
import { isoSeconds, SECOND } from "../../core/time.ts";
import { tryGit } from "../../os/git.ts";
import { findSection, type Package, type Section } from "./package.ts";
import { loadedBy, packagePath, readPackage } from "./store.ts";

export type Source = { folder: string; sessionId?: string; transcript?: string; account?: string };

const FACTS = "Facts recorded by overkit";
const CHAIN = "Session chain";
const CHAIN_LENGTH = 3;
const LISTED_FILES = 40;

/** The package with `extra` sections, the facts, and the last three sessions. */
export async function withFacts(
  ctx: Context,
  content: Package,
  source: Source,
  extra: Section[] = [],
): Promise<Package> {
  const { folder, sessionId, account } = source;
  const facts = [
    `- Folder: ${oneLine(folder)}`,
    sessionId && `- Session: ${sessionId}`,
    account && `- Account: ${account}`,
    ...(await gitFacts(ctx, folder)),
  ];
  const added = [...extra, { heading: FACTS, text: facts.filter(Boolean).join("\n") }];
  const chain = sessionChain(ctx, content, source);
  if (chain) added.push({ heading: CHAIN, text: chain });
  // A model may copy these sections from the package that it was given.
  const replaced = [findSection(content.sections, FACTS), findSection(content.sections, CHAIN)];
  return { ...content, sections: [...content.sections.filter((section) => !replaced.includes(section)), ...added] };
}

/** One line for each of the first few, and a count of the rest. */
export function shortList(items: string[], indent = ""): string[] {
  const rest = items.length > LISTED_FILES ? [`and ${items.length - LISTED_FILES} more`] : [];
  return [...items.slice(0, LISTED_FILES), ...rest].map((item) => `${indent}- ${oneLine(item)}`);
}

function sessionChain(ctx: Context, content: Package, { sessionId, transcript }: Source): string {
  const previous = sessionId ? loadedBy(ctx, sessionId) : undefined;
  const inherited = previous && existsSync(packagePath(ctx, previous)) ? readPackage(ctx, previous) : content;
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
