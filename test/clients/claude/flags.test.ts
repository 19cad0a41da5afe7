import { expect, test } from "bun:test";
import { lastingFlags, neededDescriptors } from "../../../lib/clients/claude/flags.ts";

test.each([
  [
    ["--model", "opus", "--add-dir", "/x", "/y"],
    ["--model", "opus", "--add-dir", "/x", "/y"],
  ],
  [["fix it", "--model=opus"], ["--model=opus"]],
  [
    ["--model", "opus", "fix it"],
    ["--model", "opus"],
  ],
  [["--verbose", "fix"], ["--verbose"]],
  [
    ["--add-dir", "/x", "--", "--model"],
    ["--add-dir", "/x"],
  ],
  [
    ["-c", "fix it", "--effort", "high"],
    ["--effort", "high"],
  ],
  [["--resume", "abc", "--fork-session", "--session-id=def", "-n", "Old", "-w", "tree", "--ide"], ["--ide"]],
  [
    ["-r", "--model", "opus"],
    ["--model", "opus"],
  ],
  [
    ["--append-system-prompt", "- be brief", "go"],
    ["--append-system-prompt", "- be brief"],
  ],
  [
    ["--append-system-prompt", "--resume is a flag"],
    ["--append-system-prompt", "--resume is a flag"],
  ],
  [
    ["--tools", "", "--a-later-flag", "value"],
    ["--tools", "", "--a-later-flag", "value"],
  ],
])("of %j the next session keeps %j", (argv, kept) => {
  expect(lastingFlags(argv)).toEqual(kept);
});

test("descriptors are found in paths and in the client's variables", () => {
  const argv = ["--mcp-config", "/dev/fd/63", "--settings=/proc/self/fd/11", "/dev/fd/0", "7"];
  expect(neededDescriptors(argv, { CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR: "4", SHLVL: "5" })).toEqual([63, 11, 4]);
});
