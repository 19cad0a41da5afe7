import { expect, test } from "bun:test";
import * as fc from "fast-check";
import {
  checkPackage,
  formatHeader,
  formatPackage,
  packageFileName,
  parseHeader,
  splitIntoParts,
} from "../../../lib/features/handoff/package.ts";

const CLEAN = "# Handoff — Ship it\n\n## Goal\nShip the parser.\n\n## Next steps\n1. Run the tests.";
const ALLOWANCE = { size: 10_000, count: 6 };
const withState = (text) => checkPackage(CLEAN.replace("## Next", () => `## Current state\n${text}\n\n## Next`));
const unlabelled = (parts) => parts.map((part) => part.slice(part.indexOf("\n\n") + 2)).join("");

test("the file name and first line are those of overclaude and overcodex", () => {
  const header = { folder: "/home/user/proj", createdAt: 1_798_873_500_000 };
  expect(packageFileName(header.folder)).toBe("handoff-pending-7d73bf4fdeae.md");
  expect(formatHeader(header)).toBe('<!-- handoff cwd="/home/user/proj" created="1798873500" -->');
  expect(parseHeader(`${formatHeader(header)}  \r\nmore`)).toEqual(header);
});

test.each([
  ["CRLF and a byte-order mark", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}\r\n`],
  ["a first line of its own", `<!-- handoff cwd="/x" created="1" -->\n${CLEAN}`],
  ["a hyphen in the title", CLEAN.replace("—", "-")],
])("a package with %s reads like a clean one", (_name, text) => {
  expect(formatPackage(checkPackage(text))).toBe(CLEAN);
});

test("a heading in a code block starts no section", () => {
  const { sections } = withState("```md\n## Next steps\nquoted\n```");
  expect(sections.map(({ heading }) => heading)).toEqual(["Goal", "Current state", "Next steps"]);
});

test("a code block that is never closed does not swallow the next steps", () => {
  expect(withState("```\nleft open").sections.at(-1)).toEqual({ heading: "Next steps", text: "1. Run the tests." });
});

test("a package splits into parts within the limit, with every character whole", async () => {
  const word = fc.constantFrom("🙂", "👩‍👩‍👧", "é", "word ", "\n", "x".repeat(97));
  await fc.assert(
    fc.property(
      fc.array(word, { minLength: 1, maxLength: 12 }),
      fc.integer({ min: 1, max: 25_000 }),
      (words, length) => {
        const unit = [...words.join("")];
        const state = `a${Array.from({ length }, (_, index) => unit[index % unit.length]).join("")}z`;
        const parts = splitIntoParts(withState(state), "/p.md", ALLOWANCE);
        expect(parts.every((part) => part.length <= 10_000 && part.isWellFormed())).toBe(true);
        expect(unlabelled(parts).includes(state)).toBe(true);
      },
    ),
    { numRuns: 40 },
  );
});

test.each(["Current state", "Goal"])("with 100,000 characters under %s, the essentials still come first", (heading) => {
  const text = CLEAN.replace("## Next", "## Current state\nGood.\n## Next");
  const content = checkPackage(text.replace(`## ${heading}\n`, `$&${"long ".repeat(20_000)}`));
  const parts = splitIntoParts(content, "/kept/whole.md", ALLOWANCE);
  expect(parts.length).toBeLessThanOrEqual(6);
  expect(Math.max(...parts.map((part) => part.length))).toBeLessThanOrEqual(10_000);
  for (const essential of ["Ship it", "1. Run the tests.", "/kept/whole.md"]) expect(parts[0]).toContain(essential);
  expect(parts.at(-1)).toContain("Read the rest in the file");
});
