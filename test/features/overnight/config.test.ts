import { afterAll, expect, test } from "bun:test";
import { HOUR } from "../../../lib/core/time.ts";
import { latestOpening, parseDay, parseTimeOfDay } from "../../../lib/features/overnight/calendar.ts";
import { readConfig } from "../../../lib/features/overnight/config.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";

const box = new Sandbox({ kit: false });
afterAll(() => box[Symbol.asyncDispose]());

function read(toml: string) {
  box.write(".overnight/config.toml", toml);
  return readConfig(contextIn(box));
}

test("the defaults are claude-overnight's", () => {
  const limits = {
    startMax: 20,
    stopAt: undefined,
    weeklyMax: 100,
    timeoutMinutes: 15,
    repoTimeoutMinutes: 45,
    maxAttempts: 2,
  };
  expect(read("")).toMatchObject({ start: 60, end: 420, model: "sonnet", opensPage: true, ...limits });
});

test.each(['"1:00"', '"01:00"', '"1am"', '" 1 A.M. "', '"1.00"', "01:00:00", "1"])(
  "start = %s is one at night",
  (time) => {
    expect(read(`\uFEFF[Window]\r\nSTART = ${time}\r\n`).start).toBe(60);
  },
);

test("a time of day is parsed only when it is valid", () => {
  expect(["12am", "12pm", "24:00", "11:30pm"].map(parseTimeOfDay)).toEqual([0, 720, 0, 1410]);
  expect(["13pm", "0am", "25:00", "1:60", "", "late"].map(parseTimeOfDay)).toEqual(Array(6).fill(undefined));
});

test.each([
  ['[window]\n\nstrat = "1am"', /line 3: there is no setting window.strat/],
  ['[window]\nend = "7am"\nstart = "25:00"', /line 3: window.start must be a time/],
  ["[run]\n[limits]\n# stop_utilization = 1\nstop_utilization = 160", /line 4: .* from 0 to 100, not 160/],
  ['\nmodel = "opus"', /line 2: there is no setting model/],
  ['[run]\nmodel = "opus."', /line 2: run.model must be a model/],
  ["\nrun = { max_attempts = 0 }", /line 2: run.max_attempts/],
  ['[run]\nextra_args = ["--dangerously-skip-permissions"]', /line 2: run.extra_args/],
  ['[run]\nextra_args = ["--setting-sources=user"]', /line 2: run.extra_args/],
  ["[run]\nextra_args = [\n]\n[window]\nstart = 1am\nend = 7", /line 5/],
])("%j is refused with its line", (toml, message) => {
  expect(() => read(toml)).toThrow(message);
});

test("a relative day is resolved to a date", () => {
  const sunday = new Date(2027, 0, 31, 23).getTime();
  const days = ["Tomorrow", "sun", "3d", "2027-2-1", "2027-02-30", "01/02/2027", "soon"].map((day) =>
    parseDay(day, sunday),
  );
  expect(days).toEqual(["2027-02-01", "2027-02-07", "2027-02-03", "2027-02-01", undefined, undefined, undefined]);
});

test("a window may cross midnight", () => {
  const at = (day: number, hour: number) => new Date(2027, 0, day, hour).getTime();
  for (const now of [at(9, 23), at(10, 5), at(10, 22)]) {
    expect(latestOpening({ start: 23 * 60, end: 6 * 60 }, now)).toEqual({ opensAt: at(9, 23), closesAt: at(10, 6) });
  }
});

test("a window survives a daylight saving change", async () => {
  const cases = [
    [60, 420, "2027-03-14T12:00"],
    [60, 420, "2027-11-07T12:00"],
    [120, 180, "2027-03-14T12:00"],
  ];
  const script = `import { latestOpening } from ${JSON.stringify(Bun.resolveSync("../../../lib/features/overnight/calendar.ts", import.meta.dir))};
    const openings = ${JSON.stringify(cases)}.map(([start, end, at]) => latestOpening({ start, end }, Date.parse(at)));
    console.log(JSON.stringify(openings.map((one) => [new Date(one.closesAt).getHours(), one.closesAt - one.opensAt])));`;
  const output = await box.succeed([process.execPath, "-e", script], { env: { TZ: "America/New_York" } });
  expect(JSON.parse(output)).toEqual([
    [7, 5 * HOUR],
    [7, 7 * HOUR],
    [4, HOUR],
  ]);
});
