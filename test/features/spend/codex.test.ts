import { expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { codexAccounts } from "../../../lib/accounts/codex/accounts.ts";
import { updateUsage } from "../../../lib/accounts/usage/record.ts";
import { DAY } from "../../../lib/core/time.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { line, replyRow } from "../../support/transcripts.ts";
import { append, column, spend, TRANSCRIPT } from "./spend.ts";

const START = Date.now() - 60_000;
const event = (second, type, payload) => line({ timestamp: new Date(START + second * 1000), type, payload });
const meta = (second, id, more = {}) =>
  event(second, "session_meta", { id, cwd: "/home/user/project", ...more }) +
  event(second, "turn_context", { model: "gpt-6.2-sol" });
const total = (second, input_tokens) =>
  event(second, "event_msg", { type: "token_count", info: { total_token_usage: { input_tokens } } });
const record = (second, response_id, usage) => event(second, "token_usage_record", { response_id, usage });
const rollout = (name, home = ".codex") => `${home}/sessions/2027/01/02/rollout-${name}.jsonl`;

test("a repeated running total adds nothing, also across scans", async () => {
  await using box = new Sandbox();
  box.write(rollout("1"), meta(0, "a") + total(1, 1000) + total(2, 1000));
  await spend(box);
  append(
    box,
    rollout("1"),
    total(3, 1000) + event(3, "event_msg", { type: "token_count", info: null }) + total(4, 3300),
  );
  expect((await spend(box)).byModel["gpt-6.2-sol"]).toMatchObject({ responses: 2, input: 3300 });
});

test("each fork counts only its own calls", async () => {
  await using box = new Sandbox();
  const input = async () => (await spend(box)).total.input;
  const child = (second, id, link) => meta(second, id, link) + meta(second, "a") + total(second, 100) + total(9, 150);
  box.write(rollout("2"), child(5, "b", { forked_from_id: "a" }));
  box.write(rollout("1"), meta(0, "a") + total(1, 100));
  expect(await input()).toBe(150);
  box.write(rollout("3"), child(6, "c", { source: { subagent: { thread_spawn: { parent_thread_id: "a" } } } }));
  expect(await input()).toBe(200);
  box.write(rollout("4"), meta(20, "d", { forked_from_id: "b" }) + total(20, 100) + total(20, 150) + total(21, 157));
  expect(await input()).toBe(207);
});

test("a call that has a record counts once, with its cached tokens apart", async () => {
  await using box = new Sandbox();
  const usage = { input_tokens: 19_900, cached_input_tokens: 1000, output_tokens: 100, reasoning_output_tokens: 40 };
  box.write(rollout("1"), meta(0, "a") + record(1, "resp_1", usage) + total(1, 19_900));
  const fork = meta(5, "b", { forked_from_id: "a" }) + total(5, 19_900) + record(5, "resp_1", usage);
  box.write(`${rollout("2")}.zst`, Bun.zstdCompressSync(fork + record(6, "resp_2", { output_tokens: 1 })));
  expect((await spend(box)).total).toMatchObject({ responses: 2, input: 18_900, cacheRead: 1000, output: 101 });
});

test("a relay that gives every response one id has each counted once", async () => {
  await using box = new Sandbox();
  const turns = (second, sizes) => sizes.map((input_tokens) => record(second, "same", { input_tokens })).join("");
  box.write(rollout("1"), meta(0, "a") + turns(1, [1, 20]));
  box.write(rollout("2"), meta(5, "b", { forked_from_id: "a" }) + turns(5, [1, 20, 300]));
  expect(column((await spend(box)).bySession, "input")).toEqual({ a: 21, b: 300 });
});

test("a Codex account's week is shared among its threads, apart from what was used before them", async () => {
  await using box = new Sandbox();
  const threads = { a: 3e5, b: 1e5 };
  for (const [id, output_tokens] of Object.entries(threads)) {
    box.write(rollout(id, ".codex-accounts/work"), meta(10, id) + record(10, id, { output_tokens }));
  }
  const ctx = contextIn(box);
  const { id } = codexAccounts(ctx).find(({ name }) => name === "work");
  for (const [percent, readAt] of [
    [30, START],
    [38, START + 20_000],
  ]) {
    const window = { kind: "weekly", minutes: 10_080, percent, readAt, resetsAt: START + DAY };
    updateUsage(ctx, id, (usage) => ({ ...usage, windows: [window] }));
  }
  expect((await spend(box, ["--limits", "--account", "work"])).limits).toMatchObject([
    { account: "codex:work", percent: 38, elsewhere: 30, calibrated: false, bySession: { a: 6, b: 2 } },
  ]);
});

test("a named thread is priced by the tier of each turn", async () => {
  await using box = new Sandbox();
  const tier = (service_tier) =>
    event(0, "event_msg", { type: "thread_settings_applied", thread_settings: { service_tier } });
  const turn = (id) => record(1, id, { output_tokens: 1e6 });
  box.write(rollout("1"), meta(0, "a") + turn("1") + tier("priority") + turn("2") + tier(null) + turn("3"));
  box.write(".codex/session_index.jsonl", ["Old", "New"].map((thread_name) => line({ id: "a", thread_name })).join(""));
  expect((await spend(box)).bySession.a).toMatchObject({ costUsd: 40, partial: false, title: "New" });
});

test("Codex has rows of its own, by account unless homes share their sessions", async () => {
  await using box = new Sandbox();
  box.write(TRANSCRIPT, replyRow({ id: "1", output: 1, at: START }));
  box.write(rollout("1", ".codex-accounts/work"), meta(0, "a") + record(0, "1", { output_tokens: 20 }));
  box.write(rollout("2"), meta(0, "b") + record(0, "2", { output_tokens: 300 }));
  mkdirSync(box.path(".codex-accounts/side"));
  symlinkSync(box.path(".codex/sessions"), box.path(".codex-accounts/side/sessions"));
  const report = await spend(box);
  expect(column(report.byClient, "output")).toEqual({ claude: 1, codex: 320 });
  expect(column(report.byAccount, "output")).toEqual({ unattributed: 1, "codex:work": 20, "codex:unattributed": 300 });
  expect((await box.succeed(["swap-guard", "spend", "--csv"])).match(/,(claude|codex),/g)).toHaveLength(2);
});
