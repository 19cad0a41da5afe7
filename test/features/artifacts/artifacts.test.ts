import { expect, test } from "bun:test";
import { readFileSync, rmSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { indexSession, inferPublisher } from "../../../lib/features/artifacts/backfill.ts";
import { sessionArtifacts } from "../../../lib/features/artifacts/catalog.ts";
import { describeInheritance } from "../../../lib/features/artifacts/search.ts";
import { register, seat } from "../../app/commands/cswap/setup.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";

const UUID = "12345678-1234-4234-8234-123456789abc";

const find = async (box: Sandbox, ...words: string[]) =>
  JSON.parse(await box.succeed(["swap-guard", "artifacts", ...words, "--json"])).artifacts;

function publish(box: Sandbox, code: string, path: string, more: { input?: object; result?: object } = {}) {
  const tool_input = { file_path: path, ...more.input };
  const tool_response = { url: `https://claude.ai/artifact/${code}`, path, title: "Villa plan", ...more.result };
  const input = {
    hook_event_name: "PostToolUse",
    session_id: "one",
    agent_id: "sub",
    cwd: box.project,
    tool_input,
    tool_response,
  };
  return box.succeed(["ctx-watch", "hook", "artifact"], { stdin: JSON.stringify(input) });
}

test("an artifact is recorded with its first owner and its latest sources", async () => {
  await using box = new Sandbox();
  await register(box, "work", "personal");
  const page = box.write("site/index.html", "first");
  box.write("site/css/main.css", "body {}");
  box.write("site/build/out.js", "run()");
  const withFiles = (files) => publish(box, "Ab3", page, { input: { root: box.path("site"), files } });
  await withFiles([{ path: "css/main.css" }, { path: "missing.png" }, { path: "build/out.js" }]);
  await withFiles({ "app.js": "build/out.js", "../up.js": { from: "build/out.js" }, "build/out.js": null });
  await box.succeed(["cswap", "switch", "personal"]);
  await publish(box, "Ab3", box.write(page, "second"), { result: { owned: false } });
  await publish(box, "Zz9", page, { input: { action: "read_asset" } });
  rmSync(box.path("site"), { recursive: true });

  const [artifact, ...others] = await find(box, "VILLA", "work");
  expect(others).toEqual([]);
  expect(artifact).toMatchObject({ owner: { alias: "work" }, ownerInferred: false });
  expect(readFileSync(artifact.savedSource, "utf8")).toBe("second");
  expect(readFileSync(join(artifact.savedSource, "../css/main.css"), "utf8")).toBe("body {}");
  const saved = [...new Bun.Glob("**").scanSync(dirname(artifact.savedSource))];
  expect(saved.toSorted()).toEqual(["app.js", "css/main.css", "index.html", "up.js"]);
  expect(await find(box, "villa", "barn")).toEqual([]);
});

test("a copy is linked to its original by UUID, short code or saved source", async () => {
  await using box = new Sandbox();
  const page = box.write("villa.html", "page");
  await publish(box, "Ab3", page, { result: { artifact_id: UUID } });
  await publish(box, "Cd4", page);
  await box.succeed(["swap-guard", "artifacts", "link", UUID.toUpperCase(), "https://claude.ai/artifact/Cd4?tab=1"]);
  await publish(box, "Ef5", (await find(box, "Cd4"))[0].savedSource);
  expect(await find(box, UUID)).toMatchObject([{ republishedAs: "https://claude.ai/artifact/Ef5" }]);
  expect((await box.run(["swap-guard", "artifacts", "link", "Ef5", "Ab3"])).stderr).toContain("a copy of itself");
  expect((await box.run(["swap-guard", "artifacts", "link", "Ab3", "nope"])).stderr).toContain("No recorded artifact");
});

test("an artifact that was only read is listed for its session alone", async () => {
  await using box = new Sandbox();
  await register(box, "work");
  const page = box.write("villa.html", "page");
  await publish(box, "Ab3", page);
  const reading = (code: string) => ({ action: "read", url: `https://claude.ai/artifact/${code}?tab=1` });
  for (const code of ["Ab3", "Cd4"]) {
    const input = { hook_event_name: "PostToolUse", session_id: "two", tool_input: reading(code), tool_response: "" };
    await box.succeed(["ctx-watch", "hook", "artifact"], { stdin: JSON.stringify(input) });
  }
  const calls = ["Ef5", "Refused"].map((id) => ({ type: "tool_use", id, name: "Artifact", input: reading(id) }));
  const rows = [...calls, { type: "tool_result", tool_use_id: "Refused", is_error: true }];
  const transcript = rows.map((block) => `${JSON.stringify({ type: "any", message: { content: [block] } })}\n`);
  await indexSession(contextIn(box), box.write("two.jsonl", transcript.join("")));

  const listed = describeInheritance(sessionArtifacts(contextIn(box), "two"), undefined);
  expect(listed).toStartWith("- Villa plan: https://claude.ai/artifact/Ab3\n  Owner: work");
  expect(listed.match(/(?<=^- Only read.*artifact\/).*/gm)?.toSorted()).toEqual(["Cd4", "Ef5"]);
  expect(await find(box)).toHaveLength(1);
  await publish(box, "Cd4", page, { result: { title: undefined } });
  expect(await find(box, "Cd4")).toMatchObject([{ title: "villa.html", owner: { alias: "work" } }]);
});

test("a title cannot drive the terminal", async () => {
  await using box = new Sandbox();
  await publish(box, "Ab3", box.write("villa.html", "page"), { result: { title: "Red\x1b[31m\nline" } });
  expect(await box.succeed(["swap-guard", "artifacts"])).toStartWith("Red[31m line · owner unknown");
});

test("index recovers a workflow agent's old publish with its owner", async () => {
  await using box = new Sandbox();
  await register(box, "work", "personal");
  const transcript = readFileSync(join(import.meta.dir, "../../fixtures/transcripts/artifact.jsonl"), "utf8")
    .replaceAll("11111111-1111-4111-8111-000000000001", seat(box, "personal").organizationUuid)
    .replaceAll("/home/user/proj", box.project);
  box.write("project/villa.html", "page");
  box.write(".claude/projects/p/old.jsonl", '{"torn');
  box.write(".claude/projects/p/old/subagents/workflows/wf_1/agent-a.jsonl", transcript);
  const index = async () => JSON.parse(await box.succeed(["swap-guard", "artifacts", "index", "--json"]));
  expect(await index()).toMatchObject({ searched: 1, added: 1 });
  expect(await index()).toMatchObject({ searched: 0, total: 1 });
  const [artifact] = await find(box, "a plan");
  expect(artifact).toMatchObject({ owner: { alias: "personal" }, ownerInferred: true });
  expect(readFileSync(artifact.savedSource, "utf8")).toBe("page");
});

test.each([
  ["before", new Date(0), false],
  ["after", new Date(4e12), true],
])("an old publish whose file was last written %s it is handed off as such", async (_name, writtenAt, isChanged) => {
  await using box = new Sandbox();
  const transcript = readFileSync(join(import.meta.dir, "../../fixtures/transcripts/artifact.jsonl"), "utf8");
  utimesSync(box.write("project/villa.html", "page"), writtenAt, writtenAt);
  await indexSession(contextIn(box), box.write("old.jsonl", transcript.replaceAll("/home/user/proj", box.project)));
  const listed = describeInheritance(sessionArtifacts(contextIn(box), "old"), undefined);
  expect(listed).toContain("villa.html");
  expect(listed.includes("changed after the publish")).toBe(isChanged);
});

const [ann, bob, solo] = ["ann:team", "bob:team", "solo:own"].map((id, number) => {
  return { id, number, email: `${id.split(":")[0]}@example.com`, organizationUuid: id.split(":")[1] };
});

test.each([
  [
    "within one organization, the switch history decides",
    { at: 250, organizationUuid: "team", firstAccountUuid: "ann" },
    bob,
  ],
  ["before any switch, the account that was left", { at: 50 }, ann],
  ["a pinned session's organization outranks the live account", { at: 250, organizationUuid: "own" }, solo],
  ["an organization that nobody is in", { at: 250, organizationUuid: "gone" }, undefined],
])("owner: %s", (_name, publish, owner) => {
  const moves = [
    { at: 220, from: bob, to: solo, subject: "/a/folder" },
    { at: 200, from: ann, to: bob },
  ];
  expect(inferPublisher(publish, { accounts: [ann, bob, solo], moves })?.id).toBe(owner?.id);
});

test.each([
  [ann, "update it in place"],
  [bob, "give bob@example.com edit access"],
  [undefined, "If that is refused, republish"],
])("the next session is told what its account can do", (next, advice) => {
  expect(describeInheritance([{ title: "Plan", url: "u", owner: ann }], next)).toContain(advice);
});
