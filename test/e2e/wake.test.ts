// The fallback on the real client: a turn that a limit has ended is woken on another account.
import { expect, test } from "bun:test";
import { mkdirSync, rmdirSync, rmSync } from "node:fs";
import { DAY, HOUR } from "../../lib/core/time.ts";
import { installedBoxWith } from "../features/swap/account-sandbox.ts";
import { askOnce, openClaude } from "../support/claude.ts";
import { accountIn, expireAccessToken } from "../support/logins.ts";
import { waitFor } from "../support/wait.ts";

async function boxWithoutResend(seats) {
  const box = await installedBoxWith(seats);
  rmSync(box.path(".claude/skills/overkit-commands"), { recursive: true });
  // The wake does not depend on how long a refusal takes, unless it meets the menu.
  box.service.refusalDelayMs = 0;
  return box;
}

// A reset over a day away opens the client's menu, which holds back any wake.
const today = (hours) => ({ resetsAt: Math.floor(Date.now() / 1000) * 1000 + hours * HOUR });

test("a 5-hour, a weekly and a per-model cap each move the conversation on with no key pressed", async () => {
  await using box = await boxWithoutResend({
    one: { usage: { fiveHour: 40 } },
    two: {},
    three: { usage: { week: 30 } },
    four: { usage: { week: 50 } },
    nearly: { usage: { fiveHour: 97, week: { percent: 1, ...today(20) } } },
  });
  const claude = await openClaude(box, { args: ["--model", "fable"] });
  const caps = [
    ["one", "fiveHour", "two", { kind: "five_hour" }],
    ["two", "week", "three", { kind: "weekly" }],
    ["three", "Fable", "four", { kind: "model", model: "Fable" }],
  ] as const;
  for (const [from, limit, to, block] of caps) {
    const meter = today(7);
    box.seats[from].cap(limit, meter);
    await claude.submit(`marker-${from}`);
    await claude.waitForScreen(`Reply from ${to}.`);
    await claude.waitUntilIdle();
    const request = box.service.requests("turn").at(-1);
    expect(request?.text).toContain(`marker-${from}`);
    expect(request?.prompt).toContain(`The session now runs on ${to}.`);
    // The cached meter showed room, and no probe has run: the refusal alone blocks the account, until its reset.
    await waitFor(() => box.blocks(from)[0]?.until === meter.resetsAt);
    expect(box.blocks(from)).toMatchObject([block]);
  }
  expect(box.turns()).toEqual(["one 429", "two 200", "two 429", "three 200", "three 429", "four 200"]);
  expect(box.switches()).toEqual(["cap: one > two", "cap: two > three", "cap: three > four"]);
  await box.notified(/Switched from three to four .*Fable limit/);
});

test("five sessions that reach a limit together share one switch", async () => {
  await using box = await boxWithoutResend({ one: {}, two: {}, three: { usage: { week: 60 } } });
  const sessions = await Promise.all(Array.from({ length: 5 }, () => openClaude(box)));
  const capTogether = async (account, prompt) => {
    const skip = box.service.requests("turn").length;
    using hold = box.service.hold((request) => request.kind === "turn" && request.account === account);
    await Promise.all(sessions.map((claude) => claude.submit(prompt)));
    await waitFor(() => box.service.requests("turn").length === skip + 5);
    hold.release();
  };
  box.seats.one.cap();
  await capTogether("one", "first");
  await Promise.all(sessions.map((claude) => claude.waitForScreen("Reply from two.")));
  expect(box.turns()).toEqual([...Array(5).fill("one 429"), ...Array(5).fill("two 200")]);
  expect(box.switches()).toEqual(["cap: one > two"]);
  expect(box.blocks("two")).toEqual([]);

  await Promise.all(sessions.map((claude) => claude.waitUntilIdle()));
  box.seats.two.cap("fiveHour", today(2));
  box.seats.three.cap("fiveHour", today(4));
  await capTogether("two", "second");
  await box.notified(/No Claude account has room\. two frees first/);
  for (const claude of sessions) {
    await claude.waitUntilIdle();
    await claude.submit("/swap");
    await claude.waitForScreen("two frees first");
  }
  const later = box.turns().slice(10);
  expect(later.filter((turn) => turn === "two 429")).toHaveLength(5);
  expect(later.filter((turn) => turn === "three 429").length).toBeLessThanOrEqual(5);
  expect(later.every((turn) => turn.endsWith("429"))).toBe(true);
  expect(box.switches()).toEqual(["cap: one > two", "cap: two > three"]);
});

