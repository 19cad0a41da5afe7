import { expect } from "bun:test";
import { readdirSync } from "node:fs";
import { readRoster } from "../../../../lib/accounts/logins/roster.ts";
import { contextIn } from "../../../support/context.ts";
import { accountIn, readCredentials } from "../../../support/logins.ts";

/** Checks that each account has one working refresh token, in the right place, and returns who is live. */
export function expectLoginsIntact(box) {
  const { accounts, live } = readRoster(contextIn(box));
  for (const account of accounts) {
    const dir = account === live ? undefined : account.home;
    expect(box.service.tokens.works(readCredentials(box, dir).claudeAiOauth.refreshToken)).toBe(true);
    expect([accountIn(box, dir), accountIn(box, account.home)]).toEqual([account.alias, account.alias]);
  }
  expect(readCredentials(box, live.home).claudeAiOauth.refreshToken).toBeUndefined();
  expect(box.readJson(".claude.json").oauthAccount.emailAddress).toBe(live.email);
  // Notes hold no secret, and the tick prunes what a kill leaves among them.
  const files = readdirSync(box.home, { recursive: true }).filter((path) => !path.includes("/notes/"));
  expect(files.filter((path) => /\.(lock|tmp)$/.test(path))).toEqual([]);
  return live.alias;
}
