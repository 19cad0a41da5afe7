import { expect, test } from "bun:test";
import { activeAccount } from "../../../lib/accounts/codex/accounts.ts";
import { callerAccount, primaryAccount } from "../../../lib/clients/codex/homes.ts";
import { link } from "../../app/install/helpers.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";

test("a CODEX_HOME with its links resolved still names its account", async () => {
  await using box = new Sandbox({ kit: false });
  box.write("disk/work/version.json", "");
  link(box, ".codex-accounts", box.path("disk"));
  box.env.CODEX_HOME = box.path("disk/work");
  const ctx = contextIn(box);
  expect([callerAccount(ctx).name, primaryAccount(ctx).home]).toEqual(["work", box.path(".codex")]);
});

test.each([
  ["WORK\r\n", "work"],
  ["side", "Side"],
  ["Primary\n", "primary"],
])("a marker written by hand as %j selects %s", async (marker, name) => {
  await using box = new Sandbox({ kit: false });
  for (const home of ["work", "Side"]) box.write(`.codex-accounts/${home}/version.json`, "");
  box.write(".codex-accounts/.active", marker);
  expect(activeAccount(contextIn(box)).name).toBe(name);
});
