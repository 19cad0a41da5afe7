import { expect, test } from "bun:test";
import { withVerb } from "../../../../lib/app/commands/cswap/_old-spellings.ts";

test.each([
  ["--json", "list --json"],
  ["ls --json", "list --json"],
  ["rm 2", "remove 2"],
  ["--json --status", "status --json"],
  ["--add-account --slot 3", "add --slot 3"],
  ["--switch --strategy best", "switch --strategy best"],
  ["--json --switch-to a=b@example.com", "switch --json a=b@example.com"],
  ["--switch-to=a=b@example.com", "switch a=b@example.com"],
  ["--switch-to --json", "switch --switch-to --json"],
])("%s is read as %s", (typed, meant) => {
  expect(withVerb(typed.split(" "))).toEqual(meant.split(" "));
});

test("only an empty command line is rewritten to list", () => {
  expect(withVerb([])).toEqual(["list"]);
  expect(withVerb(["swich", "--switch"])).toBeUndefined();
});
