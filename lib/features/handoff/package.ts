// The text of a handoff package, and how it is split for a model. Its file name, first line and headings match those of
// overclaude 1.0.5 and overcodex 0.2.
import { KitError } from "../../core/errors.ts";
import { oneLine, shortHash, truncate } from "../../core/text.ts";
import { SECOND } from "../../core/time.ts";

export type Section = { heading: string; text: string };

/** `lead` is whatever stands between the title and the first section. */
export type Package = { goal: string; lead: string; sections: Section[] };

type Header = { folder: string; createdAt: number };

/** The prompt with which the launcher starts the next session. */
export const FIRST_PROMPT = "Continue from the handoff.";
/** Follows `FIRST_PROMPT`, before a path. Codex runs the hook that loads a package only if the user has set it up and trusts it. */
export const WHERE_TO_READ = "If you have not been given it, read it first:";
/** The prompt with which a Codex thread goes on under another account. */
export const RESUME_PROMPT = "Continue from where the usage limit stopped you.";

export const MAX_PACKAGE_BYTES = 1024 * 1024;

const HEADER = /^<!-- handoff cwd="(.*)" created="(\d+)" -->[ \t]*(?:\r\n?|\n|$)/;
const TITLE = /^# +(?:Handoff\b[\s:—–-]*)?(.*)$/is;
const SHAPE = 'Start with "# Handoff — <goal>", and give "## Goal" and "## Next steps" some text.';

export function folderHash(folder: string): string {
  return shortHash(folder, 12);
}

export function packageFileName(folder: string): string {
  return `handoff-pending-${folderHash(folder)}.md`;
}

export function formatHeader({ folder, createdAt }: Header): string {
  return `<!-- handoff cwd="${folder.replace(/[\r\n]/g, " ")}" created="${Math.floor(createdAt / SECOND)}" -->`;
}

export function parseHeader(text: string): Header | undefined {
  const [, folder, created] = HEADER.exec(text) ?? [];
  return folder === undefined ? undefined : { folder, createdAt: Number(created) * SECOND };
}

/** Reads any text as a package, with or without its first line. */
export function parsePackage(text: string): Package {
  const lines = text.replace(/\r\n?/g, "\n").trimStart().replace(HEADER, "").trim().split("\n");
  const title = TITLE.exec(lines[0] ?? "");
  const [lead, ...sections] = splitSections(title ? lines.slice(1) : lines);
  const goal = title?.[1]?.trim() || findSection(sections, "Goal")?.text.split("\n")[0] || "";
  return { goal: truncate(oneLine(goal), 200), lead: lead?.text ?? "", sections };
}

/** The package that a model or a person wrote, or an error that says what it lacks. */
export function checkPackage(text: string): Package {
  const refuse = (problem: string, fix: string): KitError =>
    new KitError("ValidationError", `The handoff package ${problem}, so nothing was saved.`, fix);
  if (Buffer.byteLength(text) > MAX_PACKAGE_BYTES) {
    throw refuse("is over the limit of 1 MiB", "Name long files instead of quoting them.");
  }
  if (text.trim() === "") throw refuse("is empty", `Pass it on stdin. ${SHAPE}`);
  if (text.includes("\0")) throw refuse("is not text", "Pass Markdown in UTF-8.");
  const parsed = parsePackage(text);
  if (!parsed.goal) throw refuse("has no goal", SHAPE);
  if (!findSection(parsed.sections, "Next steps")?.text) throw refuse("has no next steps", SHAPE);
  return parsed;
}

/** Everything after the first line. */
export function formatPackage({ goal, lead, sections }: Package): string {
  const blocks = [`# Handoff — ${goal}`, lead, ...sections.map(({ heading, text }) => `## ${heading}\n${text}`)];
  return blocks.filter(Boolean).join("\n\n");
}

/** Matches in any letter case, and whatever follows the name, as in "Next steps (in order)". */
export function findSection(sections: Section[], name: string): Section | undefined {
  return sections.find(({ heading }) => heading.toLowerCase().startsWith(name.toLowerCase()));
}

