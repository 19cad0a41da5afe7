import { expect, test } from "bun:test";
import { bullets, wrappedTable } from "../../lib/core/layout.ts";

test("a long item breaks between sentences, so that its command stays on one line", () => {
  const item = "The guard is on. To stop it: /swap guard off";
  expect(bullets([item, "Done."], 40)).toBe("- The guard is on.\n  To stop it: /swap guard off\n- Done.");
  expect(bullets([item], Infinity)).toBe(`- ${item}`);
});

test("a table's last column wraps without losing a word", () => {
  const rows = [
    ["model", "opus", "The model of a subagent that names none"],
    ["鷺", "1", "A heron"],
  ];
  expect(wrappedTable(rows, 40).split("\n")).toEqual([
    "model  opus  The model of a subagent",
    "             that names none",
    "鷺     1     A heron",
  ]);
  expect(wrappedTable(rows, Infinity).split("\n")).toHaveLength(2);
});
