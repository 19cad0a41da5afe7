import { expect, test } from "bun:test";
import { mkdirSync, utimesSync } from "node:fs";
import { recordTurn } from "../../../lib/accounts/codex/refresh.ts";
import { addLogin, foundLoginIn } from "../../../lib/accounts/logins/add.ts";
import { readMoves } from "../../../lib/accounts/logins/moves.ts";
import { reconcile } from "../../../lib/accounts/logins/reconcile.ts";
import { surveyProfile } from "../../../lib/accounts/logins/survey.ts";
import { readReadings, WEEKLY } from "../../../lib/accounts/usage/readings.ts";
import { updateUsage } from "../../../lib/accounts/usage/record.ts";
import {
  activeBlocks,
  NO_USAGE,
  STALE_AFTER,
  usageAge,
  withRefusal,
  withSessionReading,
} from "../../../lib/accounts/usage/usage.ts";
import { runTick } from "../../../lib/app/tasks/run.ts";
import { profileAt } from "../../../lib/clients/claude/profile.ts";
import { logFailure, recentFailures } from "../../../lib/core/failures.ts";
import { DAY, HOUR, MINUTE } from "../../../lib/core/time.ts";
import { quotaUsed, recordQuota } from "../../../lib/features/overnight/queue.ts";
import { go, inPair, violations } from "./setup.ts";

const YEAR = 365 * DAY;

// The world dates its tokens far ahead, as a client with a wrong clock would. This one is dated by the right clock.
function signInNow(world, profile, name) {
  world.login(profile, name);
  world.setOauth(profile, { ...world.oauth(profile), expiresAt: Date.now() + 8 * HOUR });
  return world.oauth(profile).refreshToken;
}

test(
  "a new sign-in replaces a login that was dated while the clock was ahead",
  inPair(async (world) => {
    const typed = signInNow(world, world.shared, "ann");
    await reconcile(world.ctx);
    expect(world.oauth(world.shared).refreshToken).toBe(typed);

    const aside = profileAt(`${world.ctx.paths.home}/aside`);
    const added = signInNow(world, aside, "bob");
    await addLogin(world.ctx, foundLoginIn(await surveyProfile(world.ctx, aside)));
    expect(world.oauth(world.home("bob")).refreshToken).toBe(added);
    expect(violations(world)).toEqual([]);
  }),
);

test(
  "a login looks expired only while the clock is ahead",
  inPair(async (world) => {
    const { ctx } = world;
    world.setOauth(world.home("ann"), { ...world.oauth(world.home("ann")), refreshTokenExpiresAt: Date.now() + DAY });
    ctx.advance(YEAR);
    await expect(go(world, "ann")).rejects.toThrow(/has expired.*this machine's date/);
    await go(world, "ann", { force: true });
    await logFailure(ctx, "somewhere", new Error("Dated ahead."));

    ctx.advance(-YEAR);
    world.refresh(world.shared);
    expect((await reconcile(ctx)).liveSince).toBe(ctx.now());
    expect(readMoves(ctx, { since: ctx.now() }).filter(({ trigger }) => trigger === "manual")).toEqual([]);
    expect(recentFailures(ctx, 0)).toEqual([]);
    for (const name of ["bob", "ann"]) await go(world, name);
    expect(violations(world)).toEqual([]);
  }),
);

test(
  "a lock that a client left while the clock was ahead is honoured for a minute, not until then",
  inPair(async (world) => {
    const lock = `${world.shared.dir}.lock`;
    mkdirSync(lock);
    utimesSync(lock, new Date(), new Date(Date.now() + YEAR));
    await expect(go(world, "ann", { waitMs: 0 })).rejects.toThrow("lock");
    world.ctx.advance(MINUTE + 1000);
    expect(await go(world, "ann", { waitMs: 0 })).toMatchObject({ switched: true });
  }),
);

test(
  "a tick tells doctor, once, that the clock was set back",
  inPair(async ({ ctx }) => {
    const chores = [{ name: "idle", period: HOUR, run: () => {} }];
    for (const step of [0, -3 * DAY, MINUTE]) {
      ctx.advance(step);
      await runTick(ctx, chores);
    }
    expect(recentFailures(ctx, 0)).toMatchObject([{ message: expect.stringContaining("clock went back by 3d") }]);
  }),
);

test("a refusal or figure dated in the future is not trusted", () => {
  const now = Date.now();
  const read = withSessionReading(NO_USAGE, [{ kind: "weekly", percent: 5 }], now + YEAR);
  const usage = withRefusal(read, { kind: "five_hour" }, now + YEAR);
  expect([now + YEAR, now].map((time) => activeBlocks(usage, time).length)).toEqual([1, 0]);
  expect(usageAge(usage, now)).toBeGreaterThan(STALE_AFTER);
});

test(
  "a clock that is ahead prunes neither the week's samples nor what night jobs have spent",
  inPair(async ({ ctx }) => {
    const codex = { name: "work", home: "/codex" };
    const record = (percent: number) => {
      const readAt = ctx.now();
      updateUsage(ctx, "ann", (usage) => withSessionReading(usage, [{ kind: "weekly", percent }], readAt));
      recordTurn(ctx, codex, { bucket: { id: "codex", readAt, windows: [{ minutes: 7 * 24 * 60, percent }] } });
      recordQuota(ctx, "ann", percent);
    };
    record(5);
    ctx.advance(YEAR);
    record(9);
    ctx.advance(-YEAR);
    expect([
      readReadings(ctx, "ann", WEEKLY)[0]?.percent,
      readReadings(ctx, "codex:/codex", WEEKLY)[0]?.percent,
    ]).toEqual([5, 5]);
    expect(quotaUsed(ctx).get("ann")).toBe(5);
  }),
);
