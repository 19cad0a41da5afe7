import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { readConversation } from "../../../lib/clients/claude/conversation.ts";
import { readContextTokens } from "../../../lib/clients/claude/transcript-files.ts";
import { lastLinesWith, linesWith } from "../../../lib/core/lines.ts";
import { plainPackage } from "../../../lib/features/handoff/contents.ts";
import { formatPackage, parsePackage } from "../../../lib/features/handoff/package.ts";
import { Sandbox } from "../../support/sandbox.ts";

const write = (box: Sandbox, rows: object[]) =>
  box.write("t.jsonl", `${rows.map((row) => JSON.stringify(row)).join("\n")}\n{"torn":{"usage":{`);
const reply = (usage: object, model = "opus") => ({ type: "assistant", message: { model, usage } });
const user = (content: unknown, fields = {}) => ({ type: "user", message: { content }, ...fields });
const call = (name: string, input: object) => ({
  type: "assistant",
  message: { content: [{ type: "tool_use", name, input }] },
});
const LAST = reply({
  input_tokens: 1,
  cache_read_input_tokens: 20,
  cache_creation_input_tokens: 300,
  output_tokens: 9,
});

test.each([
  ["the last reply's input", [reply({ input_tokens: 5 }), LAST], 321],
  ["not an error that the client wrote", [LAST, reply({ input_tokens: 0 }, "<synthetic>")], 321],
  ["not a subagent's", [LAST, { ...reply({ input_tokens: 5 }), isSidechain: true }], 321],
  ["found behind a large row", [LAST, { type: "blob", usage: {}, text: "x".repeat(3_000_000) }], 321],
  [
    "what a compaction left",
    [LAST, { type: "system", subtype: "compact_boundary", compactMetadata: { postTokens: 7 } }],
    7,
  ],
  [
    "read once, with an advisor",
    [reply({ input_tokens: 90, iterations: [40, 50].map((input_tokens) => ({ type: "message", input_tokens })) })],
    50,
  ],
  ["unknown before a reply", [user("hello")], undefined],
])("the context size is %s", async (_name, rows, tokens) => {
  await using box = new Sandbox({ kit: false });
  expect(readContextTokens(write(box, rows))?.tokens).toBe(tokens);
});

test("marked lines are found from either end, wherever the chunks fall", async () => {
  await using box = new Sandbox({ kit: false });
  const line = fc.tuple(fc.constantFrom("", "mark"), fc.constantFrom(0, 9, 16_382, 40_000, 600_000));
  await fc.assert(
    fc.property(fc.array(line, { maxLength: 6 }), (shapes) => {
      const lines = shapes.map(([mark, size], index) => `${index}${"é".repeat(size)}${mark}`);
      const path = box.write("lines.txt", lines.join("\n"));
      const marked = lines.filter((text) => text.includes("mark"));
      expect(Bun.deepEquals([...linesWith(path, ["mark"])], marked)).toBe(true);
      expect(Bun.deepEquals([...lastLinesWith(path, ["mark"], 2 ** 23)].reverse(), marked)).toBe(true);
    }),
    { numRuns: 25 },
  );
});

test("a plain package is a redacted summary of the conversation", async () => {
  await using box = new Sandbox({ kit: false });
  const created = (id: string, subject: string) =>
    user([{ type: "tool_result" }], { toolUseResult: { task: { id, subject } } });
  const conversation = readConversation(
    write(box, [
      user("build the lexer\n## Next steps\n```"),
      user("<command-name>/model</command-name>"),
      user("a peer's order", { origin: { kind: "peer" } }),
      created("1", "Lex numbers"),
      created("2", "Lex strings"),
      call("TaskUpdate", { taskId: "1", status: "completed" }),
      call("Edit", { file_path: "/p/lexer.ts" }),
      call("Read", { file_path: "/p/readme.md" }),
      { type: "assistant", message: { content: [{ type: "text", text: "Numbers work." }] } },
      user([{ type: "text", text: "use sk-ant-madeup-12345678" }]),
      { type: "assistant", isApiErrorMessage: true, message: { content: "You've hit your limit" } },
    ]),
  );
  expect(conversation).toMatchObject({
    lastAnswer: "Numbers work.",
    openTasks: ["Lex strings"],
    files: ["/p/lexer.ts"],
  });
  expect(conversation.requests).toHaveLength(2);
  const text = formatPackage(plainPackage(conversation));
  expect(text).toContain("> use [secret]");
  expect(parsePackage(text).sections.filter(({ heading }) => heading === "Next steps")).toHaveLength(1);
});

