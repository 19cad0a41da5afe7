// The resend, on the real client. wake.test.ts has what happens where function hooks are off.
import { expect, test } from "bun:test";
import { mkdirSync, readdirSync } from "node:fs";
import { HOUR } from "../../lib/core/time.ts";
import { installedBoxWith } from "../features/swap/account-sandbox.ts";
import { askOnce, openClaude } from "../support/claude.ts";
import { accountIn, expireAccessToken, readCredentials, trustFolder } from "../support/logins.ts";
import { limitMidTask, Task } from "../support/task.ts";
import { waitFor } from "../support/wait.ts";
import { wrapInstalled } from "../support/wrap.ts";

const ERROR = /hit your|What do you want|Message from|API Error|Continuing automatically/;
const WIDE = { columns: 160, rows: 60 };
const FABLE = ["--model", "fable", "--allowedTools", "Agent"];
const FOUR = { one: {}, two: {}, three: { usage: { week: 30 } }, four: { usage: { week: 50 } } };
const LIMITS = [
  { from: "one", to: "two", limit: "fiveHour", name: "5-hour", block: { kind: "five_hour" } },
  { from: "two", to: "three", limit: "week", name: "weekly", block: { kind: "weekly" } },
  { from: "three", to: "four", limit: "Fable", name: "Fable", block: { kind: "model", model: "Fable" } },
] as const;

const inSeconds = (seconds) => ({ resetsAt: (Math.ceil(Date.now() / 1000) + seconds) * 1000 });
const error = (status, type, message, headers = {}) =>
  Response.json({ type: "error", error: { type, message } }, { status, headers });
const count = (list, item) => list.filter((one) => one === item).length;

test.each([
  { place: "a main turn", sessions: 1 },
  { place: "a subagent", sessions: 1, inSubagent: true },
  { place: "claude -p", sessions: 1, isHeadless: true },
  { place: "five sessions at once", sessions: 5 },
])("each kind of limit between tool calls costs $place one resent request", async ({ isHeadless, ...work }) => {
  await using box = await installedBoxWith(FOUR);
  // The task's subagent runs on Opus.
  const model = work.inSubagent ? "Opus" : "Fable";
  const open = () => openClaude(box, { args: FABLE, ...WIDE });
  const terminals = await Promise.all(Array.from({ length: isHeadless ? 0 : work.sessions }, open));
  for (const { from, to, limit, name, block } of LIMITS) {
    box.ageProbe(from);
    const midway = async () => {
      // A parent goes on beside its subagent, and would otherwise sometimes be the one that meets the limit.
      const isParent = ({ text, toolResults, status }) => text.includes(task.prompt) && toolResults[0] && status;
      if (work.inSubagent) await box.service.waitForRequest(isParent);
      box.seats[from].cap(limit === "Fable" ? model : limit);
    };
    const task = new Task(box.service, { ...work, midway });
    if (isHeadless) expect((await askOnce(box, task.prompt, { args: FABLE })).text).toBe(task.report);
    await Promise.all(terminals.map((claude) => claude.submit(task.prompt)));
    await task.finished();

    const refused = task.requests().filter(({ status }) => status !== 200);
    // A session that is slower than the switch is not refused at all.
    expect(refused.length).toBeWithin(1, work.sessions + 1);
    expect(refused.every(({ account }) => account === from)).toBe(true);
    expect(count(task.route(), `${to} 200`)).toBe(2 * work.sessions);
    const sentOn = task.requests().filter(({ account }) => account === to);
    for (const { body } of refused) expect(sentOn.map((one) => one.body.messages)).toContainEqual(body.messages);

    const line = `${from} has reached its ${name.replace("Fable", model)} limit. Switched to ${to}.`;
    await waitFor(() => isHeadless || terminals.some((claude) => claude.screen().includes(line)));
    for (const claude of terminals) {
      await claude.waitForScreen(`⇄ ${from} → ${to}`);
      await claude.waitUntilIdle();
      expect(claude.screen()).not.toMatch(ERROR);
    }
    expect(box.blocks(from)).toMatchObject([limit === "Fable" ? { ...block, model } : block]);
    const { resetsAt } = box.seats[from].meters[limit === "Fable" ? model : limit];
    if (!isHeadless) await waitFor(() => box.blocks(from)[0]?.until === resetsAt);
  }
  expect(box.switches()).toEqual(["cap: one > two", "cap: two > three", "cap: three > four"]);
  expect(box.blocks("four")).toEqual([]);
});

test("a request is resent although the process that decides on it is killed once", async () => {
  await using box = await installedBoxWith({ one: {}, two: {} });
  wrapInstalled(box, "swap-guard", '[ "$3" = failed-request ] && mkdir ~/killed && kill -KILL $$\nexec "$@"');
  const task = limitMidTask(box.service, box.seats.one, "week");
  expect((await askOnce(box, task.prompt)).text).toBe(task.report);
  expect(box.exists("killed")).toBe(true);
});

