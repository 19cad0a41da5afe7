import { expect, test } from "bun:test";
import { poolOf } from "../../../lib/accounts/routing/pools.ts";
import { accountInPools } from "../../../lib/features/fleet/start.ts";
import { boxWith } from "../swap/account-sandbox.ts";

test("work that the live account may not take starts on an account of its pool that can", async () => {
  await using desk = await boxWith({ seat: { plan: "team" }, off: {}, full: { usage: { week: 100 } }, free: {} });
  const [seat, full, free] = [desk.account("seat"), desk.account("full"), desk.account("free")];
  const off = { ...desk.account("off"), disabled: true };
  const chosen = (...others) => accountInPools(desk.ctx, [poolOf(free)], seat, [seat, ...others])?.alias;
  expect([chosen(off, full, free), chosen(off, full), chosen(off)]).toEqual(["free", "full", undefined]);
});
