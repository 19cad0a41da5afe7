// A package as a model receives it, within a client's limit on what one hook may say.
import { findSection, formatPackage, type Package, type Section } from "./package.ts";

/** At most `count` parts, each of at most `size` UTF-16 units. */
export type Allowance = { size: number; count: number };

const OPENING = "## Handoff from previous session";
const LABEL_ROOM = 200;
const CUT_NOTICE = "\n\n[The package goes on. Read the rest in the file named in part 1.]";

/** The package in numbered parts, the goal and next steps first. `path` is the file that holds all of it. */
export function splitIntoParts(content: Package, path: string, allowance: Allowance): string[] {
  const preface =
    "The user carried this work over from an earlier session. Take it up from the next steps, and check the files " +
    `before relying on a detail. The whole package is in ${path}`;
  const size = allowance.size - LABEL_ROOM;
  let pieces = cut(`${preface}\n\n${formatPackage(essentialsFirst(content, Infinity))}`, size, allowance.count + 1);
  if (pieces.length > allowance.count) {
    // A very long goal must not crowd out the next steps.
    pieces = cut(`${preface}\n\n${formatPackage(essentialsFirst(content, size / 3))}`, size, allowance.count);
    pieces.push(`${pieces.pop()}${CUT_NOTICE}`);
  }
  if (pieces.length === 1) return [`${OPENING}\n\n${pieces[0]}`];
  // Hooks run side by side, so their texts reach the model in any order.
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
