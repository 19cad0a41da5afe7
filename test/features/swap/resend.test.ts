// The executable's answers to the function hook, where a test must set the clock or the order of events.
import { expect, test } from "bun:test";
import { writePendingSwitch } from "../../../lib/accounts/logins/moves.ts";
import { saveStamp } from "../../../lib/accounts/logins/stamp.ts";
import { switchAccount } from "../../../lib/accounts/logins/switch.ts";
import { acquireMutex } from "../../../lib/core/mutex.ts";
import { HOUR, SECOND } from "../../../lib/core/time.ts";
import { onFailedRequest } from "../../../lib/features/swap/resend.ts";
import { contextIn } from "../../support/context.ts";
import { logIn } from "../../support/logins.ts";
import { boxWith } from "./account-sandbox.ts";

const FULL = [{ kind: "seven_day", percentUsed: 100, resetsAt: new Date(Date.now() + 50 * HOUR).toISOString() }];

const MANUAL = { trigger: "manual", reason: "test" } as const;

async function answersTo(box, failure, { env = {}, now = Date.now() } = {}) {
  const answers = [];
  box.tools.standIn("background", "");
  const ctx = contextIn(box, {
    env,
    commandFor: () => [box.tools.path("background")],
    print: async (line) => void answers.push(JSON.parse(line)),
  });
  ctx.setNow(now);
  const sent = { sentAt: now - SECOND, firstSentAt: now - SECOND, resends: 0, status: 429, attempts: 1 };
  const session = { sessionId: "s", cwd: box.project, model: "claude-opus-5-6", hasOwnToken: false };
  await onFailedRequest(ctx, JSON.stringify({ ...session, ...sent, rateLimits: FULL, ...failure }));
  return answers;
}

test.each([
  ["the resends are used up", { resends: 7 }, {}],
  ["the headless runner steers the session", {}, { OVERKIT_RUNNER: "1" }],
  ["the session pays through a cloud", {}, { CLAUDE_CODE_USE_BEDROCK: "1" }],
  [
    "a slowdown follows a resend, under the old account's meters",
    { resends: 1, attempts: 11, earlierRateLimits: FULL },
    {},
  ],
  ["with retries off, no meter is full", { rateLimits: [] }, { CLAUDE_CODE_MAX_RETRIES: "0" }],
])("a refusal is let through when %s", async (_why, failure, env) => {
  await using box = await boxWith({ one: {}, two: {} });
  expect(await answersTo(box, failure, { env })).toEqual([]);
  expect([box.switches(), box.blocks("one")]).toEqual([[], []]);
});

test("a meter that fills at the client's last retry of a resent request is a limit", async () => {
  await using box = await boxWith({ one: {}, two: {} });
  const failure = { resends: 1, attempts: 11, earlierRateLimits: [] };
  expect(await answersTo(box, failure)).toMatchObject([{ resend: true }]);
  expect(box.switches()).toEqual(["cap: one > two"]);
});

test("a full meter that a failure did not change is no proof of a limit", async () => {
  await using box = await boxWith({ one: {}, two: {} });
  const failure = { status: undefined, isUnexplained: true, earlierRateLimits: FULL };
  expect(await answersTo(box, failure)).toEqual([{ askWithinMs: expect.any(Number) }]);
  expect(box.switches()).toEqual([]);
});

test("a request sent before a move is resent without blocking the new account", async () => {
  await using box = await boxWith({ one: {}, two: {} });
  const now = Date.now();
  expect(await answersTo(box, { movedAt: now - 10 }, { now })).toMatchObject([{ resend: true }]);
  expect([box.switches(), box.blocks("one")]).toEqual([[], []]);

  const [first] = await answersTo(box, {}, { now });
  expect(await answersTo(box, {}, { now: now + 10 })).toEqual([first]);
  const unexplained = { status: undefined, rateLimits: [] };
  expect(await answersTo(box, unexplained, { now: now + 10 })).toEqual([{ resend: true }]);
  expect([box.switches(), box.blocks("two")]).toEqual([["cap: one > two"], []]);
});

