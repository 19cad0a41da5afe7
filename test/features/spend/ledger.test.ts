import { expect, test } from "bun:test";
import { readdirSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { Sandbox } from "../../support/sandbox.ts";
import { line, replyRow, writeCorpus } from "../../support/transcripts.ts";
import { append, column, spend, TRANSCRIPT } from "./spend.ts";

const corpus = (box, bytes, seed, folder = ".claude/projects") =>
  writeCorpus(box.path(folder), bytes, seed, Date.now());

test.each([1, 2, 3])("totals are exact when the files of corpus %d are scanned as they grow", async (seed) => {
  await using box = new Sandbox();
  const truth = corpus(box, 8e6, seed, "whole");
  const files = readdirSync(box.path("whole"), { recursive: true }).filter((name) => name.endsWith(".jsonl"));
  const cuts = [0, 0.013, 0.31, 0.77, 1];
  for (let piece = 1; piece < cuts.length; piece++) {
    for (const file of files) {
      const bytes = readFileSync(box.path("whole", file));
      const [from, to] = cuts.slice(piece - 1).map((share) => Math.floor(share * bytes.length));
      append(box, `.claude/projects/${file}`, bytes.subarray(from, to));
    }
    await spend(box);
  }
  expect(await spend(box)).toMatchObject(truth);
});

test("a large first scan stays exact when it is killed or run twice at once", async () => {
  await using box = new Sandbox();
  const truth = corpus(box, 380e6, 4);
  for (const percent of ["25%", "75%"]) {
    const scan = box.start(["swap-guard", "spend"]);
    await scan.waitUntil(() => scan.stderr.includes(percent), `progress of ${percent}`);
    scan.kill("SIGKILL");
    await scan.result();
  }
  for (const report of await Promise.all([spend(box), spend(box)])) expect(report).toMatchObject(truth);
  const elsewhere = { OVERKIT_HOME: box.path("second") };
  const together = await Promise.all([1, 2].map(() => spend(box, ["--all"], elsewhere)));
  for (const report of together) expect(report).toMatchObject(truth);
});

test("a streamed reply counts once at its largest output, in one scan or several", async () => {
  await using box = new Sandbox();
  const rows = (id, outputs) => outputs.map((output) => replyRow({ id, input: 5, output }));
  for (const row of rows("apart", [9, 9, 159])) {
    append(box, TRANSCRIPT, row);
    await spend(box);
  }
  append(box, TRANSCRIPT, [...rows("together", [9, 9, 159]), ...rows("backwards", [159, 9])].join(""));
  expect((await spend(box)).total).toMatchObject({ responses: 3, input: 15, output: 3 * 159 });
});

test("one very long transcript counts in full", async () => {
  await using box = new Sandbox();
  box.write(TRANSCRIPT, Array.from({ length: 25_000 }, (_, id) => replyRow({ id: `${id}`, output: 1 })).join(""));
  expect((await spend(box)).total.output).toBe(25_000);
});

test("one message id under two request ids is two calls", async () => {
  await using box = new Sandbox();
  box.write(TRANSCRIPT, ["a", "b"].map((requestId) => replyRow({ id: "1", output: 7, row: { requestId } })).join(""));
  expect((await spend(box)).total.output).toBe(14);
});

test("the ledger remembers the calls of a deleted transcript", async () => {
  await using box = new Sandbox();
  box.write(TRANSCRIPT, replyRow({ id: "1", output: 100 }));
  const { total } = await spend(box);
  rmSync(box.path(".claude"), { recursive: true });
  expect((await spend(box)).total).toEqual(total);
  const fork = [replyRow({ id: "1", output: 100, session: "fork" }), replyRow({ id: "2", output: 5, session: "fork" })];
  box.write(".claude/projects/project/fork.jsonl", fork.join(""));
  expect(column((await spend(box)).bySession, "output")).toEqual({ session: 100, fork: 5 });
});

test("a file that was truncated, rewritten or replaced is read again", async () => {
  await using box = new Sandbox();
  const rows = (...ids) => ids.map((id) => replyRow({ id, output: 1 })).join("");
  const outputs = [];
  for (const text of [rows("a", "b"), rows("c"), rows("d"), rows("e", "f", "g")]) {
    box.write(TRANSCRIPT, text);
    outputs.push((await spend(box)).total.output);
  }
  renameSync(box.write("new", rows("h", "f", "g", "i")), box.path(TRANSCRIPT));
  expect([...outputs, (await spend(box)).total.output]).toEqual([2, 3, 4, 7, 9]);
});

test("what was read is not read again", async () => {
  await using box = new Sandbox();
  const rows = (first) => replyRow({ id: first, output: 1, at: 1e12 }) + replyRow({ id: "b", output: 1, at: 1e12 });
  box.write(TRANSCRIPT, rows("a"));
  await spend(box);
  box.write(TRANSCRIPT, rows("z") + replyRow({ id: "c", output: 1 }));
  expect((await spend(box)).total.output).toBe(3);
});

test("every valid line of an odd or damaged file is counted", async () => {
  await using box = new Sandbox();
  const row = (id, more = {}) => replyRow({ id, output: 1, ...more });
  const spaced = JSON.stringify(JSON.parse(row("spaced")), null, 1).replaceAll("\n", "");
  const lines = [
    `\uFEFF${row("marked").replace("\n", "\r\n")}`,
    `${spaced}\n`,
    row("long", { text: "x".repeat(5e6) }),
    '{"usage": broken\nnull\n["usage"]\n',
    line({ type: "user", message: { usage: { output_tokens: 50 } } }),
    row("error", { output: 50, model: "<synthetic>" }),
    row("refused", { output: 50, row: { isApiErrorMessage: true } }),
    row("nonsense", { usage: { input_tokens: "many", cache_read_input_tokens: -5, iterations: [null] } }),
    row("unended").trimEnd(),
  ];
  box.write(TRANSCRIPT, lines.join(""));
  expect((await spend(box)).total).toMatchObject({ responses: 5, output: 5, input: 0, cacheRead: 0 });
  append(box, TRANSCRIPT, `\n${row("next")}`);
  expect((await spend(box)).total.output).toBe(6);
});

test("each linked folder is read once, even in a loop of links", async () => {
  await using box = new Sandbox();
  box.write(TRANSCRIPT, replyRow({ id: "1", output: 1 }));
  box.write("elsewhere/other.jsonl", replyRow({ id: "2", output: 1 }));
  symlinkSync(box.path("elsewhere"), box.path(".claude/projects/linked"));
  symlinkSync(box.path("elsewhere"), box.path("elsewhere/again"));
  symlinkSync("itself", box.path(".claude/projects/itself"));
  symlinkSync("projects", box.path("elsewhere/projects"));
  expect((await spend(box, [], { CLAUDE_CONFIG_DIR: box.path("elsewhere") })).total.output).toBe(2);
});

test("an advisor and a compaction count at their own models' prices", async () => {
  await using box = new Sandbox();
  const iterations = [
    { type: "message", input_tokens: 1e6 },
    { type: "advisor_message", model: "claude-fable-5-2", input_tokens: 1e6 },
  ];
  box.write(TRANSCRIPT, replyRow({ id: "1", input: 1e6, usage: { iterations } }).repeat(2));
  const calls = ".claude/projects/project/session/subagents/model-calls/calls.jsonl.record";
  const call = (part) => line({ attachment: { type: "model_call", ...part }, timestamp: new Date().toISOString() });
  box.write(calls, call({ sent: { model: "claude-sonnet-5-6" } }));
  await spend(box);
  append(box, calls, call({ came: { requestId: "req_2", usage: { output_tokens: 1e6 } } }));
  expect(column((await spend(box)).byModel, "costUsd")).toEqual({
    "claude-opus-4-6": 5,
    "claude-fable-5-2": 8,
    "claude-sonnet-5-6": 10,
  });
});

test("days are the user's local days, wherever the ledger was filled", async () => {
  await using box = new Sandbox();
  const times = ["2026-03-01T18:14:59Z", "2026-03-01T18:15:00Z"];
  box.write(TRANSCRIPT, times.map((at, index) => replyRow({ id: at, at, output: index + 1 })).join(""));
  const days = async (TZ, flags) => column((await spend(box, flags, { TZ })).byDay, "output");
  expect(await days("UTC", ["--all"])).toEqual({ "2026-03-01": 3 });
  expect(await days("Asia/Kathmandu", ["--all"])).toEqual({ "2026-03-01": 1, "2026-03-02": 2 });
  expect(await days("Asia/Kathmandu", ["--since", "2026-03-02"])).toEqual({ "2026-03-02": 2 });
});
