import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { codexAccounts, codexAccountsWithRoom } from "../../../lib/accounts/codex/accounts.ts";
import { withBuckets, withTurn } from "../../../lib/accounts/codex/readings.ts";
import refreshInBackground from "../../../lib/accounts/codex/refresh.ts";
import { readRoster } from "../../../lib/accounts/logins/roster.ts";
import { STATE } from "../../../lib/accounts/logins/state.ts";
import { chooseAccount } from "../../../lib/accounts/routing/choose.ts";
import { readReadings, WEEKLY } from "../../../lib/accounts/usage/readings.ts";
import { withUsage } from "../../../lib/accounts/usage/record.ts";
import { isProbeDue } from "../../../lib/accounts/usage/refresh.ts";
import { isCapped, NO_USAGE } from "../../../lib/accounts/usage/usage.ts";
import { fileStamp } from "../../../lib/core/files.ts";
import { formatPercent } from "../../../lib/core/text.ts";
import { DAY, HOUR, MINUTE } from "../../../lib/core/time.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { homeOf, limit, listed, tokenCount } from "./setup.ts";

const NOW = Math.floor(Date.now() / HOUR) * HOUR;
const plan = (percent: number, readAt = NOW) => ({
  id: "codex",
  readAt,
  windows: [
    { minutes: 300, percent, resetsAt: NOW + 3 * HOUR },
    { minutes: 10_080, percent: 30, resetsAt: NOW + 3 * DAY },
  ],
});
const spark = (percent: number) => ({ id: "x", name: "Spark", readAt: NOW + 1, windows: [{ minutes: 300, percent }] });
const refused = withBuckets(NO_USAGE, [plan(40)], NOW);

/** Writes a home, and its notes where and as version 0.1.0 did. */
function oldAccount(box: Sandbox, name: string, meter: object, samples: object[] = []) {
  const stamp = fileStamp(box.write(`${homeOf(name)}/auth.json`, "{}"));
  const path = (topic: string) => `.local/share/overkit/notes/${topic}/${Bun.hash(box.path(homeOf(name)))}.json`;
  box.writeJson(path("codex-meter"), {
    buckets: [],
    since: NOW,
    probe: { at: Date.now(), stamp, failures: 0 },
    ...meter,
  });
  box.writeJson(path("codex-week"), { samples });
  return box.path(path("codex-meter"));
}

test("the identity, figures, refusal and history that 0.1.0 kept in notes move into the database", async () => {
  await using box = new Sandbox();
  const login = { state: "ok", kind: "chatgpt", email: "bob@example.com", plan: "pro" };
  const samples = [
    { at: NOW - DAY, percent: 11 },
    { at: NOW, percent: 30 },
  ];
  const note = oldAccount(box, "bob", { login, buckets: [plan(40), spark(5)], isRefused: true }, samples);
  oldAccount(box, "dead", { login: { state: "rejected" } });
  oldAccount(box, "garbled", { buckets: "none" });

  // The database is at 0.1.0's schema, with a Claude account's usage in it.
  const path = box.path(".local/share/overkit/state.db");
  {
    using old = new Database(path);
    old.run(`PRAGMA journal_mode = WAL; ${STATE.migrations[0]} PRAGMA user_version = 1;`);
    old.run("INSERT INTO weekly_samples VALUES ('ann', 1, 7)");
  }

  const first = await listed(box, "--cached");
  expect(first).toMatchObject([
    { name: "bob", login: "ok", kind: "chatgpt", email: login.email, plan: "pro", atLimit: true },
    { name: "dead", login: "rejected", loggedIn: false },
    { name: "garbled", login: "unknown", loggedIn: true, windows: [] },
  ]);
  expect(first[0].windows.map(({ label, usedPercent }) => `${label} ${usedPercent}`)).toEqual([
    "5h 40",
    "week 30",
    "Spark 5h 5",
  ]);
  expect(existsSync(note)).toBe(false);
  expect(await listed(box, "--cached")).toEqual(first);
  const ctx = contextIn(box);
  expect(readReadings(ctx, codexAccounts(ctx)[0].id, WEEKLY).slice(0, samples.length)).toMatchObject(samples);
  expect(readReadings(ctx, "ann", WEEKLY)).toMatchObject([{ at: HOUR, percent: 7 }]);
});

test("the back-off of a failing probe survives the move", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  const note = oldAccount(box, "bob", {});
  const meter = await Bun.file(note).json();
  await Bun.write(note, JSON.stringify({ ...meter, probe: { ...meter.probe, failures: 3 } }));
  const [bob] = withUsage(ctx, codexAccounts(ctx));
  expect([10, 30].map((minutes) => isProbeDue(bob, 0, ctx.now() + minutes * MINUTE))).toEqual([false, true]);
});

test("routing never picks a Codex account", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  oldAccount(box, "bob", { buckets: [plan(1)] });
  const choice = chooseAccount(withUsage(ctx, codexAccounts(ctx)), "best", { now: ctx.now() });
  expect(choice).toMatchObject({ account: undefined, obstacles: [{ reason: "another client's account" }] });
  expect(readRoster(ctx).accounts).toEqual([]);
});

test.each([
  ["a refusal while the meters show room", refused, true],
  ["a refusal with no meters", withBuckets(NO_USAGE, [], NOW), true],
  ["a refusal followed by another model's figures", withTurn(refused, spark(5), false), true],
  ["a refusal followed by an older turn", withTurn(refused, plan(10, NOW - 1), false), true],
  ["a refusal followed by another refused turn", withTurn(refused, plan(41, NOW + 1), true), true],
  [
    "a refusal written after its figures were read",
    withTurn(withTurn(NO_USAGE, plan(40), false), plan(40), true),
    true,
  ],
  ["a refusal followed by a turn that succeeded", withTurn(refused, plan(41, NOW + 1), false), false],
  ["a refusal followed by a probe that allows requests", withBuckets(refused, [plan(40)], undefined), false],
  ["a refusal by one model's full limit", withTurn(NO_USAGE, spark(100), true), false],
  ["a full meter alone", withTurn(NO_USAGE, plan(100), false), true],
])("whether Codex is capped after %s", (_, usage, expected) => {
  expect(isCapped(usage, { now: NOW + MINUTE })).toBe(expected);
});

test("a refused turn in a rollout caps the account until the reset, although its meter shows room", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  const payload = { type: "task_complete", error: { message: "", codex_error_info: "usage_limit_exceeded" } };
  const turn = `${tokenCount(1, { primary: limit(97, 300) })}${JSON.stringify({ timestamp: "", payload })}\n`;
  box.write(".codex/auth.json", "{}");
  box.write(".codex/sessions/rollout-a.jsonl", turn);
  await refreshInBackground(ctx);
  expect(codexAccountsWithRoom(ctx)).toHaveLength(0);
  ctx.advance(2 * HOUR);
  expect(codexAccountsWithRoom(ctx)).toHaveLength(1);
});

test("a percentage reads 100% only once the limit is reached", () => {
  expect([0.4, 0.29 * 100, 99.6, 100, 104].map(formatPercent)).toEqual(["0%", "29%", "99%", "100%", "100%"]);
});
