import { expect, test } from "bun:test";
import { utimesSync } from "node:fs";
import refreshInBackground from "../../../lib/accounts/codex/refresh.ts";
import { readRolloutTail } from "../../../lib/clients/codex/rollout.ts";
import { withoutColour } from "../../../lib/core/text.ts";
import { HOUR } from "../../../lib/core/time.ts";
import { describeNoRoom } from "../../../lib/features/swap/room.ts";
import { codexRows } from "../../../lib/views/statusline/codex-rows.ts";
import { link } from "../../app/install/helpers.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { codexWith, homeOf, limit, listed, tokenCount } from "./setup.ts";

const rollout = (home: string, name = "a") => `${home}/sessions/2027/01/02/rollout-${name}.jsonl`;

test("the context fill read from a rollout matches Codex's footer", () => {
  const box = new Sandbox({ kit: false });
  const decoy = `${JSON.stringify({ timestamp: "", payload: { type: "message", name: "token_count" } })}\n{"token_count`;
  const fill = (tokens: number) => readRolloutTail(box.write("r.jsonl", tokenCount(tokens) + decoy)).fill?.percent;
  expect([5000, 20_000, 160_000, 300_000].map(fill)).toEqual([0, 3, 60, 100]);
});

test("each account's row shows the figures of its own newest rollout", async () => {
  await using box = new Sandbox();
  const ctx = contextIn(box);
  const resumed = tokenCount(1, { primary: limit(12.5, 300), secondary: limit(34, 10_080, 90_030) });
  box.write(rollout(".codex"), resumed);
  for (let later = 0; later < 8; later++) {
    utimesSync(box.write(rollout(".codex", `z${later}`), tokenCount(1, { primary: limit(1, 300) }, 5000)), 5, 5);
  }
  box.write(rollout(".codex", "b"), tokenCount(1, { limit_id: "x", limit_name: "Spark\x1b", primary: limit(5, 1440) }));
  box.write(rollout(homeOf("weekly")), tokenCount(1, { primary: limit(99.9, 10_080), secondary: null }));
  link(box, `${homeOf("sharing")}/sessions`, box.path(".codex/sessions"));
  box.write(".codex-accounts/.active", "weekly\n");
  await refreshInBackground(ctx);

  const rows = ["↳ codex weekly* week 99% ↻ 1h 0m", "↳ codex primary 5h 12% · week 34% · Spark 1d 5% ↻ 1d 1h"];
  expect(codexRows(ctx, withoutColour)).toBe(rows.join("\n"));
  const drawn = (env = {}) => box.succeed(["statusline"], { stdin: "{}", env: { NO_COLOR: "1", ...env } });
  expect(await drawn()).toContain("↳ codex weekly* week 99%");
  expect(await drawn({ SWAP_HIDE_CODEX: "1" })).not.toContain("codex");
  ctx.advance(2.5 * HOUR);
  expect(codexRows(ctx, withoutColour)).toStartWith("↳ codex weekly* week 0% 2h old\n");
});

test("more accounts than rows share the last one", async () => {
  await using box = new Sandbox({ kit: false });
  for (const name of "abcde") box.write(rollout(homeOf(name)), tokenCount(1, { primary: limit(7, 300) }));
  await refreshInBackground(contextIn(box));
  expect(codexRows(contextIn(box), withoutColour)?.split("\n")[2]).toBe("↳ codex c 5h 7% | d 5h 7% | e 5h 7%");
});

test("Codex is suggested only while one of its accounts has room", async () => {
  await using box = new Sandbox();
  const ctx = contextIn(box);
  const advice = () => describeNoRoom(ctx, { account: undefined, obstacles: [] } as never, undefined);
  expect(advice()).toBe("No Claude account has room.");
  const service = await codexWith(box, "bob");
  expect(advice()).toEndWith("To go on in Codex, type: /handoff codex");

  service.account("ann").windows = [{ percent: 100, minutes: 300, resetsAt: Date.now() + HOUR }];
  for (let round = 0; round < 3; round++) await refreshInBackground(contextIn(box));
  expect(service.paths.filter((path) => path.endsWith("/wham/usage"))).toHaveLength(2);
  expect(advice()).toContain("run `codex-swap use bob` and type: /handoff codex");
  await box.succeed(["codex-swap", "remove", "bob", "--yes"]);
  expect(advice()).toBe("No Claude account has room.");
});

test("a failed probe of Codex is not repeated at once", async () => {
  await using box = new Sandbox();
  await codexWith(box);
  box.tools.standIn("codex", "exit 1");
  for (let round = 0; round < 2; round++) {
    expect(await listed(box)).toMatchObject([{ loggedIn: true, login: "unknown", windows: [] }]);
  }
  expect(box.tools.calls("codex")).toHaveLength(1);
});
