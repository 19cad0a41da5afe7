import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { readUsage, updateUsage } from "../../../lib/accounts/usage/record.ts";
import { DAY, HOUR, MINUTE } from "../../../lib/core/time.ts";
import { registered, registerNext } from "../../app/commands/cswap/setup.ts";
import { CHECKOUT } from "../../support/build.ts";
import { askOnce } from "../../support/claude.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { bbWith, Host } from "./bb-host.ts";

const THREE = { ann: { fiveHour: 50 }, bob: { fiveHour: 10 }, cat: { fiveHour: 30 } };
const REFUSED = { errorInfo: { category: "unauthorized" } };

const limit = (providerKey = "five_hour", resetsAtMs = Date.now() + HOUR) => ({
  errorInfo: { category: "rate-limit" },
  rateLimits: {
    kind: "subscription-window",
    status: "blocked",
    windows: [{ providerKey, status: "blocked", resetsAtMs }],
  },
});
const home = (bb, name) => registered(bb.box, name).home;
const blocks = (bb, name) => readUsage(contextIn(bb.box), registered(bb.box, name).id).blocks;
const rivalRetry = ({ id }) => ({
  id: "rival",
  threadId: id,
  payload: { kind: "retry", attempt: 2, retryOfTurnRequestId: "request" },
});

function setWindow(bb, name, window) {
  const windows = [{ kind: "five_hour", resetsAt: Date.now() + 2 * HOUR, readAt: Date.now(), ...window }];
  updateUsage(contextIn(bb.box), registered(bb.box, name).id, (usage) => ({ ...usage, windows }));
}

// Equal weeks, so that the 5-hour figures decide.
async function threeAccounts() {
  const bb = await bbWith(THREE);
  for (const [name, { fiveHour }] of Object.entries(THREE)) setWindow(bb, name, { percent: fiveHour });
  return bb;
}

test("capped turns go on with their conversation on the best account", async () => {
  await using bb = await threeAccounts();
  const [first, second, third] = [await bb.openThread("api"), await bb.openThread("api"), await bb.openThread("api")];
  expect(bb.dirOf("api")).toBeUndefined();
  const { sessionId } = await askOnce(bb.box, "remember the heron");

  bb.queue.push(rivalRetry(second));
  await Promise.all([bb.fail(first, limit()), bb.fail(second, limit())]);
  bb.beforeRetry = () => bb.queue.push(rivalRetry(third));
  await bb.fail(third, limit());
  bb.beforeRetry = () => {};
  expect(bb.sent).toEqual([first, second, third].map(({ id }) => ({ threadId: id, dir: home(bb, "bob") })));
  expect([bb.queue, blocks(bb, "bob"), blocks(bb, "ann")]).toMatchObject([[], [], [{ kind: "five_hour" }]]);
  const resumed = await askOnce(bb.box, "and now?", { dir: bb.dirOf("api"), args: ["--resume", sessionId] });
  expect(resumed.text).toBe("Reply from bob.");
  expect(bb.box.service.requests("turn").at(-1)?.text).toContain("remember the heron");
  expect(await bb.command("history")).toContain("api: ann → bob, 5h limit reached");

  await bb.fail(first, { ...limit("seven_day_fable", Date.now() + 3 * DAY), attemptNumber: 2 });
  expect([bb.sent.at(-1).dir, blocks(bb, "bob")]).toMatchObject([home(bb, "cat"), [{ kind: "model", model: "Fable" }]]);
  await bb.fail(first, { ...REFUSED, attemptNumber: 3 });
  expect([bb.sent.at(-1).dir, registered(bb.box, "cat").rejected]).toEqual([home(bb, "bob"), expect.any(String)]);
  await bb.fail(first, { ...limit(), attemptNumber: 5 });
  expect([bb.sent.length, bb.queue, bb.warnings]).toEqual([5, [], []]);
});

