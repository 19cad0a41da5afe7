// Logouts, removals, logins in doubt, paused lock holders and other machines.
import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { addCurrentLogin, addSecret } from "../../../lib/accounts/logins/add.ts";
import { isSameMachine } from "../../../lib/accounts/logins/machine.ts";
import { reconcile } from "../../../lib/accounts/logins/reconcile.ts";
import { saveLogin } from "../../../lib/accounts/logins/renewal.ts";
import { setAsideProfiles } from "../../../lib/accounts/logins/spares.ts";
import { switchAccount } from "../../../lib/accounts/logins/switch.ts";
import { removeAccount } from "../../../lib/accounts/remove.ts";
import { isRenewing } from "../../../lib/clients/claude/locks.ts";
import { credentialsPath } from "../../../lib/clients/claude/profile.ts";
import { acquireMutex } from "../../../lib/core/mutex.ts";
import { HOUR } from "../../../lib/core/time.ts";
import { go, inPair, inWorld, stateOf, violations } from "./setup.ts";

const setAsideTokens = (world) => setAsideProfiles(world.ctx).map((profile) => world.oauth(profile).refreshToken);

test(
  "a logout outlasts a switch, until the next sign-in",
  inPair(async (world) => {
    world.logout(world.shared);
    await go(world, "ann");
    world.refresh(world.shared);
    await reconcile(world.ctx);
    expect(stateOf(world, "bob")).toBe("signed-out");
    world.login(world.home("bob"), "bob");
    await go(world, "bob");
    expect(violations(world)).toEqual([]);
  }),
);

test(
  "a store that was only away for a while is no logout",
  inPair(async (world) => {
    const bobs = world.oauth(world.shared);
    rmSync(credentialsPath(world.shared));
    await reconcile(world.ctx);
    world.setOauth(world.shared, bobs);
    await reconcile(world.ctx);
    world.login(world.shared, "cy");
    await reconcile(world.ctx);
    expect(violations(world)).toEqual([]);
  }),
);

test(
  "a logout parks a setup token",
  inPair(async (world) => {
    const { account } = await addSecret(world.ctx, "sk-ant-oat01-made-up");
    await switchAccount(world.ctx, account, { trigger: "manual", reason: "test" });
    world.logout(world.shared);
    expect((await reconcile(world.ctx)).live).toBeUndefined();
    expect(world.oauth(world.shared)).toBeUndefined();
  }),
);

test(
  "a switch sets a removed account's login aside, and only an add brings the account back",
  inPair(async (world) => {
    const { refreshToken } = world.oauth(world.shared);
    await removeAccount(world.ctx, world.account("bob"));
    await go(world, "ann");
    expect([world.account("bob"), setAsideTokens(world)]).toEqual([undefined, [refreshToken]]);
    world.login(world.shared, "bob");
    expect(await addCurrentLogin(world.ctx)).toMatchObject({ isNew: true });
  }),
);

test(
  "a login that can be no renewal is not named after a config that is behind",
  inPair(async (world) => {
    world.setOauth(world.shared, { ...world.oauth(world.shared), refreshTokenExpiresAt: Date.UTC(2100, 0, 9) });
    await reconcile(world.ctx);
    world.login(world.shared, "cy", { anonymous: true });
    world.editConfig(world.shared, { oauthAccount: world.identity("bob") });
    expect((await reconcile(world.ctx)).live).toBeUndefined();
    world.editConfig(world.shared, { oauthAccount: world.identity("cy") });
    expect((await reconcile(world.ctx)).unregisteredEmail).toBe("cy@example.com");
    expect(violations(world)).toEqual([]);
  }),
);

test("where nothing tells a renewal from a stranger, the earlier login is set aside", () =>
  inWorld([], async (world) => {
    world.login(world.shared, "ann", { anonymous: true });
    await addCurrentLogin(world.ctx);
    world.refresh(world.shared);
    await reconcile(world.ctx);
    const { refreshToken } = world.oauth(world.shared);
    world.login(world.shared, "cy", { anonymous: true });
    world.editConfig(world.shared, { oauthAccount: world.identity("ann") });
    await reconcile(world.ctx);
    expect(setAsideTokens(world)).toEqual([refreshToken]);
  }));

test(
  "a renewal is set aside while a suspended overkit process keeps its spare from being written",
  inPair(async (world) => {
    using _suspended = await acquireMutex(world.ctx, "logins");
    world.refresh(world.shared);
    await saveLogin(world.ctx, 10);
    expect(setAsideTokens(world)).toEqual([world.oauth(world.shared).refreshToken]);
  }),
);

const linuxOnly = test.if(process.platform === "linux");

linuxOnly.each([
  ["runs", { pid: process.pid }, [true, true]],
  ["has died", { pid: process.pid, procStart: "1" }, [false, false]],
  ["is in a container", { pid: 1, procStart: "1", pidSpace: "box#pid:[1]" }, [true, false]],
])("an old lock whose holder %s counts for ten minutes or hours, or not at all", (_, owner, expected) =>
  inWorld(["ann"], async (world) => {
    using _client = world.pauseInRefresh(world.shared, owner);
    expect([0, 9 * HOUR].map((later) => isRenewing(world.shared, Date.now() + later))).toEqual(expected);
  }),
);

test.each([
  ["a renamed machine", { name: "new" }, true],
  ["a home restored under another path", { folder: 2 }, true],
  ["a rebuilt container on the same volume", { id: undefined, name: "new", cards: [] }, true],
  ["a machine with a new network card", { cards: ["other"] }, true],
  ["a cloned disk", { id: "other" }, false],
  ["a cloned disk that keeps the id", { name: "new", cards: ["other"] }, false],
  ["a copy in a container of the same image", { name: "new", folder: 2 }, false],
])("whether %s is the same machine", (_, change, isSame) => {
  const known = { id: "id", name: "laptop", folder: 1, cards: ["wifi"] };
  expect(isSameMachine(known, { ...known, ...change })).toBe(isSame);
});
