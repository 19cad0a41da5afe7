// Stores that are shared, copied, damaged or out of reach.
import { expect, test } from "bun:test";
import { cpSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { addCurrentLogin, adoptFolder } from "../../../lib/accounts/logins/add.ts";
import { exclusively, tryExclusively } from "../../../lib/accounts/logins/exclusive.ts";
import { prepareHome } from "../../../lib/accounts/logins/home.ts";
import { readLabels, storageKey } from "../../../lib/accounts/logins/labels.ts";
import { reconcile } from "../../../lib/accounts/logins/reconcile.ts";
import { readRoster } from "../../../lib/accounts/logins/roster.ts";
import { settleExclusively } from "../../../lib/accounts/logins/settle.ts";
import { mayHaveCrashed, savedStamp } from "../../../lib/accounts/logins/stamp.ts";
import { readUnclaimed } from "../../../lib/accounts/logins/unclaimed.ts";
import { removeAccount } from "../../../lib/accounts/remove.ts";
import { credentialsPath, globalConfigPath, profileAt } from "../../../lib/clients/claude/profile.ts";
import { go, inPair, inWorld, readJson, stateOf, violations } from "./setup.ts";

const folder = (world) => profileAt(join(world.ctx.paths.home, ".claude-work"));

async function adopted(world, name) {
  world.login(folder(world), name);
  await adoptFolder(world.ctx, folder(world).dir);
  return folder(world);
}

function replaceWithLink(path, target) {
  rmSync(path, { recursive: true, force: true });
  symlinkSync(target, path);
}

test(
  "a repair keeps the locks that its caller has taken",
  inPair(async (world) => {
    const home = world.home("ann");
    const isHeld = await tryExclusively(world.ctx, 0, async (lock) => {
      lock([home]);
      await settleExclusively(world.ctx, lock);
      return existsSync(`${home.dir}/.oauth_refresh.lock`);
    });
    expect(isHeld).toBe(true);
  }),
);

test(
  "a default store that is a link into the live account's home keeps the whole login",
  inPair(async (world) => {
    replaceWithLink(credentialsPath(world.shared), credentialsPath(await adopted(world, "cy")));
    await reconcile(world.ctx);
    expect(violations(world)).toEqual([]);
  }),
);

test(
  "a default folder that has become a link to an adopted one is not reduced to a loan",
  inPair(async (world) => {
    replaceWithLink(world.shared.dir, (await adopted(world, "cy")).dir);
    await reconcile(world.ctx);
    expect(world.valid.has(world.oauth(world.shared).refreshToken)).toBe(true);
    await expect(go(world, "ann")).rejects.toThrow("the same folder");
  }),
);

test.each([
  ["a registered login", true],
  ["the default profile's unregistered login", false],
])("a folder with a copy of %s is not adopted under the name in its config", (_, isRegistered) =>
  inWorld([], async (world) => {
    world.login(world.shared, "ann", { anonymous: true });
    if (isRegistered) await addCurrentLogin(world.ctx);
    world.editConfig(folder(world), { oauthAccount: world.identity("cy") });
    cpSync(credentialsPath(world.shared), credentialsPath(folder(world)));
    await expect(adoptFolder(world.ctx, folder(world).dir)).rejects.toThrow("a copy of");
    expect(world.account("cy")).toBeUndefined();
  }),
);

test(
  "nobody is advised to give up a login for a spent copy of it",
  inPair(async (world) => {
    cpSync(world.home("ann").dir, folder(world).dir, { recursive: true });
    world.refresh(world.home("ann"));
    const error = await adoptFolder(world.ctx, folder(world).dir).catch((thrown) => thrown);
    expect(error.message).toContain("a copy of");
    expect(error.fix).not.toContain("cswap remove");
  }),
);

test(
  "a home's damaged config does not keep a login that names its owner from being used",
  inPair(async (world) => {
    world.refresh(world.home("ann"));
    writeFileSync(globalConfigPath(world.home("ann")), "{");
    await go(world, "ann");
    expect(violations(world)).toEqual([]);
  }),
);

test(
  "an account is usable again once its damaged config is fixed",
  inPair(async (world) => {
    const config = globalConfigPath(world.home("ann"));
    world.login(world.home("ann"), "ann", { anonymous: true });
    renameSync(config, `${config}.good`);
    writeFileSync(config, "{");
    await reconcile(world.ctx);
    expect(stateOf(world, "ann")).toBe("unreadable");
    renameSync(`${config}.good`, config);
    await reconcile(world.ctx);
    expect(stateOf(world, "ann")).toBe("ok");
  }),
);

test.each([
  ["its home's store", (world) => credentialsPath(world.home("bob"))],
  ["the default config", (world) => globalConfigPath(world.shared)],
])("the live login outlasts a sign-in over it, although it was renewed while %s was damaged", (_, pathIn) =>
  inWorld(["ann", "bob"], async (world) => {
    const [path, good] = [pathIn(world), readJson(pathIn(world))];
    writeFileSync(path, "{");
    world.refresh(world.shared);
    await reconcile(world.ctx);
    writeFileSync(path, JSON.stringify(good));
    world.login(world.shared, "cy");
    await reconcile(world.ctx);
    expect(violations(world)).toEqual([]);
  }),
);

test(
  "an adopted folder that is out of reach stops no other account, and can be removed",
  inPair(async (world) => {
    const { dir } = await adopted(world, "cy");
    replaceWithLink(dir, dir);
    await reconcile(world.ctx);
    expect(stateOf(world, "cy")).toBe("unreadable");
    await go(world, "ann");
    await removeAccount(world.ctx, world.account("cy"));
    expect(violations(world)).toEqual([]);
  }),
);

test(
  "a login is kept when one with no owner replaces it under the same config",
  inPair(async (world) => {
    const bobs = { ...world.oauth(world.shared), refreshTokenExpiresAt: Date.UTC(2100, 0, 9) };
    world.setOauth(world.shared, bobs);
    await reconcile(world.ctx);
    world.login(world.shared, "cy", { anonymous: true });
    world.setOauth(world.shared, { ...world.oauth(world.shared), refreshTokenExpiresAt: Date.UTC(2100, 0, 20) });
    world.editConfig(world.shared, { oauthAccount: world.identity("bob") });
    await reconcile(world.ctx);
    expect((await readUnclaimed(world.ctx)).map(({ found }) => found.login.record.claudeAiOauth)).toEqual([bobs]);
  }),
);

test(
  "a loan holds no refresh token of any kind",
  inPair(async (world) => {
    world.editStore(world.shared, { designOauth: { accessToken: "short", refreshToken: "single-use" } });
    await reconcile(world.ctx);
    expect(JSON.stringify(readJson(credentialsPath(world.home("bob"))))).not.toContain("refreshToken");
    await go(world, "ann");
    expect(readJson(credentialsPath(world.home("bob"))).designOauth.refreshToken).toBe("single-use");
  }),
);

test(
  "an unregistered login is not shown under the address of the one before it",
  inPair(async (world) => {
    world.login(world.shared, "cy");
    world.editConfig(world.shared, { oauthAccount: world.identity("bob") });
    expect((await reconcile(world.ctx)).unregisteredEmail).toBe("");
  }),
);

test(
  "an account's label follows a change of its address",
  inPair(async (world) => {
    world.editConfig(world.shared, { oauthAccount: { ...world.identity("bob"), emailAddress: "rob@example.com" } });
    await reconcile(world.ctx);
    expect(readLabels(world.ctx).map(({ account }) => account.email)).toContain("rob@example.com");
  }),
);

test(
  "removing an account also deletes the copy that a killed write left",
  inPair(async (world) => {
    const spare = join(world.ctx.paths.data, "spares", storageKey(world.account("ann").id));
    cpSync(`${spare}/.credentials.json`, `${spare}/.credentials.json.123.tmp`);
    await removeAccount(world.ctx, world.account("ann"));
    expect(readdirSync(spare)).toEqual([]);
  }),
);

test(
  "work under the locks is always followed by a full reconcile",
  inPair(async ({ ctx, shared }) => {
    await removeAccount(ctx, readRoster(ctx).accounts.at(-1));
    expect([mayHaveCrashed(ctx), savedStamp(ctx)]).toEqual([false, undefined]);
    expect(await exclusively(ctx, async (lock) => lock([shared]) && mayHaveCrashed(ctx))).toBe(true);
  }),
);

test(
  "an adopted folder that the default profile links into keeps its empty folders",
  inPair(async (world) => {
    const { dir } = await adopted(world, "cy");
    mkdirSync(`${dir}/skills`);
    symlinkSync(`${dir}/skills`, `${world.shared.dir}/skills`);
    await prepareHome(world.ctx, readRoster(world.ctx).accounts.at(-1));
    expect(readdirSync(`${world.shared.dir}/skills`)).toEqual([]);
  }),
);