test("a thread moves only to accounts that can run its model", async () => {
  await using bb = await threeAccounts();
  setWindow(bb, "bob", { kind: "model", model: "Fable", percent: 100 });
  const [thread, other] = [await bb.openThread("api"), await bb.openThread("api")];
  expect(bb.startTurn(thread, "claude-fable-5[1m]")).toEqual({ action: "proceed" });
  await bb.fail(thread, limit());
  expect(bb.dirOf("api")).toBe(home(bb, "cat"));

  bb.startTurn(other, "claude-sonnet-5");
  await bb.fail(other, limit());
  expect([bb.dirOf("api"), blocks(bb, "cat")]).toMatchObject([home(bb, "bob"), [{ kind: "five_hour" }]]);
});

test("with no room, the retry waits for the first reset on that account, up to the longest wait", async () => {
  await using bb = await bbWith({ ann: {}, bob: {} });
  const resetsAt = Date.now() + 30 * MINUTE;
  const thread = await bb.openThread("api");
  setWindow(bb, "bob", { percent: 100, resetsAt });
  bb.settings.maxWaitMinutes = 20;
  await bb.fail(thread, limit());
  expect([bb.queue, bb.dirOf("api")]).toEqual([[], undefined]);

  bb.settings.maxWaitMinutes = 40;
  bb.queue.push(rivalRetry(thread));
  await bb.fail(thread, limit());
  expect([bb.sent, bb.queue, bb.dirOf("api")]).toMatchObject([[], [{ id: "timed" }], home(bb, "bob")]);
  expect(bb.queue[0].sendAt).toBeWithin(resetsAt + 15_000, resetsAt + 45_001);
});

test("a new project starts on the best account and moves ahead of the limit, unless it was chosen for", async () => {
  await using bb = await threeAccounts();
  for (const name of ["new", "picked", "fixed"]) bb.addProject(name);
  await bb.command("use", { project: "picked", account: "cat" });
  await bb.command("use", { project: "FIXED", account: "bob" }, { fixed: true });
  const threads = await Promise.all(["new", "picked", "fixed"].map((name) => bb.openThread(name)));
  const afterTurns = async () => {
    await Promise.all(threads.map((thread) => bb.emit("thread.idle", { thread })));
    return ["new", "picked", "fixed"].map((name) => bb.dirOf(name));
  };
  const homes = (...names) => names.map((name) => home(bb, name));
  setWindow(bb, "bob", { percent: 85 });
  expect(await afterTurns()).toEqual(homes("bob", "cat", "bob"));
  bb.settings.switchAt = 80;
  expect(await afterTurns()).toEqual(homes("cat", "cat", "bob"));

  const removed = home(bb, "bob");
  await bb.box.succeed(["cswap", "remove", "bob", "--yes"]);
  await bb.fail(threads[2], REFUSED);
  expect([bb.sent, bb.dirOf("fixed")]).toEqual([[], removed]);
  expect(await bb.command("list")).toMatch(
    /cat\t70% left\n.*api\tthe live account, ann\nnew\tcat\npicked\tcat\nfixed\tbob, fixed/s,
  );

  await bb.command("release");
  await bb.openThread("new");
  expect([bb.variables.size, bb.warnings]).toEqual([0, []]);
});

test("other providers, hidden threads, other errors, a variable set by hand and the off switch are respected", async () => {
  await using bb = await bbWith({ ann: {}, bob: {} });
  for (const name of ["own", "twin", "twin"]) bb.addProject(name);
  bb.variables.set(bb.idOf("own"), { name: "CLAUDE_CONFIG_DIR", value: "/mine", note: null });
  await bb.fail(await bb.openThread("own"), limit());
  await bb.fail(await bb.openThread("api", { providerId: "codex" }), limit());
  await bb.fail(await bb.openThread("api", { visibility: "hidden" }), limit());
  await bb.fail(await bb.openThread("api"), { errorInfo: { category: "rate-limit" } });
  bb.settings.automatic = false;
  await bb.fail(await bb.openThread("api"), limit());
  expect([bb.sent, bb.dirOf("api"), bb.dirOf("own"), blocks(bb, "ann")]).toEqual([[], undefined, "/mine", []]);

  const refusal = (project, account) => bb.command("use", { project, account }).catch((error) => error.message);
  expect(await refusal("own", "bob")).toContain("set for own elsewhere");
  expect(await refusal("twin", "bob")).toContain("Use an id: id-2, id-3");
  expect(await refusal("nowhere", "bob")).toContain('no project "nowhere"');
  expect(await refusal("api", "zed")).toContain('no account "zed". Choose from');
  expect(await refusal("api", "--help")).toContain('no account "--help"');
  bb.settings.cswapPath = "~/missing";
  expect(await refusal("api", "bob")).toContain(`no cswap at ${bb.box.path("missing")}`);
});

