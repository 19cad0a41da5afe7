import { expect, test } from "bun:test";
import { bar, oneLine, pressureStyle, shellQuote, table, truncate, withColour } from "../../lib/core/text.ts";

test("terminal control characters are removed from text", () => {
  expect(oneLine("a\x1b[31m\r\n\tb\u202ec\x9b")).toBe("a[31m bc");
});

test("text is cut by its width on screen, whatever its colours and characters", () => {
  expect(truncate("short", 5)).toBe("short");
  expect(Bun.stripANSI(truncate(withColour("red", "abcdefgh"), 5))).toBe("abcd…");
  for (const columns of [4, 5, 6])
    expect(Bun.stringWidth(truncate("日本語の名前", columns))).toBeLessThanOrEqual(columns);
});

test("a table aligns wide characters and fits its width", () => {
  const rows = [
    ["日本", "x"],
    ["a", "a long cell"],
  ];
  expect(table(rows, 12)).toBe("日本  x\na     a lon…");
});

test("a bar keeps its length for any figure, and turns yellow at 50 and red at 80", () => {
  expect([-5, 50, 140].map((percent) => bar(percent, 4))).toEqual(["░░░░", "██░░", "████"]);
  expect([49, 50, 79, 80].map(pressureStyle)).toEqual(["green", "yellow", "yellow", "red"]);
});

test("a quoted word comes out of a real shell unchanged", () => {
  const words = ["plain", "", "two words", "it's", "back\\slash", "$(echo no)", "`x`", "*", "~", "=a", "a\nb"];
  const { stdout } = Bun.spawnSync(["/bin/sh", "-c", `printf '%s|' ${words.map(shellQuote).join(" ")}`], { env: {} });
  expect(stdout.toString().split("|").slice(0, -1)).toEqual(words);
});
