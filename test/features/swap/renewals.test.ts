import { expect, test } from "bun:test";
import { mkdirSync, readdirSync, rmdirSync } from "node:fs";
import { tryExclusively } from "../../../lib/accounts/logins/exclusive.ts";
import { storageKey } from "../../../lib/accounts/logins/labels.ts";
import { reconcile } from "../../../lib/accounts/logins/reconcile.ts";
import { saveStamp } from "../../../lib/accounts/logins/stamp.ts";
import { freshenLoan } from "../../../lib/accounts/usage/loan.ts";
import { HOUR } from "../../../lib/core/time.ts";
import { readCredentials, writeCredentials } from "../../support/logins.ts";
import { boxWith } from "./account-sandbox.ts";
import { standInSession } from "./fake-session.ts";

/** Does what a client does up to the server's answer, and returns the rest: saving it and letting go of the lock. */
function startRenewal(box) {
  const lock = box.path(".claude/.oauth_refresh.lock");
  mkdirSync(lock);
  const { claudeAiOauth: old } = readCredentials(box);
  const { accessToken, refreshToken, expiresAt } = box.service.tokens.refresh(old.refreshToken);
  return () => {
    writeCredentials(box, { claudeAiOauth: { ...old, accessToken, refreshToken, expiresAt } });
    rmdirSync(lock);
  };
}

test("a loan that a renewal in progress has revoked is replaced once that renewal is saved", async () => {
  await using box = await boxWith({ one: {}, two: {} });
  const finishRenewal = startRenewal(box);
  const freshened = freshenLoan(box.ctx, box.account("one"));
  finishRenewal();
  await freshened;
  const loan = readCredentials(box, box.account("one").home)?.claudeAiOauth;
  expect(box.service.tokens.works(loan?.accessToken)).toBe(true);
});

test("the copy of a login that a killed write of its spare left is deleted when the spare is written", async () => {
  await using box = await boxWith({ one: {} });
  const spare = `${box.ctx.paths.data}/spares/${storageKey(box.account("one").id)}`;
  startRenewal(box)();
  box.write(`${spare}/.credentials.json.123.tmp`, box.read(".claude/.credentials.json"));
  await reconcile(box.ctx);
  expect(readdirSync(spare)).toEqual([".credentials.json"]);
});

test("a prompt on a capped account is sent although a renewal holds the switch up", async () => {
  await using box = await boxWith({ one: { usage: { fiveHour: 100 } }, two: {} });
  const session = standInSession(box);
  const finishRenewal = startRenewal(box);
  expect(await session.prompt()).toBeUndefined();
  finishRenewal();
  await session.cap(session.ctx.now() + HOUR);
  expect(box.switches()).toEqual(["cap: one > two"]);
});

test("the locks of a killed switch stay until its stores have been repaired", async () => {
  await using box = await boxWith({ one: {}, two: {} });
  const lock = `${box.account("two").home}/.oauth_refresh.lock`;
  mkdirSync(lock, 0o500);
  saveStamp(box.ctx, undefined);
  expect(await tryExclusively(box.ctx, 0, async () => box.exists(lock))).toBe(true);
  expect(box.exists(lock)).toBe(false);
});