test("a project in a mapped folder keeps to that pool from before its first thread", async () => {
  const box = new Sandbox();
  await using bb = new Host(box);
  const team = { plan: "team", organization: "acme" };
  for (const [name, options] of Object.entries({ work: team, seat: team, ann: {} }))
    await registerNext(box, name, options);
  for (const folder of ["acme/api", "acme/site"]) box.write(`${folder}/file`, "");
  await box.succeed(["cswap", "map", "work", "~/acme"]);
  bb.addProject("api", "/on/another/host", box.path("acme/api"));
  await bb.start();
  expect(bb.dirOf("api")).toBe(home(bb, "work"));

  await expect(bb.command("use", { project: "api", account: "ann" })).rejects.toThrow("ann is outside its pool");
  expect(await bb.command("use", { project: "api", account: "default" })).toContain("runs on work");
  await bb.command("use", { project: "api", account: "seat" });
  const thread = await bb.openThread("api");
  for (const attemptNumber of [1, 2]) await bb.fail(thread, { ...limit("seven_day", Date.now() + DAY), attemptNumber });
  expect([bb.sent.length, bb.dirOf("api")]).toEqual([1, home(bb, "work")]);

  bb.settings.automatic = false;
  bb.addProject("site", box.path("acme/site"));
  await bb.openThread("site");
  expect(bb.dirOf("site")).toBe(home(bb, "work"));
  await bb.command("release");
  expect([bb.variables.size, bb.warnings]).toEqual([0, []]);
});

test("a move for one thread does not bill another thread's model to credits", async () => {
  await using bb = await bbWith({ ann: {}, bob: { Fable: 100 } });
  const extra = { enabled: true, currency: "USD" };
  updateUsage(contextIn(bb.box), registered(bb.box, "bob").id, (usage) => ({ ...usage, extra }));
  const [fable, sonnet] = [await bb.openThread("api"), await bb.openThread("api")];
  bb.startTurn(fable, "claude-fable-5");
  bb.startTurn(sonnet, "claude-sonnet-5");
  await bb.fail(sonnet, limit());
  expect([bb.sent, bb.queue, bb.dirOf("api")]).toMatchObject([[], [{ id: "timed" }], home(bb, "ann")]);
});

test("the usage panel gets every account, its windows and the forecast", async () => {
  await using bb = await bbWith({ ann: { fiveHour: 50, Fable: 12 }, bob: {} });
  setWindow(bb, "bob", { kind: "weekly", percent: 80, resetsAt: Date.now() + 4 * DAY });
  const { resources } = await bb.call("provider-usage.v1.listResources", {});
  const read = (name) =>
    bb.call("provider-usage.v1.getResource", {
      resourceId: resources.find(({ label }) => label === name).id,
      refresh: true,
    });
  const ann = await read("ann");
  expect(ann).toMatchObject({ accountKey: expect.stringMatching(/^anthropic:account:/), usage: { status: "ok" } });
  expect(ann.usage.windows).toMatchObject([
    { kind: "five-hour", usedPercent: 50 },
    { kind: "weekly", model: null },
    { kind: "weekly", model: "fable", usedPercent: 12 },
  ]);
  expect((await read("bob")).usage.windows).toMatchObject([{ label: expect.stringContaining("week, runs out") }]);
});

test("the compiled cswap writes out the whole plugin", async () => {
  await using box = new Sandbox();
  const folder = (await box.succeed(["cswap", "bb-plugin"])).trim();
  const source = join(CHECKOUT, "lib/assets/bb-plugin");
  expect(readdirSync(folder).sort()).toEqual(readdirSync(source).sort());
  for (const name of readdirSync(folder)) expect(box.read(join(folder, name))).toBe(box.read(join(source, name)));
});
