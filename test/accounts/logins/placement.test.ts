import { expect, test } from "bun:test";
import {
  lstatSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { addCurrentLogin, addSecret } from "../../../lib/accounts/logins/add.ts";
import { readMoves } from "../../../lib/accounts/logins/moves.ts";
import { reconcile } from "../../../lib/accounts/logins/reconcile.ts";
import { setAsideProfiles } from "../../../lib/accounts/logins/spares.ts";
import { switchAccount } from "../../../lib/accounts/logins/switch.ts";
import { removeAccount } from "../../../lib/accounts/remove.ts";
import { credentialsPath, globalConfigPath } from "../../../lib/clients/claude/profile.ts";
import { go, inPair, inWorld, readJson, stateOf, violations, writeJson } from "./setup.ts";

function dataFiles(world) {
  const paths = new Bun.Glob("{homes,spares}/**").scanSync({ cwd: world.ctx.paths.data, dot: true, absolute: true });
  return Object.fromEntries([...paths].map((path) => [path, readFileSync(path, "utf8")]));
}

test(
  "a token that the client renewed comes back after a switch away and back",
  inPair(async (world) => {
    world.refresh(world.shared);
    const renewed = world.oauth(world.shared).refreshToken;
    await go(world, "ann");
    await go(world, "bob");
    expect(world.oauth(world.shared).refreshToken).toBe(renewed);
    expect(violations(world)).toEqual([]);
  }),
);

test(
  "a spent login restored from a backup gives way to the newer one",
  inPair(async (world) => {
    const backup = world.oauth(world.shared);
    world.refresh(world.shared);
    await reconcile(world.ctx);
    world.setOauth(world.shared, backup);
    await reconcile(world.ctx);
    expect(violations(world)).toEqual([]);
  }),
);

test(
  "a renewal counts even when the clock was set back in between",
  inPair(async (world) => {
    world.refresh(world.shared);
    world.setOauth(world.shared, { ...world.oauth(world.shared), expiresAt: 1 });
    await go(world, "ann");
    expect(violations(world)).toEqual([]);
  }),
);

test(
  "signing in over the live account sends its login home",
  inPair(async (world) => {
    world.login(world.shared, "cy");
    expect(await reconcile(world.ctx)).toMatchObject({ live: undefined, unregisteredEmail: "cy@example.com" });
    expect(violations(world)).toEqual([]);
  }),
);

test(
  "a switch registers an unregistered login that it replaces",
  inPair(async (world) => {
    world.login(world.shared, "cy");
    expect(await go(world, "ann")).toMatchObject({ from: { email: "cy@example.com" }, to: { alias: "ann" } });
    expect(violations(world)).toEqual([]);
  }),
);

test(
  "a login that names nobody is set aside before it is overwritten",
  inPair(async (world) => {
    world.login(world.shared, "cy", { anonymous: true });
    world.editConfig(world.shared, { oauthAccount: undefined });
    const { refreshToken } = world.oauth(world.shared);
    await go(world, "ann");
    expect(setAsideProfiles(world.ctx).map((profile) => world.oauth(profile).refreshToken)).toEqual([refreshToken]);
  }),
);

test(
  "a store with only MCP logins signs its account out until the user asks for its spare",
  inPair(async (world) => {
    writeJson(credentialsPath(world.shared), { mcpOAuth: { server: "token" } });
    await reconcile(world.ctx);
    expect([stateOf(world, "ann"), stateOf(world, "bob")]).toEqual(["ok", "signed-out"]);
    await expect(go(world, "bob")).rejects.toThrow("signed out");
    await go(world, "bob", { force: true });
    expect(violations(world)).toEqual([]);
  }),
);

test(
  "a login that the client wiped stays dead until a new sign-in",
  inPair(async (world) => {
    world.valid.delete(world.oauth(world.shared).refreshToken);
    world.refresh(world.shared);
    await go(world, "ann");
    expect(stateOf(world, "bob")).toBe("rejected");
    await expect(go(world, "bob")).rejects.toThrow("rejected");
    world.login(world.home("bob"), "bob");
    await go(world, "bob");
    expect(stateOf(world, "bob")).toBe("ok");
    expect(violations(world)).toEqual([]);
  }),
);

test(
  "MCP logins stay with the profile, and a device token goes with the account",
  inPair(async (world) => {
    world.editStore(world.shared, { mcpOAuth: { first: 1 }, trustedDeviceToken: "bob's" });
    await go(world, "ann");
    expect(readJson(credentialsPath(world.shared))).not.toHaveProperty("trustedDeviceToken");
    world.editStore(world.shared, { mcpOAuth: { first: 1, second: 2 } });
    await go(world, "bob");
    expect(readJson(credentialsPath(world.shared))).toMatchObject({
      mcpOAuth: { first: 1, second: 2 },
      trustedDeviceToken: "bob's",
    });
    expect(readJson(credentialsPath(world.home("bob")))).not.toHaveProperty("mcpOAuth");
  }),
);

test(
  "a config that names the wrong account is repaired from the credential",
  inPair(async (world) => {
    world.editConfig(world.shared, { oauthAccount: world.identity("ann"), theme: "dark" });
    await reconcile(world.ctx);
    expect(readJson(globalConfigPath(world.shared))).toEqual({ oauthAccount: world.identity("bob"), theme: "dark" });
  }),
);

test.each([
  ["the default store", (world) => credentialsPath(world.shared)],
  ["the default config", (world) => globalConfigPath(world.shared)],
  ["the target's store", (world) => credentialsPath(world.home("ann"))],
])("a switch changes nothing when %s is damaged", (_, pathIn) =>
  inWorld(["ann", "bob"], async (world) => {
    writeFileSync(pathIn(world), '{"claudeAiOauth": {"accessToken": "sk-ant-cut');
    const before = dataFiles(world);
    await expect(go(world, "ann")).rejects.toThrow(`${pathIn(world)} is not a JSON object`);
    expect(dataFiles(world)).toEqual(before);
  }),
);

test(
  "a switch keeps a linked config file linked",
  inPair(async (world) => {
    const path = globalConfigPath(world.shared);
    renameSync(path, `${path}.dotfiles`);
    symlinkSync(`${path}.dotfiles`, path);
    await go(world, "ann");
    expect(lstatSync(path).isSymbolicLink()).toBe(true);
    expect(world.named(world.shared)).toBe("ann");
  }),
);

test(
  "a home that was deleted gets its login back on request",
  inPair(async (world) => {
    rmSync(world.home("ann").dir, { recursive: true });
    await go(world, "ann", { force: true });
    expect(violations(world)).toEqual([]);
  }),
);

test(
  "switching to an API key and back keeps the user's own key",
  inPair(async (world) => {
    world.editConfig(world.shared, { primaryApiKey: "sk-ant-api03-own" });
    const { account } = await addSecret(world.ctx, "sk-ant-api03-made-up");
    await switchAccount(world.ctx, account, { trigger: "manual", reason: "test" });
    expect(world.oauth(world.shared)).toBeUndefined();
    expect(readJson(globalConfigPath(world.shared))).toEqual({ primaryApiKey: "sk-ant-api03-made-up" });
    expect(readJson(credentialsPath(setAsideProfiles(world.ctx)[0])).primaryApiKey).toBe("sk-ant-api03-own");
    await go(world, "bob");
    expect(readJson(globalConfigPath(world.shared))).toEqual({ oauthAccount: world.identity("bob") });
    expect(world.valid.has(world.oauth(world.shared).refreshToken)).toBe(true);
  }),
);

test(
  "removing the live account leaves Claude Code signed in",
  inPair(async (world) => {
    await removeAccount(world.ctx, world.account("bob"));
    expect(world.valid.has(world.oauth(world.shared).refreshToken)).toBe(true);
    expect(JSON.stringify(dataFiles(world))).not.toContain("bob/");
    expect(await addCurrentLogin(world.ctx)).toMatchObject({ isNew: true });
  }),
);

test(
  "of several switches away from one account, only the first happens",
  inPair(async (world) => {
    const request = { onlyFrom: world.account("bob"), trigger: "cap" };
    const results = await Promise.all([1, 2, 3].map(() => go(world, "ann", request)));
    expect(results.filter((result) => result.switched)).toHaveLength(1);
    expect(readMoves(world.ctx).filter((move) => move.trigger === "cap")).toHaveLength(1);
  }),
);

test(
  "a lock that names no holder is honoured until it is a minute old",
  inPair(async (world) => {
    const lock = `${world.shared.dir}/.oauth_refresh.lock`;
    const age = (seconds) => utimesSync(lock, new Date(), new Date(Date.now() - seconds * 1000));
    mkdirSync(lock);
    age(40);
    await expect(go(world, "ann", { waitMs: 20 })).rejects.toThrow("has not let go");
    age(70);
    expect(await go(world, "ann")).toMatchObject({ switched: true });
  }),
);