test("a team seat and a personal plan are never swapped for each other until their pools are joined", async () => {
  await using box = await boxWithoutResend({ work: { plan: "team", organization: "Acme" }, personal: {} });
  // The statusline would report the full meter whenever it was next drawn, perhaps after the test has emptied it.
  box.mergeJson(".claude/settings.json", { statusLine: undefined });
  const claude = await openClaude(box);
  box.seats.work.cap();
  await claude.submit("team task");
  await box.notified(/work has reached .* No account in this pool has room[^/]*$/);
  expect(accountIn(box)).toBe("work");

  await claude.submit("/swap personal force");
  await claude.waitForScreen("Switched to personal.");
  box.seats.work.setUsage({ fiveHour: 0 });
  await box.succeed(["cswap", "unblock", "work"]);
  box.seats.personal.cap();
  await claude.submit("own task");
  await box.notified(/personal has reached .* No account in this pool/);
  expect(box.switches()).toEqual(["manual: work > personal"]);

  // The cap is known by now, so the switch comes before the prompt is sent.
  box.configure('[pools]\njoin = "work+personal"\n');
  box.recordUsage("work");
  await claude.ask("once more");
  await claude.waitForScreen("Switched to work.");
  expect(box.turns()).toEqual(["work 429", "personal 429", "work 200"]);
});

test("a rejected login or spent credits cause a switch, unlike a slowdown", async () => {
  await using box = await boxWithoutResend({ one: {}, two: {}, three: { usage: { week: 60 } } });
  const claude = await openClaude(box, { env: { CLAUDE_CODE_MAX_RETRIES: "0" } });
  box.seats.one.failure = "slowdown";
  await claude.submit("slowed");
  await claude.waitForScreen("not your usage limit");
  box.seats.one.failure = undefined;
  expect((await claude.ask("retried")).account).toBe("one");
  expect(box.blocks("one")).toEqual([]);

  const refusal = (status, type, headers = {}) =>
    Response.json({ type: "error", error: { type, message: "No" } }, { status, headers });
  const unified = { status: "rejected", "representative-claim": "five_hour", "overage-status": "rejected" };
  const noCredits = Object.entries({ ...unified, "overage-disabled-reason": "out_of_credits" }).map(([name, value]) => [
    `anthropic-ratelimit-unified-${name}`,
    value,
  ]);
  box.service.intercept = ({ kind, account }) => {
    if (kind === "turn" && account === "one") return refusal(401, "authentication_error");
    if (kind === "turn" && account === "two") return refusal(429, "rate_limit_error", Object.fromEntries(noCredits));
    return undefined;
  };
  await claude.submit("refused");
  await claude.waitForScreen("Reply from three.");
  await box.notified(/rejected the login of one\. To sign in again, run: swap-guard login one/);
  const verdict = async () => JSON.parse(await box.succeed(["swap-guard", "preflight", "one"])).verdict;
  expect(await verdict()).toBe("relogin-required");
  await waitFor(() => box.blocks("two")[0]?.kind === "credits");
  expect(box.blocks("two")).toEqual([{ kind: "credits", at: expect.any(Number) }]);

  box.service.intercept = undefined;
  box.configure("[swap]\ninstant = false\n");
  for (const name of ["two", "one"]) {
    await claude.waitUntilIdle();
    await box.succeed(["cswap", "switch", name, "--force"]);
    expect((await claude.ask(`try ${name}`)).account).toBe(name);
  }
  await waitFor(() => box.blocks("two").length === 0 && box.account("one").rejected === undefined);
});

test("a limit is recorded for the account that served the request, even after a switch", async () => {
  await using box = await boxWithoutResend({ one: {}, two: {}, three: { usage: { week: 60 } } });
  const claude = await openClaude(box, { args: ["--allowedTools", "Agent"] });
  box.seats.one.cap();
  using hold = box.service.hold("turn");
  await claude.submit("in flight");
  await hold.reached();
  // A switch within a second of the request would leave its account in doubt.
  await Bun.sleep(1500);
  await box.succeed(["cswap", "switch", "two"]);
  hold.release();
  await claude.waitForScreen("Reply from two.");
  expect(box.blocks("one")).toMatchObject([{ kind: "five_hour" }]);
  expect(box.blocks("two")).toEqual([]);

  const agent = { name: "Agent", input: { description: "Look", prompt: "Look around", model: "sonnet" } };
  const meter = today(9);
  box.seats.two.cap("Sonnet", meter);
  box.service.script = ({ prompt }) => (prompt.includes("delegate") ? { tools: [agent, agent] } : undefined);
  await claude.waitUntilIdle();
  await claude.submit("delegate");
  await box.service.waitForRequest(({ text, kind }) => kind === "turn" && text.includes("stopped can be resumed"));
  await waitFor(() => box.blocks("two")[0]?.until === meter.resetsAt);
  await claude.waitUntilIdle();
  const { text } = await claude.ask("and now?");
  expect(text.match(/A subagent that this stopped can be resumed/g)).toHaveLength(1);
  expect(box.switches()).toEqual(["manual: one > two", "cap: two > three"]);
  expect(box.blocks("three")).toEqual([]);
});

