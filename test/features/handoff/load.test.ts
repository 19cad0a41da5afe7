import { expect, test } from "bun:test";
import { choosePackage, WAITS_FOR } from "../../../lib/features/handoff/load.ts";

const NOW = 1_798_873_500_000;
const [OPEN, GONE] = [
  { pid: 1, start: "10" },
  { pid: 2, start: "20" },
];
const waiting = (id, fields = {}) => ({
  id,
  folder: "/proj",
  client: "claude",
  waitingSince: NOW,
  holders: [],
  ...fields,
});

function decide(pending, session = {}) {
  const { taken, expired, held } = choosePackage(
    pending,
    { client: "claude", sessionId: "new", folders: ["/proj"], ...session },
    { now: NOW, isRunning: ({ pid }) => pid === OPEN.pid },
  );
  return { taken: taken?.id, expired: expired.map(({ id }) => id), held: held.map(({ id }) => id) };
}

test("a session started for a package takes that one, however old and wherever it was saved", () => {
  const pending = [waiting("newer"), waiting("own", { folder: "/tree", waitingSince: 0, holders: [OPEN] })];
  expect(decide(pending, { packageId: "own" }).taken).toBe("own");
});

test("/clear takes its own process's package and no other", () => {
  const pending = [waiting("free"), waiting("own", { holders: [OPEN] })];
  expect(decide(pending, { inPlaceOf: OPEN }).taken).toBe("own");
  expect(decide(pending, { inPlaceOf: { pid: 1, start: "99" } }).taken).toBeUndefined();
});

test("an unrelated session takes the newest package that no open session is keeping", () => {
  const pending = [waiting("kept", { holders: [GONE, OPEN] }), waiting("left", { holders: [GONE] }), waiting("older")];
  expect(decide(pending)).toEqual({ taken: "left", expired: [], held: ["kept"] });
});

test("after ten minutes a package is reported and not loaded", () => {
  expect(decide([waiting("late", { waitingSince: NOW - WAITS_FOR })])).toEqual({
    taken: undefined,
    expired: ["late"],
    held: [],
  });
});

test("a package for another folder or the other client is left alone", () => {
  const pending = [waiting("a", { folder: "/proj/sub" }), waiting("b", { client: "codex" })];
  expect(decide(pending)).toEqual({ taken: undefined, expired: [], held: [] });
});
