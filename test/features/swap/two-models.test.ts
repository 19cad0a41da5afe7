import { expect, test } from "bun:test";
import { readRoster } from "../../../lib/accounts/logins/roster.ts";
import { writeContextFill } from "../../../lib/accounts/usage/context-fill.ts";
import { updateUsage } from "../../../lib/accounts/usage/record.ts";
import { MINUTE, SECOND } from "../../../lib/core/time.ts";
import { describeRoom } from "../../../lib/features/swap/room.ts";
import moveAtReset from "../../../lib/features/swap/wait-for-room.ts";
import { waitFor } from "../../support/wait.ts";
import { boxWith } from "./account-sandbox.ts";
import { standInSession } from "./fake-session.ts";

async function refuse(session, model, fields = {}) {
  session.ctx.advance(5 * SECOND);
  await session.prompt();
  await session.capModel(model, fields);
}

test("a session capped on one model moves only once the session on the other model is idle", async () => {
  await using box = await boxWith({ one: {}, two: {} });
  const [fable, opus] = [standInSession(box, { pid: process.ppid }), standInSession(box)];
  await refuse(fable, "Fable");
  opus.ctx.setNow(fable.ctx.now());
  await refuse(opus, "Opus");
  await moveAtReset(opus.ctx);
  expect([box.switches(), opus.received]).toEqual([["cap: one > two"], []]);
  const advice = "would stop work on another (Fable limit reached). To move anyway, type: /swap one force";
  await waitFor(() => box.tools.calls("background").join().includes(advice));

  opus.ctx.advance(11 * MINUTE);
  await moveAtReset(opus.ctx);
  expect(box.switches()).toEqual(["cap: one > two", "reset: two > one"]);
});

test("a session that has changed its model goes back to an account that is only out of the old one", async () => {
  await using box = await boxWith({ one: {}, two: {} });
  const session = standInSession(box);
  for (const model of ["Fable", "Opus"]) await refuse(session, model);
  expect(box.switches()).toEqual(["cap: one > two", "cap: two > one"]);
});

test("when every account is out of one model, the advice is to choose another", async () => {
  await using box = await boxWith({ one: { usage: { Fable: 100 } }, two: { usage: { Fable: 100 } } });
  const advice = describeRoom(box.ctx, box.account("one"), "claude-fable-5-2");
  expect(advice).toMatch(/^No Claude account has room for this model\..*frees first.*type: \/model$/);
});

test("a subagent passes over an account that is out of its parent's model", async () => {
  await using box = await boxWith({ one: {}, two: { usage: { Fable: 100 } }, three: { usage: { week: 80 } } });
  const session = standInSession(box);
  writeContextFill(session.ctx, session.id, { model: "claude-fable-5-2" });
  await refuse(session, "Sonnet", { agent_id: "a1" });
  expect(box.switches()).toEqual(["cap: one > three"]);
});

test.each([
  ["an idle session's model", { plan: "pro" }, true, "session", []],
  ["the model of new sessions", { plan: "pro" }, true, "settings", []],
  ["a model past its own limit", { usage: { Fable: 100 } }, true, "session", []],
  ["nothing, with credits off", { plan: "pro" }, false, "session", ["cap: one > two"]],
])("at a limit, the only account with room would bill %s", async (_, two, enabled, where, switches) => {
  await using box = await boxWith({ one: {}, two });
  const [idle, opus] = [standInSession(box, { pid: process.ppid }), standInSession(box)];
  const { id } = readRoster(opus.ctx).accounts.find(({ alias }) => alias === "two");
  updateUsage(opus.ctx, id, (usage) => ({ ...usage, extra: { enabled, currency: "USD" } }));
  if (where === "session") writeContextFill(idle.ctx, idle.id, { model: "claude-fable-5-2" });
  else box.writeJson(".claude/settings.json", { model: "fable" });
  opus.ctx.advance(11 * MINUTE);
  await refuse(opus, "Opus");
  expect(box.switches()).toEqual(switches);
  const advice = "Fable would be billed to usage credits. To move anyway, type: /swap two force";
  if (enabled) await waitFor(() => box.tools.calls("background").join().includes(advice));
});
