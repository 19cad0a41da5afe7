// A machine with a token server and clients that behave as Claude Code does, for driving the login code in-process.
import { mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { loginState } from "../../../lib/accounts/logins/account.ts";
import { addCurrentLogin } from "../../../lib/accounts/logins/add.ts";
import { readRoster } from "../../../lib/accounts/logins/roster.ts";
import { switchAccount } from "../../../lib/accounts/logins/switch.ts";
import { credentialsPath, defaultProfile, globalConfigPath, profileAt } from "../../../lib/clients/claude/profile.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";

export function readJson(path) {
  try {
    return JSON.parse(readFileSync(path, "utf8"));
  } catch (error) {
    if (error.code === "ENOENT") return {};
    throw error;
  }
}

export function writeJson(path, value) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify(value));
}

export class World {
  /** Refresh tokens that the server would accept. Each starts with its owner's name. */
  valid = new Set();
  #serial = 0;

  constructor(ctx) {
    this.ctx = ctx;
    this.shared = defaultProfile(ctx);
  }

  account(name) {
    return readRoster(this.ctx).accounts.find((account) => account.email === `${name}@example.com`);
  }

  home(name) {
    return profileAt(this.account(name).home);
  }

  profiles() {
    return [this.shared, ...readRoster(this.ctx).accounts.map((account) => profileAt(account.home))];
  }

  oauth(profile) {
    return readJson(credentialsPath(profile)).claudeAiOauth;
  }

  identity(name) {
    return { accountUuid: name, organizationUuid: `org-${name}`, emailAddress: `${name}@example.com`, fullName: name };
  }

  named(profile) {
    return readJson(globalConfigPath(profile)).oauthAccount?.accountUuid;
  }

  /** `/login`. Logins from before the client recorded ids are `anonymous`. */
  login(profile, name, { anonymous = false } = {}) {
    const ids = anonymous ? {} : { accountUuid: name, organizationUuid: `org-${name}` };
    this.setOauth(profile, { ...this.#issue(name), subscriptionType: "max", ...ids });
    this.editConfig(profile, { oauthAccount: this.identity(name) });
  }

  /** A spent token gets the login wiped. */
  refresh(profile) {
    const oauth = this.oauth(profile);
    if (!oauth?.refreshToken) return;
    const wiped = { accessToken: "", refreshToken: "", expiresAt: 0 };
    const next = this.valid.delete(oauth.refreshToken) ? this.#issue(ownerOf(oauth.refreshToken)) : wiped;
    this.setOauth(profile, { ...oauth, ...next });
  }

  /** `/logout`, which revokes the login. */
  logout(profile) {
    this.valid.delete(this.oauth(profile)?.refreshToken);
    rmSync(credentialsPath(profile), { force: true });
    this.editConfig(profile, { oauthAccount: undefined });
  }

  /**
   * A client breaks the profile's locks as stale, spends the refresh token, and is paused for ten minutes before it
   * saves the next. Disposing resumes it. Like the real one, it drops the new token if the store has changed.
   */
  pauseInRefresh(profile, owner = { pid: process.pid }) {
    const locks = [`${profile.dir}/.oauth_refresh.lock`, `${profile.dir}.lock`];
    const ownerFile = `${locks[0]}.owner`;
    const release = () => [...locks, ownerFile].map((path) => rmSync(path, { recursive: true, force: true }));
    release();
    for (const lock of locks) {
      mkdirSync(lock);
      utimesSync(lock, new Date(), new Date(Date.now() - 600_000));
    }
    writeJson(ownerFile, owner);
    const spent = this.oauth(profile)?.refreshToken;
    const next = this.valid.delete(spent) && this.#issue(ownerOf(spent));
    const resume = () => {
      if (next && this.oauth(profile)?.refreshToken === spent)
        this.setOauth(profile, { ...this.oauth(profile), ...next });
      release();
    };
    return { [Symbol.dispose]: resume };
  }

  setOauth(profile, claudeAiOauth) {
    this.editStore(profile, { claudeAiOauth });
  }

  editStore(profile, fields) {
    writeJson(credentialsPath(profile), { ...readJson(credentialsPath(profile)), ...fields });
  }

  editConfig(profile, fields) {
    writeJson(globalConfigPath(profile), { ...readJson(globalConfigPath(profile)), ...fields });
  }

  #issue(name) {
    const serial = ++this.#serial;
    this.valid.add(`${name}/refresh-${serial}`);
    const expiresAt = Date.UTC(2100, 0) + serial;
    return { accessToken: `${name}/access-${serial}`, refreshToken: `${name}/refresh-${serial}`, expiresAt };
  }
}

export function ownerOf(token) {
  return token.split("/")[0];
}

/** Each way in which the stores break the rule of one working refresh token in one place, under its own name. */
export function violations(world, signedOut = new Set()) {
  const { accounts, live } = readRoster(world.ctx);
  const found = [];
  for (const account of accounts) {
    const name = account.email.split("@")[0];
    const home = world.oauth(profileAt(account.home));
    const whole = account === live ? world.oauth(world.shared) : home;
    if (signedOut.has(name)) {
      if (whole?.refreshToken || stateOf(world, name) !== "signed-out") found.push(`${name} is signed in again`);
      continue;
    }
    if (!world.valid.has(whole?.refreshToken)) found.push(`${name} has lost its login`);
    else if (ownerOf(whole.refreshToken) !== name) found.push(`${name} holds ${whole.refreshToken}`);
    if (account !== live) continue;
    if (home?.refreshToken) found.push(`the home of live ${name} holds a refresh token`);
    if (home?.accessToken !== whole?.accessToken) found.push(`the loan of ${name} is stale`);
    if (world.named(world.shared) !== name) found.push(`the default profile names ${world.named(world.shared)}`);
  }
  const tokens = world.profiles().flatMap((profile) => world.oauth(profile)?.refreshToken || []);
  if (new Set(tokens).size !== tokens.length) found.push("two stores hold one refresh token");
  return found;
}

/** Runs `work` in a throwaway home where these accounts are registered and the last is live. */
export async function inWorld(names, work) {
  await using box = new Sandbox({ kit: false });
  // The file store on every system: the keychain has tests of its own.
  const world = new World(contextIn(box, { platform: "linux", env: { OVERKIT_SECURITY: undefined } }));
  for (const name of names) {
    world.login(world.shared, name);
    await addCurrentLogin(world.ctx, { alias: name });
  }
  await work(world);
}

export const inPair = (work) => () => inWorld(["ann", "bob"], work);

export const go = (world, name, request) =>
  switchAccount(world.ctx, world.account(name), { trigger: "manual", reason: "test", ...request });

export const stateOf = (world, name) => loginState(world.account(name), Date.now());
