import { expect, test } from "bun:test";
import { readCalibration } from "../../../lib/accounts/forecast/read.ts";
import { sum } from "../../../lib/core/sum.ts";
import { localTime } from "../../../lib/core/time.ts";
import { calibrateForecast } from "../../../lib/features/spend/calibrate.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { replyRow } from "../../support/transcripts.ts";
import { append, spend, TRANSCRIPT } from "./spend.ts";

test("the ledger gives the forecast the working hours once it spans two weeks", async () => {
  await using box = new Sandbox();
  const ctx = contextIn(box);
  const hoursAfterWorkOn = async (daysAgo: number[]) => {
    for (const days of daysAgo)
      append(box, TRANSCRIPT, replyRow({ id: `${days}`, output: 1000, at: localTime(Date.now(), -days, 22 * 60) }));
    await spend(box);
    calibrateForecast(ctx);
    return readCalibration(ctx)?.hours;
  };
  expect(await hoursAfterWorkOn([1, 2, 3])).toBeUndefined();
  const hours = (await hoursAfterWorkOn([9, 20])) ?? [];
  expect(sum(hours.filter((_, hour) => hour % 24 === 22))).toBeWithin(0.9, 0.92);
});
