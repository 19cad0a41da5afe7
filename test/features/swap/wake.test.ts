import { expect, test } from "bun:test";
import { switchAccount } from "../../../lib/accounts/logins/switch.ts";
import { readNote } from "../../../lib/core/notes.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../../../lib/core/time.ts";
import moveAtReset from "../../../lib/features/swap/wait-for-room.ts";
import { type Warned, warnOfLogins } from "../../../lib/services/scheduler/logins.ts";
import { accountIn } from "../../support/logins.ts";
import { waitFor } from "../../support/wait.ts";
import { boxWith } from "./account-sandbox.ts";
import { standInSession } from "./fake-session.ts";

const switchByHand = (box, ctx, name) => switchAccount(ctx, box.account(name), { trigger: "manual", reason: "test" });
// A wake is always followed by a check that it took, so that step shows whether one was sent.
const wasWoken = (session) => session.wakeStep()?.next === "confirm";

/** A session stopped on `one` for three hours, with `two` capped for `twoFreesIn`. */
async function stoppedWithNoRoom(settings, twoFreesIn = HOUR) {
  const box = await boxWith({
    one: {},
    two: { usage: { fiveHour: { percent: 100, resetsAt: Date.now() + twoFreesIn } } },
  });
  box.configure(settings);
  const session = standInSession(box);
  await session.prompt();
  await session.cap(session.ctx.now() + 3 * HOUR);
  return { box, session, [Symbol.asyncDispose]: () => box[Symbol.asyncDispose]() };
}

test("server errors are retried only when asked, after 30 s, 2 min and 5 min, three times an hour", async () => {
  await using box = await boxWith({ one: {}, two: {} });
  const session = standInSession(box);
  const pauseAfterError = async () => {
    await session.prompt();
    await session.fail("server_error", "API Error: 529 Overloaded");
    const pause = session.wakeStep() && (session.wakeStep()?.dueAt ?? 0) - session.ctx.now();
    if (pause) await session.followUp();
    return pause;
  };
  expect(await pauseAfterError()).toBeUndefined();
  box.configure("[swap]\nretry = true\n");
  for (const pause of [30 * SECOND, 2 * MINUTE, 5 * MINUTE, undefined]) expect(await pauseAfterError()).toBe(pause);
  await waitFor(() => session.received.length === 3);
  expect(session.received[0]).toContain("temporary server error");
  session.ctx.advance(HOUR);
  expect(await pauseAfterError()).toBe(30 * SECOND);
  expect(box.switches()).toEqual([]);
});

test("a slowdown is retried on the same account unless the user types first", async () => {
  await using box = await boxWith({ one: {}, two: {} });
  box.configure("[swap]\nretry = true\n");
  const session = standInSession(box);
  await session.prompt();
  await session.fail("rate_limit", "API Error: Server is temporarily limiting requests (not your usage limit)");
  expect(session.wakeStep()?.next).toBe("wake");
  await session.prompt("never mind");
  expect(session.wakeStep()).toBeUndefined();
  expect([box.blocks("one"), box.switches()]).toEqual([[], []]);
});

test("the user is told when a wake fails or the hour's wakes are used up", async () => {
  await using box = await boxWith({ one: {}, two: {}, three: {}, four: {} });
  box.configure("[swap]\nwakesPerHour = 2\n");
  const session = standInSession(box);
  const notices = () => box.tools.calls("background").filter((args) => args.join().includes('Type "continue"'));
  await session.prompt();
  await session.cap(session.ctx.now() + HOUR);
  await session.cap(session.ctx.now() + HOUR);
  await session.followUp();
  await waitFor(() => notices().length === 1);
  for (const isWoken of [true, false]) {
    await session.prompt();
    await session.cap(session.ctx.now() + HOUR);
    expect(wasWoken(session)).toBe(isWoken);
  }
  await waitFor(() => notices().length === 2);
  await waitFor(() => session.received.join().includes("now runs on three"));
  expect(session.received).toHaveLength(2);
  expect(accountIn(box)).toBe("four");
});

test("with the instant swap off, the prompt after a cap says where there is room", async () => {
  await using box = await boxWith({ one: {}, two: {} });
  box.configure("[swap]\ninstant = false\n");
  const session = standInSession(box);
  await session.prompt();
  await session.cap(session.ctx.now() + HOUR);
  expect((await session.prompt())?.message).toBe("one: 5h limit reached. two has room. Type: /swap two");
  expect([box.switches(), session.received]).toEqual([[], []]);
});

