import { expect, test } from "bun:test";
import { allowsMore, permissionFlags } from "../../../lib/clients/claude/permissions.ts";
import { profileAt } from "../../../lib/clients/claude/profile.ts";
import { MINUTE } from "../../../lib/core/time.ts";
import { commonGrant } from "../../../lib/features/subagents/grant.ts";
import noteMode, { possibleModes } from "../../../lib/features/subagents/note-mode.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";

test("only permissions carry over from a session's flags", () => {
  const settings = '{"env":{"ANTHROPIC_API_KEY":"canary"},"permissions":{"deny":["Edit"]}}';
  const argv = [
    "--model",
    "opus",
    "--disallowedTools",
    "Bash(rm *)",
    "Write",
    "--restricted",
    "--tools",
    "",
    "--settings",
    settings,
  ];
  expect(permissionFlags([...argv, "--", "--add-dir"], "/")).toEqual([
    "--disallowedTools=Bash(rm *)",
    "--disallowedTools=Write",
    "--restricted",
    "--tools=",
    '--settings={"permissions":{"deny":["Edit"]}}',
  ]);
});

test("work from several callers gets only what all of them may do", () => {
  const parent = ["--allowedTools=Bash", "--add-dir=/shared", "--tools=Read,Bash,Edit"];
  const other = ["--add-dir=/shared", "--disallowedTools=Edit", "--tools=Read", "--tools=Edit,Write"];
  expect(
    commonGrant([
      { mode: "bypassPermissions", flags: parent },
      { mode: "manual", flags: other },
    ]),
  ).toEqual({
    mode: "manual",
    flags: ["--add-dir=/shared", "--disallowedTools=Edit", "--tools=Read,Edit"],
  });
});

test("a noted mode counts only for its own recent command", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  const run = (permission_mode: string, command: string, agent_id?: string) =>
    noteMode(ctx, {
      hook_event_name: "PreToolUse",
      session_id: "s",
      permission_mode,
      tool_input: { command },
      agent_id,
    });
  const modesOf = (command: string) => possibleModes(ctx, "s", `-c source snapshot.sh && eval '${command}'`);
  await run("bypassPermissions", "ccherd spawn x y");
  await run("default", "cd src && ccherd spawn z y");
  expect(modesOf("cd src && ccherd spawn z y")).toEqual(["default"]);
  expect(modesOf("./script.sh # calls ccherd")).toEqual([]);
  await run("acceptEdits", "ccherd spawn w y", "an agent of its own");
  expect(modesOf("ccherd spawn w y")).toEqual(["bypassPermissions", "acceptEdits"]);
  ctx.advance(20 * MINUTE);
  expect(modesOf("ccherd spawn w y")).toEqual([]);
});

test.each([
  [{ permissions: { allow: ["Bash"] } }, {}, true],
  [{}, { permissions: { deny: ["Read(.env)"] } }, true],
  [{}, { sandbox: { enabled: true } }, true],
  [{ permissions: { deny: ["Bash"] }, model: "opus" }, { permissions: { allow: ["Edit"] } }, false],
])("a home with the settings %j allows more than one with %j: %p", async (own, other, expected) => {
  await using box = new Sandbox({ kit: false });
  box.writeJson("own/settings.json", own);
  box.writeJson("other/settings.json", other);
  expect(allowsMore(profileAt(box.path("own")), profileAt(box.path("other")))).toBe(expected);
});
