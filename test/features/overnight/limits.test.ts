import { expect, test } from "bun:test";
import { HOUR } from "../../../lib/core/time.ts";
import { DEFAULT_CONFIG } from "../../../lib/features/overnight/config.ts";
import { limitReached } from "../../../lib/features/overnight/limits.ts";
import { MONDAY, outlooksOf, seat } from "../../accounts/forecast/helpers.ts";
import { job } from "./helpers.ts";

const late = (time: string) => `its 5-hour window would still run at ${time}`;

type Given = { hour?: number; config?: object; isForced?: boolean; isFiller?: boolean; underWay?: string[] };

test.each<[object, Given, string | undefined]>([
  [{ week: 90, hours: 4 }, {}, undefined],
  [{ week: 90, hours: 4 }, { config: { weeklyMax: 80 } }, "week at 90%"],
  [{ week: 60, hours: 120 }, {}, "week has no spare before Jan 16 02:00"],
  [{ week: 60, hours: 120 }, { isForced: true }, undefined],
  [{ week: 70, hours: 4, fields: { reservedPercent: 30 } }, { isForced: true }, "the last 30% of its week is reserved"],
  [{ fiveHour: 0 }, { hour: 4 }, undefined],
  [{ fiveHour: 0 }, { hour: 4.5 }, late("09:00")],
  [{}, { hour: 4.5 }, undefined],
  [{ fiveHour: 0 }, { hour: 3, config: { readyBy: 7 * 60 } }, late("07:00")],
  [{ fiveHour: 0 }, { hour: 3, config: { start: 23 * 60, readyBy: 7 * 60 } }, late("07:00")],
  [{ fiveHour: 0 }, { hour: 23, config: { start: 0, end: 0, readyBy: 60 } }, undefined],
  [{ fiveHour: 70 }, { underWay: ["one"] }, undefined],
  [{ fiveHour: 70 }, { underWay: ["one"], config: { start: 0, end: 0 } }, "5h at 70%"],
  [{ fiveHour: 70 }, { underWay: ["one"], config: { stopAt: 60 } }, "5h at 70%"],
  [{ hours: 20 }, { isFiller: true }, undefined],
  [{ hours: 40 }, { isFiller: true }, "no quota is about to expire"],
])(
  "an account with %j and a job with %j: %s",
  (figures, { hour = 2, config, isForced, isFiller, underWay }, expected) => {
    const now = MONDAY + hour * HOUR;
    const one = seat("one", now, { week: 10, hours: 30, ...figures });
    const limits = { now, isForced, underWay, config: { ...DEFAULT_CONFIG, ...config }, poolsOf: () => ["personal"] };
    expect(limitReached(job("a", { isFiller }), one, { ...limits, outlooks: outlooksOf(now, [[one]]) })).toBe(expected);
  },
);
