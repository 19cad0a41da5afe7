import { expect, test } from "bun:test";
import { poolOf } from "../../../lib/accounts/routing/pools.ts";
import { accountInPools } from "../../../lib/features/fleet/start.ts";
import { boxWith } from "../swap/account-sandbox.ts";

test("work that the live account may not take starts on an account of its pool that can", async () => {
  await using box = await boxWith({ seat: { plan: "team" }, off: {}, full: { usage: { week: 100 } }, free: {} });
  const [seat, full, free] = [box.account("seat"), box.account("full"), box.account("free")];
  const off = { ...box.account("off"), disabled: true };
  const chosen = (...others) => accountInPools(box.ctx, [poolOf(free)], seat, [seat, ...others])?.alias;
  expect([chosen(off, full, free), chosen(off, full), chosen(off)]).toEqual(["free", "full", undefined]);
});
