// The fixtures are claude-swap's own output. Each field in them must be here too, with the same type.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { DAY } from "../../../../lib/core/time.ts";
import error from "../../../fixtures/claude-swap/error.json";
import list from "../../../fixtures/claude-swap/list.json";
import status from "../../../fixtures/claude-swap/status.json";
import switched from "../../../fixtures/claude-swap/switch.json";
import stayed from "../../../fixtures/claude-swap/switch-noop.json";
import { Sandbox } from "../../../support/sandbox.ts";
import { cswapJson, register, seat } from "./setup.ts";

function shapeOf(sample: unknown): object {
  if (Array.isArray(sample)) return sample.map(shapeOf);
  if (typeof sample === "string") return expect.any(String);
  if (typeof sample === "number") return expect.any(Number);
  if (typeof sample === "boolean") return expect.any(Boolean);
  return (sample && Object.fromEntries(Object.entries(sample).map(([key, value]) => [key, shapeOf(value)]))) as object;
}

// Matching puts the matchers into what it is given, so it gets a copy.
const expectShape = (actual: object, sample: object) => expect(structuredClone(actual)).toMatchObject(shapeOf(sample));

let box: Sandbox;

beforeAll(async () => {
  box = new Sandbox();
  await register(box, "work");
  const work = seat(box, "work");
  work.setUsage({ fiveHour: 71, week: { percent: 18, resetsAt: Date.now() + DAY }, Fable: 73 });
  work.extraUsage = { used: 1250, limit: 5000 };
  await box.succeed(["cswap", "add-token", "--slot", "4"], { stdin: box.service.tokens.apiKey(work) });
  await box.succeed(["cswap", "--add-token", "-"], { stdin: box.service.tokens.setupToken(work) });
  await box.succeed(["cswap", "disable", "5"]);
});

afterAll(() => box[Symbol.asyncDispose]());

test("list and status have claude-swap's fields and values", async () => {
  const listed = await cswapJson(box, "--list", "--wait", "60");
  expectShape(listed, list);
  expect(listed.accounts.slice(1)).toMatchObject(list.accounts.slice(1));
  expect(listed.accounts[0].usage).toMatchObject({
    fiveHour: { pct: 71, resetsAt: expect.stringMatching(/^\d{4}-.*:\d\d\+00:00$/) },
    sevenDay: { pct: 18, expectedPct: 85.7, aheadOfPace: false, willLastToReset: true },
    spend: list.accounts[0]?.usage?.spend,
    scoped: [{ name: "Fable", pct: 73 }],
  });
  expectShape(await cswapJson(box, "status"), status);
});

test("every outcome of a switch is reported in claude-swap's form", async () => {
  const moved = await cswapJson(box, "--switch-to", "5");
  expectShape(moved, switched);
  expect(moved).toMatchObject({ switched: true, strategy: "direct", reason: "switched", from: { number: 1 } });
  const again = await box.run(["cswap", "switch", "5", "--json"]);
  expectShape(JSON.parse(again.stdout), stayed);
  expect([again.code, JSON.parse(again.stdout).reason]).toEqual([0, "already-active"]);
  expect((await cswapJson(box, "switch", "5", "--force")).reason).toBe("activated");
  // A token's plan is unknown, so it is a pool of its own.
  expect(await cswapJson(box, "--switch")).toMatchObject({ switched: false, reason: "no-valid-target" });
  await box.succeed(["overkit", "config", "set", "pools.join", "all"]);
  expect(await cswapJson(box, "--switch")).toMatchObject({ strategy: "rotation", to: { number: 1 } });

  const failed = await box.run(["cswap", "switch", "nobody", "--json"]);
  expectShape(JSON.parse(failed.stdout), error);
  expect([failed.code, JSON.parse(failed.stdout).error.type]).toEqual([1, error.error.type]);
  expect((await cswapJson(box, "switch", "9")).error.type).toBe("AccountNotFoundError");
});
