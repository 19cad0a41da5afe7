import { expect, test } from "bun:test";
import { recentFailures } from "../../../../lib/core/failures.ts";
import { findMention } from "../../../../lib/features/handoff/codex/mention.ts";
import { formatHeader, packageFileName } from "../../../../lib/features/handoff/package.ts";
import { codexWith, homeOf } from "../../../accounts/codex/setup.ts";
import { contextIn } from "../../../support/context.ts";
import { Sandbox } from "../../../support/sandbox.ts";
import { packageText } from "../helpers.ts";

function startThread(box: Sandbox, id: string, source: unknown = "cli") {
  const transcript_path = box.write(
    `${id}.jsonl`,
    `${JSON.stringify({ type: "session_meta", payload: { source } })}\n`,
  );
  const input = {
    hook_event_name: "SessionStart",
    source: "startup",
    session_id: id,
    cwd: box.project,
    transcript_path,
  };
  return box.succeed(["ctx-watch", "codex"], { stdin: JSON.stringify(input) });
}

async function migratePackage(box: Sandbox, goal: string, createdAt: number) {
  const text = `${formatHeader({ folder: box.project, createdAt })}\n${packageText(goal)}`;
  box.write(`${homeOf("other")}/overcodex/${packageFileName(box.project)}`, text);
  await box.succeed(["overkit", "migrate", "--yes"]);
}

test.each([
  ["$handoff", { action: "save", client: "codex", isAlone: true }],
  ["commit, then $handoff-claude.", { action: "save", client: "claude", isAlone: false }],
  ["[$handoff-status](/skills/handoff-status/SKILL.md) ", { action: "status", isAlone: true }],
  ["$handoff-claude Plain", { action: "plain", client: "claude", isAlone: true }],
  ["$handoff cancel", { action: "cancel", isAlone: true }],
  ["$handoff restore the database first", { action: "save", isAlone: false }],
  ["$handoff restore 2", { action: "restore", number: "2" }],
])("%s is understood", (prompt, mention) => {
  expect(findMention(prompt)).toMatchObject(mention);
});

test("other words and variables are no mention", () => {
  expect(
    ["handoff", "echo $handoff_dir", "$handoff-later", "echo $HANDOFF"].flatMap((text) => findMention(text) ?? []),
  ).toEqual([]);
});

test("a package migrated from overcodex loads only in the first main thread", async () => {
  await using box = new Sandbox();
  await migratePackage(box, "the heron", Date.now());
  expect(await startThread(box, "child", { subagent: {} })).toBe("");
  expect(await startThread(box, "first")).toContain("Finish the heron.");
  expect(await startThread(box, "second")).toBe("");
});

test("an expired package is offered for restoring instead of loaded", async () => {
  await using box = new Sandbox();
  await migratePackage(box, "the heron", Date.now() - 11 * 60_000);
  expect(JSON.parse(await startThread(box, "late"))).toEqual({
    systemMessage: expect.stringContaining("$handoff restore 1"),
  });
});

test("a headless run takes a package with no hook installed or trusted", async () => {
  await using box = new Sandbox();
  const service = await codexWith(box);
  await box.succeed(["swap-guard", "handoff", "save", "codex"], { stdin: packageText("the heron") });
  await box.succeed(["sh", "-c", "codex-swap handoff | codex exec --skip-git-repo-check -"]);
  expect(service.turns[0]?.text).toContain("Finish the heron.");
  expect((await box.run(["codex-swap", "handoff"])).stderr).toContain("No handoff is waiting");
});

test("invalid hook input is only logged", async () => {
  await using box = new Sandbox();
  expect(await box.run(["ctx-watch", "codex"], { stdin: "{" })).toEqual({ code: 0, stdout: "", stderr: "" });
  expect(recentFailures(contextIn(box), 0)).toMatchObject([{ where: "codex hook" }]);
});