test("a switch between a prompt and its request does not mark the previous account as capped", async () => {
  await using box = await boxWithoutResend({ one: {}, two: {} });
  const slowHook = { type: "command", command: "[ -e ~/ran ] || { touch ~/ran; sleep 1.5; cswap switch two; }" };
  box.mergeJson(".claude/settings.json", { hooks: { UserPromptSubmit: [{ hooks: [slowHook] }] } });
  box.seats.two.cap();
  const claude = await openClaude(box);
  await claude.submit("overtaken");
  await claude.waitForScreen("Reply from one.");
  expect([box.blocks("one").length, box.blocks("two").length]).toEqual([0, 1]);
});

test("when every account is capped, the switch happens at the first reset", async () => {
  await using box = await boxWithoutResend({ one: {}, two: {} });
  const claude = await openClaude(box);
  const stopUntilReset = async (capped, freed) => {
    await box.succeed(["cswap", "unblock", freed]);
    box.seats[capped].cap("fiveHour", today(3));
    using hold = box.service.hold("turn");
    await claude.submit(`stopped on ${capped}`);
    await hold.reached();
    box.seats[freed].cap("fiveHour", { resetsAt: Date.now() + 5000 });
    box.recordUsage(freed);
    hold.release();
    await box.notified(new RegExp(`Switched to ${freed} It has room now`));
  };
  box.configure("[swap]\nresumeAfterReset = false\n");
  await stopUntilReset("one", "two");
  expect(box.turns()).toEqual(["one 429"]);

  await claude.submit("/swap auto resume on");
  await claude.waitForScreen("Resume after a reset is on.");
  await stopUntilReset("two", "one");
  await claude.waitForScreen("Reply from one.");
  expect(box.turns()).toEqual(["one 429", "two 429", "one 200"]);
  expect(box.switches()).toEqual(["reset: one > two", "reset: two > one"]);
});

test("a pinned session stays on its account through an expired loan and a limit", async () => {
  await using box = await boxWithoutResend({ one: {}, two: {} });
  const claude = await openClaude(box, { command: ["cswap", "run", "one", "--"] });
  expireAccessToken(box);
  box.ageProbe("one");
  await claude.submit("on a lapsed loan");
  await claude.waitForScreen("Reply from one.");
  expect(box.service.requests("refresh")).toHaveLength(1);
  expect(box.account("one").rejected).toBeUndefined();

  await claude.waitUntilIdle();
  box.seats.one.cap();
  await claude.submit("on a capped account");
  await box.notified(/one has reached its 5-hour limit\. two has room/);
  expect(box.blocks("one")).toMatchObject([{ kind: "five_hour" }]);
  expect(box.switches()).toEqual([]);
});

test("while the client's limit menu is open, the user is told to continue by hand", async () => {
  await using box = await boxWithoutResend({ one: {}, two: {} });
  const claude = await openClaude(box);
  box.seats.one.cap("week", { resetsAt: Date.now() + 3 * DAY });
  // As a renewal in progress would, this keeps the switch waiting.
  const lock = box.path(".claude/.oauth_refresh.lock");
  mkdirSync(lock);
  await claude.submit("weekly");
  await claude.waitForScreen("What do you want to do?");
  await waitFor(() => box.readJson(`.claude/sessions/${claude.pid}.json`).status === "waiting");
  rmdirSync(lock);
  await box.notified(/now runs on two\. Close the menu and type "continue"/);
  claude.press("escape");
  await claude.waitUntilIdle();
  await claude.ask("continue");
  expect(box.turns()).toEqual(["one 429", "two 200"]);
});

test("a headless run's cap switches the account, unless the run brought a token of its own", async () => {
  await using box = await boxWithoutResend({ one: {}, two: {}, three: { usage: { week: 60 } } });
  const stranger = box.service.addAccount("stranger", { usage: { fiveHour: 100 } });
  await askOnce(box, "hello", { env: { CLAUDE_CODE_OAUTH_TOKEN: box.service.tokens.setupToken(stranger) } });
  expect(box.blocks("one")).toEqual([]);
  box.seats.one.cap();
  await askOnce(box, "hello");
  await waitFor(() => accountIn(box) === "two");
  expect(box.turns()).toEqual(["stranger 429", "one 429"]);

  // On a busy machine the run ends its StopFailure hook before that has started.
  const hooksFile = ".claude/skills/overkit/hooks/hooks.json";
  box.writeJson(hooksFile, { hooks: { ...box.readJson(hooksFile).hooks, StopFailure: undefined } });
  box.seats.two.cap();
  // The switch outlasts the run's last hook, which the client kills after a second and a half.
  const lock = box.path(".claude/.oauth_refresh.lock");
  mkdirSync(lock);
  await askOnce(box, "hello");
  expect(accountIn(box)).toBe("two");
  rmdirSync(lock);
  await waitFor(() => box.switches().length === 2);
  expect(box.switches()).toEqual(["cap: one > two", "cap: two > three"]);
});