test.each([
  { reset: "its own window's", isOwn: true },
  { reset: "another", isOwn: false },
])("an account that was left during a request is blocked only for its own reset: $reset", async ({ isOwn }) => {
  await using box = await boxWith({ one: {}, two: {} });
  const sentAt = Date.now() - 10 * SECOND;
  await switchAccount(box.ctx, box.account("two"), MANUAL);
  const own = { ...FULL[0], resetsAt: new Date(box.seats.one.meters.week.resetsAt).toISOString() };
  expect(await answersTo(box, { sentAt, rateLimits: isOwn ? [own] : FULL })).toMatchObject([{ resend: true }]);
  expect([box.blocks("one").length, box.blocks("two").length]).toEqual([isOwn ? 1 : 0, 0]);
});

test("a refusal during a switch that is not yet in the log blocks no account", async () => {
  await using box = await boxWith({ one: {}, two: {} });
  const switching = await acquireMutex(box.ctx, "logins");
  saveStamp(box.ctx, undefined);
  writePendingSwitch(box.ctx, { to: box.account("two").id, cause: MANUAL });
  logIn(box, box.seats.two);
  // This outlasts the wait of an ordinary reconcile.
  setTimeout(() => switching[Symbol.dispose](), 2500);
  expect(await answersTo(box, {})).toMatchObject([{ resend: true }]);
  expect([box.switches(), box.blocks("one"), box.blocks("two")]).toEqual([["manual: one > two"], [], []]);
});

test("switches by hand do not use up a request's resends", async () => {
  await using box = await boxWith({ one: {}, two: {} });
  const firstSentAt = Date.now();
  await switchAccount(box.ctx, box.account("two"), MANUAL);
  const answers = await answersTo(box, { resends: 7, firstSentAt }, { now: Date.now() + 5 * SECOND });
  expect(answers).toMatchObject([{ resend: true }]);
  expect(box.switches()).toEqual(["manual: one > two", "cap: two > one"]);
});

test("an account that only a guess keeps out is tried before a limit of days is let through", async () => {
  await using box = await boxWith({ one: {}, two: {} });
  await answersTo(box, { rateLimits: [] }, { now: Date.now() - 10 * SECOND });
  expect(await answersTo(box, {})).toMatchObject([{ resend: true }]);
  expect(box.switches()).toEqual(["cap: one > two", "cap: two > one"]);
});

test("with a keychain, a resend that met the cached old login waits without blocking the new account", async () => {
  await using box = await boxWith({ one: {}, two: {} }, { keychain: true });
  const now = Date.now() - 35 * SECOND;
  await answersTo(box, {}, { now });
  const answers = await answersTo(box, { resends: 1, sentAt: now + 50 }, { now: now + 34.9 * SECOND });
  expect(answers).toMatchObject([{ waiting: expect.stringContaining("login of two") }, { resend: true }]);
  expect([box.switches(), box.blocks("two")]).toEqual([["cap: one > two"], []]);
});

test("a request sent before a switch to another pool is not resent", async () => {
  await using box = await boxWith({ work: { plan: "team", organization: "Acme" }, home: {} });
  const sentAt = Date.now();
  await box.succeed(["cswap", "switch", "home"]);
  for (const failure of [{}, { status: undefined, rateLimits: [] }]) {
    const answers = await answersTo(box, { ...failure, sentAt });
    expect(answers).toEqual([{ line: expect.stringContaining("home is in another pool"), resend: false }]);
  }
});

test("a model's limit that no figures confirm has no reset time to wait for", async () => {
  await using box = await boxWith({ one: {}, two: {} });
  const now = Date.now();
  expect(await answersTo(box, { rateLimits: [] }, { now: now - 5 * SECOND })).toMatchObject([{ resend: true }]);
  expect(await answersTo(box, { rateLimits: [], resends: 1 }, { now })).toEqual([]);
  expect(await box.succeed(["cswap", "list", "--cached"])).not.toMatch(/Opus.*resets/);
});

test.each([
  { outcome: "confirms a model's limit and gives its end", isCapped: true },
  { outcome: "lifts the block on a model that has room", isCapped: false },
])("a later probe $outcome", async ({ isCapped }) => {
  await using box = await boxWith({ one: {}, two: {} });
  await answersTo(box, { rateLimits: [] });
  if (isCapped) box.seats.one.cap("Opus");
  box.recordUsage("one");
  const until = box.seats.one.meters.Opus?.resetsAt;
  expect(box.blocks("one")).toEqual(isCapped ? [{ kind: "model", model: "Opus", at: expect.any(Number), until }] : []);
});