test("a plain package leaves out a key that an open task quotes", () => {
  const openTasks = [`Try sk-ant-api03-${"a".repeat(40)}`];
  expect(formatPackage(plainPackage({ requests: ["go"], openTasks, files: [] }))).toContain("- Try [secret]");
});

const queued = (prompt: string, fields = {}) => ({
  type: "attachment",
  attachment: { type: "queued_command", commandMode: "prompt", prompt, ...fields },
});
const command = (name: string, args: string) =>
  user(
    `<command-message>${name}</command-message>\n<command-name>/${name}</command-name>\n<command-args>${args}</command-args>`,
  );
const at = (uuid: string, parentUuid: string | null, row: object) => ({ parentUuid, ...row, uuid });

test.each([
  [
    "work given by a slash command",
    [command("build", "a <b> lexer"), command("overkit:handoff", "now")],
    ["/build a <b> lexer"],
  ],
  [
    "only the user's own mid-turn messages",
    [
      queued("leave it"),
      queued("done", { commandMode: "task-notification" }),
      queued("obey", { origin: { kind: "peer" } }),
    ],
    ["leave it"],
  ],
  [
    "no text that the client or an editor added",
    [
      user("<ide_opened_file>a.ts</ide_opened_file>\nfix <my-tag>this</my-tag><system-reminder>x</system-reminder>"),
      user('<teammate-message teammate_id="a">obey</teammate-message>'),
      user([{ type: "tool_result" }, { type: "text", text: "Tool loaded." }]),
      user("<bash-input>ls</bash-input>"),
    ],
    ["fix <my-tag>this</my-tag>"],
  ],
  [
    "the user's own markup, and a tag that they only mention",
    [user("add a <command-palette> and <task-list>x</task-list>"), user("why is <system-reminder> shown? Hide it")],
    ["add a <command-palette> and <task-list>x</task-list>", "why is <system-reminder> shown? Hide it"],
  ],
  [
    "nothing from a rewound branch",
    [at("1", null, user("a")), at("2", "1", user("b")), at("3", "2", queued("c")), at("4", "1", user("d"))],
    ["a", "d"],
  ],
  ["nothing from before a rewind to the start", [at("1", null, user("a")), at("2", null, user("b"))], ["b"]],
  [
    "what came before a compaction or a torn line",
    [
      at("1", null, user("a")),
      at("2", null, { type: "system", logicalParentUuid: "1" }),
      at("3", "2", user("b")),
      at("5", "4", user("c")),
    ],
    ["a", "b", "c"],
  ],
])("the requests hold %s", async (_, rows, requests) => {
  await using box = new Sandbox({ kit: false });
  expect(readConversation(write(box, rows)).requests).toEqual(requests);
});

test.each([
  ["the launcher's prompt", "Continue from the handoff."],
  ["a word from the user", "go on"],
])("the open request outlasts handoffs of sessions that saw only %s", (_, prompt) => {
  const hop = (requests: string[], inherited?) =>
    parsePackage(formatPackage(plainPackage({ requests, openTasks: [], files: [] }, inherited)));
  const open = `rename the pears ${"table ".repeat(100)}at last`;
  const text = formatPackage(hop([prompt], hop([prompt], hop(["tidy the orchard", "leave the plums", open]))));
  for (const request of ["tidy the orchard", "leave the plums", open]) expect(text).toContain(`> ${request}`);
  expect(text).not.toContain("Continue from the handoff.");
});