test("a team seat's request is resent, although its client hides the failure's status from plugins", async () => {
  const seat = { plan: "teamPremium", organization: "Acme" } as const;
  await using box = await installedBoxWith({ one: seat, two: seat, three: seat, four: seat });
  const claude = await openClaude(box, { args: FABLE, env: { CLAUDE_CODE_MAX_RETRIES: "1" }, ...WIDE });
  const statusChecks = () => box.service.requests(({ prompt }) => prompt === ".");
  const first = limitMidTask(box.service, box.seats.one, "week");
  await claude.submit(first.prompt);
  await claude.waitForScreen(first.report);
  expect(first.route()).toEqual(["one 200", "one 429", "two 200", "two 200"]);
  // A meter that has just filled is proof enough.
  expect(statusChecks().filter(({ status }) => status === 429)).toEqual([]);

  const stops = [() => box.seats.two.cap("Fable"), () => box.service.tokens.revoke(box.seats.three)];
  for (const midway of stops) {
    await claude.waitUntilIdle();
    const task = new Task(box.service, { midway });
    await claude.submit(task.prompt);
    await claude.waitForScreen(task.report);
  }
  expect(statusChecks().filter(({ status }) => status === 429)).not.toEqual([]);
  expect(box.switches()).toEqual(["cap: one > two", "cap: two > three", "cap: three > four"]);
  expect(claude.screen()).not.toMatch(ERROR);
});

test("of the failures that are not limits, only a dead login causes a switch", async () => {
  await using box = await installedBoxWith({ one: {}, two: {} });
  box.service.refusalDelayMs = 50;
  const claude = await openClaude(box, { env: { CLAUDE_CODE_MAX_RETRIES: "1" }, ...WIDE });
  const failures = [
    [() => error(429, "rate_limit_error", "Rate limited"), "not your usage limit"],
    [() => error(500, "api_error", "Broken"), "API Error: 500"],
    [() => error(400, "invalid_request_error", "Malformed"), "API Error: 400"],
    [() => error(429, "rate_limit_error", "Long context needs credits", { "x-should-retry": "false" }), "Long context"],
    [() => error(403, "permission_error", "This session belongs to another account"), "type: /handoff plain"],
  ] as const;
  for (const [respond, shown] of failures) {
    box.service.intercept = ({ kind }) => (kind === "turn" ? respond() : undefined);
    await claude.submit("try");
    await claude.waitForScreen(shown);
    await claude.waitUntilIdle();
  }
  expect([box.switches(), box.blocks("one"), box.account("one").rejected]).toEqual([[], [], undefined]);

  box.service.intercept = ({ kind, account }) =>
    kind === "turn" && account === "one" ? error(401, "authentication_error", "No") : undefined;
  await claude.submit("rejected");
  await claude.waitForScreen("Reply from two.");
  await claude.waitForScreen("rejected the login of one. Switched to two. To sign in again, run: swap-guard login one");
  expect(box.service.requests("turn").at(-1)?.prompt).toContain("rejected");
  expect(box.account("one").rejected).toBeDefined();
});

test("the client's notice of a retry shows while it is retrying", async () => {
  await using box = await installedBoxWith({ one: {}, two: {} });
  const claude = await openClaude(box, WIDE);
  box.seats.one.failure = "overloaded";
  await claude.submit("busy server");
  await claude.waitForScreen(/Retrying/i);
  box.seats.one.failure = undefined;
  await claude.waitForScreen("Reply from one.");
});

test("when every account is capped, a turn waits until one has room or Esc is pressed", async () => {
  await using box = await installedBoxWith({ one: {}, two: {} });
  const claude = await openClaude(box, WIDE);
  // overkit learns of the second limit only from a second refusal.
  box.service.intercept = ({ kind, account }) => {
    if (kind !== "turn" || account !== "two") return;
    box.seats.two.cap("fiveHour", inSeconds(6));
    box.service.intercept = undefined;
  };
  const task = limitMidTask(box.service, box.seats.one, "week");
  await claude.submit(task.prompt);
  await claude.waitForScreen(/Waiting for two until .*Esc stops/);
  await claude.waitForScreen(task.report);
  expect(task.route()).toEqual(["one 200", "one 429", "two 429", "two 200", "two 200"]);
  expect(claude.screen()).not.toMatch(ERROR);
  expect(claude.screen()).not.toContain("Waiting for");

  await claude.waitUntilIdle();
  box.seats.two.cap();
  await claude.submit("more");
  await claude.waitForScreen("Waiting for two");
  claude.press("escape");
  await claude.waitUntilIdle();
  await waitFor(() => !claude.screen().includes("Waiting for"));
  expect(claude.screen()).not.toMatch(ERROR);
  // A wait that was still running would take this as room, and switch.
  box.seats.one.setUsage({ week: 0 });
  box.recordUsage("one");
  await box.succeed(["cswap", "unblock", "one"]);
  await Bun.sleep(2500);
  expect(box.switches()).toEqual(["cap: one > two"]);
});

