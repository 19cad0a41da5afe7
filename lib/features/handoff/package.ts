// The text of a handoff package. Its file name, first line and headings are those of overclaude 1.0.5 and overcodex 0.2.
import { KitError } from "../../core/errors.ts";
import { oneLine, shortHash, truncate } from "../../core/text.ts";
import { SECOND } from "../../core/time.ts";

export type Section = { heading: string; text: string };

/** `lead` is whatever stands between the title and the first section. */
export type Package = { goal: string; lead: string; sections: Section[] };

export type Header = { folder: string; createdAt: number };

export const MAX_PACKAGE_BYTES = 1024 * 1024;

const HEADER = /^<!-- handoff cwd="(.*)" created="(\d+)" -->[ \t]*(?:\r\n?|\n|$)/;
const TITLE = /^# +(?:Handoff\b[\s:—–-]*)?(.*)$/is;
const SHAPE = 'Start with "# Handoff — <goal>", and give "## Goal" and "## Next steps" some text.';

export function folderKey(folder: string): string {
  return shortHash(folder, 12);
}

export function packageFileName(folder: string): string {
  return `handoff-pending-${folderKey(folder)}.md`;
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
function splitSections(lines: string[], heedsFences = true): Section[] {
  const sections = [{ heading: "", lines: [] as string[] }];
  let fence: string | undefined;
  for (const line of lines) {
    const mark = heedsFences ? /^\s*(`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[1] : undefined;
    if (fence === undefined) fence = mark;
    else if (mark?.startsWith(fence)) fence = undefined;
    if (fence === undefined && line.startsWith("## ")) sections.push({ heading: line.slice(3).trim(), lines: [] });
    else sections.at(-1)?.lines.push(line);
  }
  if (fence !== undefined) return splitSections(lines, false);
  return sections.map(({ heading, lines }) => ({ heading, text: lines.join("\n").replace(/^\n+/, "").trimEnd() }));
}