// The first entry is the text before any heading. A heading inside a code block is that block's own text.
function splitSections(lines: string[], skipsCode = true): Section[] {
  const sections = [{ heading: "", lines: [] as string[] }];
  let fence: string | undefined;
  for (const line of lines) {
    const mark = skipsCode ? /^\s*(`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[1] : undefined;
    if (fence === undefined) fence = mark;
    else if (mark?.startsWith(fence)) fence = undefined;
    if (fence === undefined && line.startsWith("## ")) sections.push({ heading: line.slice(3).trim(), lines: [] });
    else sections.at(-1)?.lines.push(line);
  }
  if (fence !== undefined) return splitSections(lines, false);
  return sections.map(({ heading, lines }) => ({ heading, text: lines.join("\n").replace(/^\n+/, "").trimEnd() }));
}

/** At most `count` parts, each of at most `size` UTF-16 units. */
type PartLimits = { size: number; count: number };

/** Claude Code limits what one hook may tell the model, so each part of a package has a hook of its own. */
export const PART_HOOKS = ["part-1", "part-2", "part-3", "part-4", "part-5", "part-6"] as const;

const OPENING = "## Handoff from previous session";
const LABEL_ROOM = 200;
const CUT_NOTICE = "\n\n[The package goes on. Read the rest in the file named in part 1.]";

/** The package in numbered parts, the goal and next steps first. `path` is the file that holds all of it. */
export function splitIntoParts(content: Package, path: string, limits: PartLimits): string[] {
  const preface =
    "The user carried this work over from an earlier session. Take it up from the next steps, and check the files " +
    `before relying on a detail. The whole package is in ${path}`;
  const size = limits.size - LABEL_ROOM;
  let pieces = cut(`${preface}\n\n${formatPackage(essentialsFirst(content, Infinity))}`, size, limits.count + 1);
  if (pieces.length > limits.count) {
    // A very long goal must not crowd out the next steps.
    pieces = cut(`${preface}\n\n${formatPackage(essentialsFirst(content, size / 3))}`, size, limits.count);
    pieces.push(`${pieces.pop()}${CUT_NOTICE}`);
  }
  if (pieces.length === 1) return [`${OPENING}\n\n${pieces[0]}`];
  // Hooks run in parallel, so their texts reach the model in any order.
  const label = (index: number): string => `${OPENING} (part ${index + 1} of ${pieces.length}; read them by number)`;
  return pieces.map((piece, index) => `${label(index)}\n\n${piece}`);
}

/** The start of a text, marked if there was more. */
export function excerpt(text: string, size: number): string {
  return text.length <= size ? text : `${cut(text, size, 1)[0]} […]`;
}

function essentialsFirst(content: Package, goalSize: number): Package {
  const goal = findSection(content.sections, "Goal");
  const next = findSection(content.sections, "Next steps");
  const sections: (Section | undefined)[] = [
    goal && { ...goal, text: excerpt(goal.text, goalSize) },
    next,
    content.lead ? { heading: "Notes", text: content.lead } : undefined,
    ...content.sections.filter((section) => section !== goal && section !== next),
  ];
  return { ...content, lead: "", sections: sections.filter((section) => section !== undefined) };
}

// Cuts after a line, or else a word, when one ends near the limit, and never between the halves of an emoji.
function cut(text: string, size: number, count: number): string[] {
  const pieces: string[] = [];
  for (let rest = text; rest !== "" && pieces.length < count; ) {
    let piece = rest.slice(0, size);
    if (piece !== rest) {
      const end = ["\n", " "].map((mark) => piece.lastIndexOf(mark) + 1).find((at) => at > size * 0.9);
      piece = end ? piece.slice(0, end) : piece.replace(/[\ud800-\udbff]$/, "");
    }
    pieces.push(piece);
    rest = rest.slice(piece.length);
  }
  return pieces;
}