test.each([
  { why: "the reset is too far off", config: "[swap]\nmaxWaitMinutes = 60\n" },
  { why: "the client's own automatic continue is off", settings: { autoContinueAtUsageLimit: false } },
  { why: "the run is headless", isHeadless: true },
])("a refusal reaches the user when $why", async ({ config = "", settings = {}, isHeadless }) => {
  await using box = await installedBoxWith({ one: {}, two: {} });
  box.configure(config);
  box.mergeJson(".claude/settings.json", settings);
  // The limit comes in mid-task. Before the prompt, the client's first request could reveal it to the prompt hook.
  const task = limitMidTask(box.service, box.seats.one, "fiveHour");
  box.seats.two.cap("week");
  if (isHeadless) expect(await askOnce(box, task.prompt)).toMatchObject({ isError: true });
  else {
    const claude = await openClaude(box, WIDE);
    await claude.submit(task.prompt);
    await claude.waitForScreen("hit your weekly limit");
  }
  await box.notified(/has stopped .*one frees first/);
  expect(box.turns()).toEqual(["one 200", "one 429", "two 429"]);
  expect([box.blocks("one"), box.blocks("two")]).toMatchObject([[{ kind: "five_hour" }], [{ kind: "weekly" }]]);
});

test("a run on a token of its own moves nothing", async () => {
  await using box = await installedBoxWith({ one: {}, two: {} });
  const stranger = box.service.addAccount("stranger", { usage: { fiveHour: 100 } });
  await askOnce(box, "hello", { env: { CLAUDE_CODE_OAUTH_TOKEN: box.service.tokens.setupToken(stranger) } });
  expect([box.turns(), box.blocks("one"), box.switches()]).toEqual([["stranger 429"], [], []]);
});

test("a pinned session changes account only if its project is set to auto", async () => {
  await using box = await installedBoxWith({
    one: {},
    two: { usage: { week: { resetsAt: Date.now() + 99 * HOUR } } },
  });
  mkdirSync(box.path("hobby"));
  trustFolder(box, "hobby");
  await box.succeed(["cswap", "map", "auto", box.path("hobby")]);
  const inHobby = (...account) =>
    openClaude(box, { command: ["cswap", "run", ...account, "--"], cwd: box.path("hobby"), ...WIDE });
  const [auto, named] = [await inHobby(), await inHobby("one")];

  // The account that is live lends its token to both, and has to renew it for them.
  expireAccessToken(box);
  box.ageProbe("one");
  await named.submit("on a lapsed loan");
  await named.waitForScreen("Reply from one.");
  expect(named.screen()).not.toMatch(/Message from|authenticate|Login expired/);

  const task = limitMidTask(box.service, box.seats.one, "fiveHour", { meter: inSeconds(15) });
  await auto.submit(task.prompt);
  await auto.waitForScreen(task.report);
  expect(task.route()).toEqual(["one 200", "one 429", "two 200", "two 200"]);
  await named.submit("stay put");
  await named.waitForScreen(/Waiting for one until .*\/swap two/);
  await auto.waitForScreen("⇄ one → two");
  expect(auto.screen()).not.toMatch(ERROR);
  expect(accountIn(box)).toBe("one");
  expect(await box.succeed(["cswap", "map"])).toContain("two");

  // The moved client renews the login where it now lives, and reports its state there.
  const [homeOfOne, homeOfTwo] = [box.account("one").home, box.account("two").home];
  await waitFor(() => box.readJson(`${homeOfTwo}/sessions/${clientIn(homeOfTwo)}`).status === "idle");
  expireAccessToken(box, homeOfTwo);
  expect((await auto.ask("after a renewal")).account).toBe("two");
  expect([accountIn(box, homeOfOne), accountIn(box, homeOfTwo)]).toEqual(["one", "two"]);

  await named.waitForScreen("It has room again.");
  await waitFor(
    () => box.service.requests("turn").findLast(({ prompt }) => prompt.includes("stay put"))?.status === 200,
  );
  expect(box.service.requests("turn").findLast(({ prompt }) => prompt.includes("stay put"))?.account).toBe("one");
  expect(box.blocks("two")).toEqual([]);
});

