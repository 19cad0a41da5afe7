import { expect, test } from "bun:test";
import { mkdirSync, readdirSync, rmdirSync } from "node:fs";
import { storageKey } from "../../../lib/accounts/logins/labels.ts";
import { reconcile } from "../../../lib/accounts/logins/reconcile.ts";
import { freshenLoan } from "../../../lib/accounts/usage/loan.ts";
import { HOUR } from "../../../lib/core/time.ts";
import { readCredentials, writeCredentials } from "../../support/logins.ts";
import { deskWith } from "./account-sandbox.ts";
import { standInSession } from "./fake-session.ts";

/** Does what a client does up to the server's answer, and returns the rest: saving it and letting go of the lock. */
function startRenewal(desk) {
  const lock = desk.path(".claude/.oauth_refresh.lock");
  mkdirSync(lock);
  const { claudeAiOauth: old } = readCredentials(desk);
  const { accessToken, refreshToken, expiresAt } = desk.service.tokens.refresh(old.refreshToken);
  return () => {
    writeCredentials(desk, { claudeAiOauth: { ...old, accessToken, refreshToken, expiresAt } });
    rmdirSync(lock);
  };
}

test("a loan that a renewal in progress has revoked is replaced once that renewal is saved", async () => {
  await using desk = await deskWith({ one: {}, two: {} });
  const finishRenewal = startRenewal(desk);
  const freshened = freshenLoan(desk.ctx, desk.account("one"));
  finishRenewal();
  await freshened;
  const loan = readCredentials(desk, desk.account("one").home)?.claudeAiOauth;
  expect(desk.service.tokens.works(loan?.accessToken)).toBe(true);
});

test("the copy of a login that a killed write of its spare left is deleted when the spare is written", async () => {
  await using desk = await deskWith({ one: {} });
  const spare = `${desk.ctx.paths.data}/spares/${storageKey(desk.account("one").id)}`;
  startRenewal(desk)();
  desk.write(`${spare}/.credentials.json.123.tmp`, desk.read(".claude/.credentials.json"));
  await reconcile(desk.ctx);
  expect(readdirSync(spare)).toEqual([".credentials.json"]);
});

test("a prompt on a capped account is sent although a renewal holds the switch up", async () => {
  await using desk = await deskWith({ one: { usage: { fiveHour: 100 } }, two: {} });
  const session = standInSession(desk);
  const finishRenewal = startRenewal(desk);
  expect(await session.prompt()).toBeUndefined();
  finishRenewal();
  await session.cap(session.ctx.now() + HOUR);
  expect(desk.switches()).toEqual(["cap: one > two"]);
});
