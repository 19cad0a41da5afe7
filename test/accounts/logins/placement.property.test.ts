import { expect, spyOn, test } from "bun:test";
import * as fc from "fast-check";
import { addCurrentLogin } from "../../../lib/accounts/logins/add.ts";
import { planPlacement, unregisteredStores } from "../../../lib/accounts/logins/placement.ts";
import { reconcile } from "../../../lib/accounts/logins/reconcile.ts";
import { saveLogin } from "../../../lib/accounts/logins/renewal.ts";
import { readRoster } from "../../../lib/accounts/logins/roster.ts";
import { applyStep } from "../../../lib/accounts/logins/settle.ts";
import { saveStamp } from "../../../lib/accounts/logins/stamp.ts";
import { surveyStores } from "../../../lib/accounts/logins/survey.ts";
import { removeAccount } from "../../../lib/accounts/remove.ts";
import * as files from "../../../lib/core/files.ts";
import { go, inWorld, ownerOf, violations } from "./setup.ts";

const name = fc.constantFrom("ann", "bob", "cy", "di");
const place = fc.nat(4);
const crash = fc.record({ after: fc.nat(5), thenRefresh: fc.option(place) });
const event = fc.oneof(
  fc.record({ type: fc.constant("add") }),
  fc.record({ type: fc.constant("switch"), name, crash: fc.option(crash, { freq: 2 }) }),
  fc.record({ type: fc.constant("switch"), name, refreshFirst: place, crash: fc.option(crash, { freq: 2 }) }),
  fc.record({ type: fc.constant("refresh"), place, crash: fc.option(crash, { freq: 2 }) }),
  fc.record({ type: fc.constant("login"), name, place, anonymous: fc.boolean(), crash: fc.option(crash, { freq: 2 }) }),
  fc.record({ type: fc.constant("renewWhileIdle"), name, place, anonymous: fc.boolean() }),
  fc.record({ type: fc.constantFrom("logout", "remove"), name, place }),
  fc.record({ type: fc.constant("pauseClient"), name, place }),
  fc.record({ type: fc.constant("pauseSwitch"), name, place: fc.nat(2), write: fc.nat(3) }),
);

const profileAt = (world, index) => world.profiles()[index] ?? world.shared;

// Carries out only the first writes of a plan. A client may then renew a token before overkit runs again.
async function crashDuring(world, target, { after, thenRefresh }) {
  const survey = await surveyStores(world.ctx, readRoster(world.ctx));
  if (unregisteredStores(survey).length > 0) return;
  saveStamp(world.ctx, undefined);
  for (const step of planPlacement(survey, target).steps.slice(0, after)) await applyStep(world.ctx, step);
  if (thenRefresh !== null) world.refresh(profileAt(world, thenRefresh));
}

// Overkit is paused in its nth write for so long that a client takes its locks and renews a login.
function pauseInWrite(world, { write, place }) {
  const { writeAtomic } = files;
  const profile = profileAt(world, place);
  let writes = 0;
  return spyOn(files, "writeAtomic").mockImplementation((...args) => {
    if (writes++ === write) world.pauseInRefresh(profile)[Symbol.dispose]();
    writeAtomic(...args);
  });
}

async function switchTo(world, name, user, waitMs) {
  if (world.account(name) && !user.signedOut.has(name)) await go(world, name, { waitMs });
}

function signIn(world, profile, { name, anonymous }, user) {
  world.login(profile, name, { anonymous });
  user.signedOut.delete(name);
}

const PLAYS = {
  async add(world, _, user) {
    user.removed.delete((await addCurrentLogin(world.ctx))?.account.email);
  },
  async switch(world, { name, refreshFirst, crash }, user) {
    if (refreshFirst !== undefined) world.refresh(profileAt(world, refreshFirst));
    if (!crash) await switchTo(world, name, user);
    else if (!user.signedOut.has(name)) await crashDuring(world, world.account(name), crash);
  },
  async refresh(world, { place, crash }) {
    world.refresh(profileAt(world, place));
    if (crash) await crashDuring(world, undefined, crash);
  },
  async login(world, event, user) {
    signIn(world, profileAt(world, event.place), event, user);
    if (event.crash) await crashDuring(world, undefined, event.crash);
  },
  async renewWhileIdle(world, event, user) {
    const profile = profileAt(world, event.place);
    world.refresh(profile);
    const env = { ...world.ctx.env, CLAUDE_CONFIG_DIR: profile.isDefault ? undefined : profile.dir };
    await saveLogin({ ...world.ctx, env });
    signIn(world, profile, event, user);
  },
  async logout(world, { place, name }, user) {
    const profile = profileAt(world, place);
    const token = world.oauth(profile)?.refreshToken;
    world.logout(profile);
    if (token) user.signedOut.add(ownerOf(token));
    await switchTo(world, name, user);
  },
  async remove(world, { name }, user) {
    const account = world.account(name);
    if (!account) return;
    await removeAccount(world.ctx, account);
    user.removed.add(account.email);
  },
  async pauseClient(world, { place, name }, user) {
    using _client = world.pauseInRefresh(profileAt(world, place));
    await switchTo(world, name, user, 0).catch((error) => expect(error.type).toBe("ClaudeCodeLockTimeout"));
  },
  async pauseSwitch(world, event, user) {
    using _pause = pauseInWrite(world, event);
    await switchTo(world, event.name, user);
  },
};

test("whatever users and clients do, and wherever a process stops, each login works and is in one place", async () => {
  const holds = fc.asyncProperty(fc.array(event, { minLength: 10, maxLength: 30 }), (events) =>
    inWorld(["ann", "bob"], async (world) => {
      const user = { signedOut: new Set(), removed: new Set() };
      for (const next of events) {
        await PLAYS[next.type](world, next, user);
        const { accounts } = await reconcile(world.ctx);
        expect(violations(world, user.signedOut)).toEqual([]);
        expect(accounts.filter(({ email }) => user.removed.has(email))).toEqual([]);
      }
    }),
  );
  await fc.assert(holds, { numRuns: Number(process.env.RUNS ?? 40) });
});