test("on a team seat, whose client forbids the move, a session of an auto project waits as a pinned one does", async () => {
  const seat = { plan: "team", organization: "Acme" } as const;
  await using box = await installedBoxWith({ one: seat, two: { ...seat, usage: { week: inSeconds(99 * 3600) } } });
  await box.succeed(["cswap", "map", "auto", box.project]);
  const claude = await openClaude(box, { command: ["cswap", "run", "--"], ...WIDE });
  await claude.submit(limitMidTask(box.service, box.seats.one).prompt);
  await claude.waitForScreen(/Waiting for one until .*\/swap two/);
  expect(claude.screen()).not.toContain("⇄");
});

test.each([{ "retry-after": "120" }, { "x-should-retry": "false" }])(
  "a slowdown that the client does not retry (%j) leaves no account blocked",
  async (headers) => {
    await using box = await installedBoxWith({ one: {}, two: {} });
    const claude = await openClaude(box, WIDE);
    box.service.intercept = ({ kind }) =>
      kind === "turn" ? error(429, "rate_limit_error", "Rate limited", headers) : undefined;
    await claude.submit("go");
    await claude.waitForScreen("not your usage limit");
    await waitFor(() => [...box.blocks("one"), ...box.blocks("two")].length === 0);
  },
);

test("a model's limit that meets the client's own retry is resent", async () => {
  await using box = await installedBoxWith({ one: {}, two: {} });
  const claude = await openClaude(box, { args: FABLE, env: { CLAUDE_CODE_MAX_RETRIES: "10" }, ...WIDE });
  const failures = [error(529, "overloaded_error", "Overloaded")];
  const midway = () => {
    box.seats.one.cap("Fable");
    box.service.intercept = ({ kind }) => (kind === "turn" ? failures.pop() : undefined);
  };
  const task = new Task(box.service, { midway });
  await claude.submit(task.prompt);
  await claude.waitForScreen(task.report);
  expect(task.route()).toEqual(["one 200", "one 529", "one 429", "two 200", "two 200"]);
});

test("a waiting turn does not follow a switch to another pool", async () => {
  await using box = await installedBoxWith({ work: { plan: "team", organization: "Acme" }, home: {} });
  const claude = await openClaude(box, WIDE);
  const task = limitMidTask(box.service, box.seats.work);
  await claude.submit(task.prompt);
  await claude.waitForScreen("Waiting for work");
  await box.succeed(["cswap", "switch", "home", "--yes"]);
  await claude.waitForScreen("home is in another pool");
  await box.notified(/can carry on/);
  expect(task.route()).toEqual(["work 200", "work 429"]);
});

test("a background subagent's wait stays on screen after Esc ends its parent's", async () => {
  await using box = await installedBoxWith({ one: {} });
  const claude = await openClaude(box, { args: ["--allowedTools", "Agent"], ...WIDE });
  await claude.submit(limitMidTask(box.service, box.seats.one, "fiveHour", { inSubagent: true }).prompt);
  await claude.waitForScreen(/waiting for one/i);
  claude.press("escape");
  await claude.waitForScreen("A subagent is waiting for one");
});

test("a session of an auto project leaves the live account when its login is revoked", async () => {
  await using box = await installedBoxWith({ one: {}, two: { usage: { week: inSeconds(160 * 3600) } } });
  await box.succeed(["cswap", "map", "auto", box.project]);
  const claude = await openClaude(box, { command: ["cswap", "run", "--"], ...WIDE });
  const task = new Task(box.service, { midway: () => box.service.tokens.revoke(box.seats.one) });
  await claude.submit(task.prompt);
  await claude.waitForScreen(task.report);
  expect([task.route()[0], task.route().at(-1)]).toEqual(["one 200", "two 200"]);
  expect(claude.screen()).not.toMatch(ERROR);
});

test("a session of an auto project that is refused while it renews its login saves that login before it moves", async () => {
  await using box = await installedBoxWith({ one: { usage: { week: inSeconds(160 * 3600) } }, two: {} });
  await box.succeed(["cswap", "map", "auto", box.project]);
  const claude = await openClaude(box, { command: ["cswap", "run", "--"], ...WIDE });
  const { home } = box.account("two");
  box.seats.two.cap();
  using refusal = box.service.hold("turn");
  using renewal = box.service.hold("refresh");
  await claude.submit("go");
  await refusal.reached();
  expireAccessToken(box, home);
  await claude.submit("/btw anything");
  await renewal.reached();
  refusal.release();
  await waitFor(() => box.switches().includes("project: two > one"));
  // The session would have moved by now if it did not wait. On a slow machine the test only proves less.
  await Bun.sleep(1000);
  renewal.release();
  await box.service.waitForRequest(({ kind, account }) => kind === "turn" && account === "one");
  await waitFor(
    () => box.service.tokens.works(readCredentials(box, home)?.claudeAiOauth.refreshToken),
    "the login of two",
  );
});

function clientIn(home) {
  return readdirSync(`${home}/sessions`).find((name) => name.endsWith(".json"));
}
