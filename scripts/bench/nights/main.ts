// bun run bench:nights [scenario…] [--seed N] [--runs N]
// How much of the quota that would expire a full night queue uses, and how much daytime work that blocks.
import { parseArgs } from "node:util";
import { table } from "../../../lib/core/text.ts";
import { type Outcome, type Scenario, type SetUp, simulate } from "./simulate.ts";

const OFFICE = { startHour: () => 9, level: () => 1 };
const SETTLED = { installed: 0, from: 3, until: 13 };
const SHIFT_DAY = 6 * 7;

const SCENARIOS: Record<string, Scenario> = {
  office: { ...SETTLED, routine: OFFICE },
  "night-owl": { ...SETTLED, routine: { ...OFFICE, startHour: () => 17 } },
  shift: {
    installed: 0,
    from: 6,
    until: 9,
    routine: { startHour: (day) => (day < SHIFT_DAY ? 9 : 12), level: (day) => (day < SHIFT_DAY ? 2 / 3 : 1) },
  },
  "first-week": { installed: 3, from: 3, until: 4, routine: OFFICE },
};

const PLAN_SETS: SetUp["plans"][] = [
  ["Ultra"],
  ["Ultra", "Ultra", "Ultra"],
  ["Ultra", "Max", "Pro"],
  ["Max", "Max", "Max"],
];
const SET_UPS = PLAN_SETS.flatMap((plans) => [0.4, 0.6, 0.8].map((load) => ({ plans, load })));
const TARGET = { leastUsed: 80, meanBlocked: 1, mostBlocked: 2 };

const { values, positionals } = parseArgs({
  options: { seed: { type: "string", default: "1" }, runs: { type: "string", default: "20" } },
  allowPositionals: true,
});
const seeds = Array.from({ length: Number(values.runs) }, (_, index) => Number(values.seed) + index);
const mean = (figures: number[]): number => figures.reduce((sum, figure) => sum + figure) / figures.length;

function measure(setUp: SetUp, scenario: Scenario, hasQueue: boolean): Outcome {
  const runs = seeds.map((seed) => simulate(setUp, scenario, seed, hasQueue));
  return { blocked: mean(runs.map(({ blocked }) => blocked)), expired: mean(runs.map(({ expired }) => expired)) };
}

for (const name of positionals[0] ? positionals : Object.keys(SCENARIOS)) {
  const scenario = SCENARIOS[name];
  if (!scenario) throw new Error(`There is no scenario ${name}. Choose from: ${Object.keys(SCENARIOS).join(", ")}.`);
  const results = SET_UPS.map((setUp) => {
    const [without, queued] = [measure(setUp, scenario, false), measure(setUp, scenario, true)];
    return {
      ...setUp,
      without,
      used: 100 - (100 * queued.expired) / without.expired,
      more: queued.blocked - without.blocked,
    };
  });
  const rows = results.map(({ plans, load, without, used, more }) => [
    plans.join("+"),
    `${load}`,
    ...[without.expired, used].map((share) => `${share.toFixed(0)}%`),
    `${without.blocked.toFixed(1)}%`,
    more.toFixed(2),
  ]);
  const blocked = results.map(({ more }) => more);
  const [used, more, most] = [mean(results.map((result) => result.used)), mean(blocked), Math.max(...blocked)];
  console.log(table([[name, "Load", "Would expire", "Of that, used", "Blocked anyway", "Points more"], ...rows]));
  console.log(`Used ${used.toFixed(1)}%. Blocked ${more.toFixed(2)} points more, and at worst ${most.toFixed(2)}.\n`);
  const isMet = used >= TARGET.leastUsed && more <= TARGET.meanBlocked && most <= TARGET.mostBlocked;
  if (name === "office" && !isMet) process.exitCode = 1;
}