test("a rejected token that was sent before a switch marks neither login as dead", async () => {
  const team = { plan: "team", organization: "Acme" } as const;
  await using box = await boxWith({ one: team, two: team });
  const session = standInSession(box);
  await session.prompt();
  await switchByHand(box, session.ctx, "two");
  await session.fail("authentication_failed", "Failed to authenticate. API Error: 401");
  expect([box.account("one").rejected, box.account("two").rejected]).toEqual([undefined, undefined]);
  expect(wasWoken(session)).toBe(true);
});

test("a rejected login is reported once that day, by the swap or by the tick", async () => {
  await using box = await boxWith({ one: {}, two: {} });
  const session = standInSession(box);
  const reports = () => box.tools.calls("background").filter((args) => args.join().includes("swap-guard login one"));
  await session.prompt();
  await session.fail("authentication_failed", "Failed to authenticate. API Error: 401");
  await waitFor(() => reports().length === 1);
  const warnedAt = () => readNote<Warned>(session.ctx, "login-warnings", box.account("one").id)?.at;
  const first = session.ctx.now();
  session.ctx.advance(MINUTE);
  await warnOfLogins(session.ctx);
  expect(warnedAt()).toBe(first);
  session.ctx.advance(DAY);
  await warnOfLogins(session.ctx);
  await waitFor(() => reports().length === 2);
});

test("a reply that was asked for before a refusal or a switch clears nothing", async () => {
  await using box = await boxWith({ one: {}, two: {} });
  const [slow, capped] = [standInSession(box), standInSession(box)];
  await slow.prompt();
  capped.ctx.setNow(slow.ctx.now() + 5 * SECOND);
  await capped.prompt();
  await capped.cap(capped.ctx.now() + HOUR);
  await capped.prompt();
  await capped.cap(capped.ctx.now() + HOUR);
  slow.ctx.advance(MINUTE);
  await slow.stop();
  expect([box.blocks("one").length, box.blocks("two").length]).toEqual([1, 1]);
  await slow.prompt();
  await slow.stop();
  expect([box.blocks("one").length, box.blocks("two").length]).toEqual([1, 0]);
});

test("a session resumes after a reset at most once, within the longest wait", async () => {
  for (const [lateBy, isWoken] of [
    [0, true],
    [HOUR, false],
  ] as const) {
    await using stop = await stoppedWithNoRoom("[swap]\nmaxWaitMinutes = 90\n");
    await stop.session.followUp(lateBy);
    expect(wasWoken(stop.session)).toBe(isWoken);
    await moveAtReset(stop.session.ctx);
    expect(stop.box.switches()).toEqual(["reset: one > two"]);
  }
});

test("a reset of the session's own account is left to the client", async () => {
  await using stop = await stoppedWithNoRoom("", 4 * HOUR);
  await stop.session.followUp();
  expect([stop.session.wakeStep(), stop.box.switches()]).toEqual([undefined, []]);
});

test("a wait that is too long for a process is finished by a tick, unless the user has chosen since", async () => {
  await using stop = await stoppedWithNoRoom("[swap]\nmaxWaitMinutes = 30\n");
  const { box, session } = stop;
  expect(session.wakeStep()).toBeUndefined();
  await moveAtReset(session.ctx);
  expect(box.switches()).toEqual([]);
  session.ctx.advance(HOUR);
  await moveAtReset(session.ctx);
  expect(box.switches()).toEqual(["reset: one > two"]);
  await session.prompt();
  await session.cap(session.ctx.now() + 10 * MINUTE);
  await switchByHand(box, session.ctx, "one");
  await session.followUp();
  await moveAtReset(session.ctx);
  expect(box.switches()).toEqual(["reset: one > two", "manual: two > one"]);
  expect(session.received).toEqual([]);
});

test("with a keychain, a wake that meets the cached old login is repeated once the cache has expired", async () => {
  await using box = await boxWith({ one: {}, two: {} }, { keychain: true });
  const session = standInSession(box);
  const switchedAt = session.ctx.now() + 20;
  for (const next of ["confirm", "wake"] as const) {
    await session.prompt();
    await session.cap(switchedAt + HOUR);
    expect(session.wakeStep()?.next).toBe(next);
  }
  expect(session.wakeStep()?.dueAt).toBe(switchedAt + 35 * SECOND);
  expect([box.blocks("two"), box.switches()]).toEqual([[], ["cap: one > two"]]);
});
