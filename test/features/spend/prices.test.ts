import { expect, test } from "bun:test";
import { listPlans, unknownPlanKeys } from "../../../lib/features/spend/plans.ts";
import { metered } from "../../support/metered.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { replyRow } from "../../support/transcripts.ts";
import { column, spend, TRANSCRIPT } from "./spend.ts";

const CASES = {
  "one-hour writes": [10, { cacheWrite1h: 1e6 }],
  "five-minute writes": [6.25, { cacheWrite5m: 1e6 }],
  "writes with no split": [6.25, { cacheWrite5m: 1e6, usage: { cache_creation: undefined } }],
  "the model's own read price": [0.2, { model: "claude-fable-5-2", cacheRead: 1e6 }],
  "a dated id": [5, { model: "claude-haiku-4-5-20251001", output: 1e6 }],
  "Bedrock's id": [5, { model: "anthropic.claude-haiku-4-5-20251001-v1:0", output: 1e6 }],
  "its global endpoint": [25, { model: "global.anthropic.claude-opus-4-6-v1[1m]", output: 1e6 }],
  "a regional one": [
    27.5,
    { model: "arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-opus-4-6-v1", output: 1e6 },
  ],
  "a regional one before 4.5": [15, { model: "us.anthropic.claude-sonnet-4-20250514-v1:0", output: 1e6 }],
  "Vertex's id": [15, { model: "claude-3-5-sonnet-v2@20241022", output: 1e6 }],
  "a router's id": [15, { model: "anthropic/claude-4.6-sonnet-20260217", output: 1e6 }],
  "an older model's long prompt": [28.5, { model: "claude-sonnet-4-5", input: 1e6, output: 1e6 }],
  "fast mode": [8, { model: "claude-opus-5-6", input: 1e6, usage: { speed: "fast" } }],
  "inference in the US": [5.5, { input: 1e6, usage: { inference_geo: "us" } }],
  "web searches": [0.030025, { output: 1, usage: { server_tool_use: { web_search_requests: 3 } } }],
  "a prompt at the long-prompt step": [0.51, { model: "claude-haiku-5-5", input: 1e5, output: 1e6 }],
  "a prompt past it": [2.55000005, { model: "claude-haiku-5-5", input: 1e5, cacheRead: 1, output: 1e6 }],
};

test("each class of tokens and each surcharge has its price", async () => {
  await using box = new Sandbox();
  const cases = Object.entries(CASES);
  box.write(TRANSCRIPT, cases.map(([id, [, reply]]) => replyRow({ id, session: id, ...reply })).join(""));
  expect(column((await spend(box)).bySession, "costUsd")).toEqual(
    Object.fromEntries(cases.map(([name, [usd]]) => [name, usd])),
  );
});

test("fast mode at an unknown price makes the sum partial", async () => {
  await using box = new Sandbox();
  box.write(TRANSCRIPT, replyRow({ id: "1", input: 1e6, usage: { speed: "fast" } }));
  expect((await spend(box)).total).toMatchObject({ costUsd: 5, partial: true });
});

test("an unknown model is unpriced until the user prices it, which needs no transcript", async () => {
  await using box = new Sandbox();
  box.write(
    TRANSCRIPT,
    replyRow({ id: "1", input: 1e6 }) + replyRow({ id: "2", model: "claude-opus-4-9", output: 2e6 }),
  );
  expect(await spend(box)).toMatchObject({
    total: { costUsd: 5, partial: true },
    unpriced: ["claude-opus-4-9"],
    byModel: { "claude-opus-4-9": { output: 2e6, costUsd: null } },
  });
  const text = await box.succeed(["swap-guard", "spend"]);
  expect(text).toMatch(/claude-opus-4-9 .* 2.0M .* unpriced/);
  expect(text).toContain("The total is partial");

  box.write(TRANSCRIPT, "");
  const prices = '[spend.prices."Claude-Opus-4-9"]\noutput = 3\n[spend.prices.claude-opus-4-6]\ninput = 1\n';
  box.write(".config/overkit/config.toml", prices);
  expect((await spend(box)).total).toMatchObject({ costUsd: 7, partial: false });

  box.write(".config/overkit/config.toml", prices.replace("output", "outptu"));
  expect(await box.run(["swap-guard", "spend"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("$7.00"),
    stderr: expect.stringMatching(/spend.prices in .*config.toml/),
  });
});

test("a plan's price comes from its tier, unless the user names the account or the plan", () => {
  const account = (number, subscription, tier, more = {}) =>
    metered(number, { login: { presence: "present", subscription, tier }, ...more }).account;
  const accounts = [
    account(1, "max", "default_claude_max_20x", { disabled: true }),
    account(2, "max", "default_claude_max_5x", { alias: "Work" }),
    account(3, "pro", "default_claude_ai"),
    account(4, "team", "default_claude_max_5x"),
    account(5, undefined, undefined, { kind: "apiKey" }),
  ];
  const prices = (own) => listPlans(accounts, own).map((plan) => plan.monthlyUsd);
  expect(prices({})).toEqual([200, 100, 20, undefined]);
  expect(prices({ work: 0, team: 150, 3: 17, "codex:main": 25 })).toEqual([200, 0, 17, 150, 25]);
  expect(unknownPlanKeys(accounts, { work: 1, wrok: 1, enterprise: 1, "codex:main": 1 })).toEqual(["wrok"]);
});
