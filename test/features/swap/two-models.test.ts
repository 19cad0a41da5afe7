import { expect, test } from "bun:test";
import { writeContextFill } from "../../../lib/accounts/usage/context-fill.ts";
import { MINUTE, SECOND } from "../../../lib/core/time.ts";
import moveAtReset from "../../../lib/features/swap/wait-for-room.ts";
import { waitFor } from "../../support/wait.ts";
import { deskWith } from "./account-sandbox.ts";
import { standInSession } from "./fake-session.ts";

async function refuse(session, model, fields = {}) {
  session.ctx.advance(5 * SECOND);
  await session.prompt();
  await session.capModel(model, fields);
}

test("a session capped on one model moves only once the session on the other model is idle", async () => {
  await using desk = await deskWith({ one: {}, two: {} });
  const [fable, opus] = [standInSession(desk, { pid: process.ppid }), standInSession(desk)];
  await refuse(fable, "Fable");
  opus.ctx.setNow(fable.ctx.now());
  await refuse(opus, "Opus");
  await moveAtReset(opus.ctx);
  expect([desk.switches(), opus.received]).toEqual([["cap: one > two"], []]);
  const advice = "would stop work on another (Fable limit reached). To move anyway, type: /swap one force";
  await waitFor(() => desk.tools.calls("background").join().includes(advice));

  opus.ctx.advance(11 * MINUTE);
  await moveAtReset(opus.ctx);
  expect(desk.switches()).toEqual(["cap: one > two", "reset: two > one"]);
});

test("a session that has changed its model goes back to an account that is only out of the old one", async () => {
  await using desk = await deskWith({ one: {}, two: {} });
  const session = standInSession(desk);
  for (const model of ["Fable", "Opus"]) await refuse(session, model);
  expect(desk.switches()).toEqual(["cap: one > two", "cap: two > one"]);
});

test("a subagent passes over an account that is out of its parent's model", async () => {
  await using desk = await deskWith({ one: {}, two: { usage: { Fable: 100 } }, three: { usage: { week: 80 } } });
  const session = standInSession(desk);
  writeContextFill(session.ctx, session.id, { model: "claude-fable-5-2" });
  await refuse(session, "Sonnet", { agent_id: "a1" });
  expect(desk.switches()).toEqual(["cap: one > three"]);
});
