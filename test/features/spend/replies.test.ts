import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { mkdirSync } from "node:fs";
import { callKey } from "../../../lib/core/metered.ts";
import { LEDGER, SLOT } from "../../../lib/features/spend/ledger.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { line, replyRow } from "../../support/transcripts.ts";
import { append, column, spend, TRANSCRIPT } from "./spend.ts";

const START = Math.floor(Date.now() / SLOT) * SLOT - 8 * SLOT;

/** Three replies of two rows each, every reply after a prompt of its own. */
function conversation(session, { id, requestId, input, firstInput = input, minute = 0 }) {
  return [0, 1, 2].flatMap((turn) =>
    [0, 1].map((block) => {
      const uuid = `${session}-${turn}-${block}`;
      const usage = { input_tokens: (block ? input : firstInput)(turn), output_tokens: block ? 10 : 1 };
      const message = { id, model: "claude-opus-4-6", stop_reason: block ? "end_turn" : null, usage };
      const timestamp = new Date(START + (minute + turn) * 60_000 + block * 1000);
      const parentUuid = block ? `${session}-${turn}-0` : `prompt-${turn}`;
      return line({ type: "assistant", uuid, parentUuid, sessionId: session, timestamp, requestId, message });
    }),
  );
}

const growing = (turn) => 1000 + 100 * turn;

test.each([
  ["one message id", { id: "same", input: growing }],
  ["one message id and one request id", { id: "msg_1", requestId: "req_1", input: growing }],
  ["no ids", { input: growing }],
  ["one id and one prompt size", { id: "same", input: () => 1100 }],
  ["one id and a corrected prompt size", { id: "same", input: growing, firstInput: () => 7 }],
])("a relay that gives %s has each reply counted once, also in a fork", async (_, relay) => {
  await using box = new Sandbox();
  const rows = conversation("a", relay);
  for (const part of [rows.slice(0, 3), rows.slice(3)]) {
    append(box, TRANSCRIPT, part.join(""));
    await spend(box);
  }
  box.write(".claude/projects/project/b.jsonl", conversation("b", { ...relay, minute: 60 }).join(""));
  box.write(".claude/projects/project/fork.jsonl", rows.join("").replaceAll('"sessionId":"a"', '"sessionId":"fork"'));
  expect((await spend(box)).total).toMatchObject({ responses: 6, input: 6600, output: 60 });
});

const progress = (reply) =>
  line({ type: "progress", sessionId: "session", data: { type: "agent_progress", message: JSON.parse(reply) } });

test("replies in progress rows and side logs count once", async () => {
  await using box = new Sandbox();
  const [own, shared] = [replyRow({ id: "own", output: 1 }), replyRow({ id: "shared", output: 20 })];
  box.write(TRANSCRIPT, own + progress(shared) + progress(replyRow({ id: "only here", output: 300 })));
  const agents = ".claude/projects/project/session/subagents";
  box.write(`${agents}/agent-a1f.jsonl`, shared);
  const copied = replyRow({ id: "own", output: 1, cacheRead: 9, row: { requestId: "req_new", isSidechain: true } });
  box.write(`${agents}/agent-aside_question-a2.jsonl`, copied + replyRow({ id: "aside", output: 4000 }));
  expect((await spend(box)).total).toMatchObject({ responses: 4, output: 4321, cacheRead: 0 });
});

test("a ledger of 0.1.0 gains what it missed without losing the calls of deleted logs", async () => {
  await using box = new Sandbox();
  const relayed = conversation("relayed", { id: "same", input: growing });
  const kept = replyRow({ id: "kept", session: "kept", at: START, output: 5 });
  box.write(TRANSCRIPT, relayed.join("") + kept + progress(replyRow({ id: "missed", output: 70 })));
  const rollout = [
    ["session_meta", { id: "codex" }],
    ["turn_context", { model: "gpt-5.5", service_tier: "priority" }],
    ["token_usage_record", { response_id: "1", usage: { output_tokens: 1e6 } }],
  ].map(([type, payload]) => line({ timestamp: new Date(START), type, payload }));
  box.write(".codex/sessions/rollout-1.jsonl", rollout.join(""));
  const { data } = contextIn(box).paths;
  mkdirSync(data, { recursive: true });
  using old = new Database(`${data}/spend.db`);
  old.run(`${LEDGER.migrations[0]}; PRAGMA user_version = 1`);
  const recorded = [
    ["msg_gone:req_gone", "claude", "gone", "claude-opus-4-6", START, 0, 900],
    ["msg_kept:req_kept", "claude", "kept", "claude-opus-4-6", START, 0, 5],
    ["same:", "claude", "relayed", "claude-opus-4-6", START + 121_000, 1200, 10],
    ["codex:1", "codex", "codex", "gpt-5.5", START, 0, 1e6],
  ];
  for (const [id, [identity, client, session, model, at, input, output]] of recorded.entries()) {
    const total = [id, START / SLOT, client, session, model, input, output];
    old.run("INSERT INTO totals VALUES (?, ?, ?, ?, '', ?, '', 0, 0, 0, ?, ?, 0, 0, 0, 0, 1)", total);
    old.run("INSERT INTO calls VALUES (?, ?, ?, ?, ?, 0, 0, 0, 0)", [callKey(identity), id, at, input, output]);
  }
  const { bySession } = await spend(box);
  expect(column(bySession, "output")).toEqual({ gone: 900, kept: 5, relayed: 30, session: 70, codex: 1e6 });
  expect([bySession.relayed.input, bySession.codex.costUsd]).toEqual([3300, 75]);
});
