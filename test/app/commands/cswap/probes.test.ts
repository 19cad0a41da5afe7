import { expect, test } from "bun:test";
import { readUsage, updateUsage } from "../../../../lib/accounts/usage/record.ts";
import { withProbeReading } from "../../../../lib/accounts/usage/usage.ts";
import { DAY, HOUR, MINUTE } from "../../../../lib/core/time.ts";
import { contextIn } from "../../../support/context.ts";
import { expireAccessToken, readCredentials } from "../../../support/logins.ts";
import { Sandbox } from "../../../support/sandbox.ts";
import { waitFor } from "../../../support/wait.ts";
import { cswapJson, register, registered, seat } from "./setup.ts";

const LIST = ["list", "--wait", "60"];

test("twenty lists at once share one probe of each account", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  seat(box, "bob").setUsage({ week: 64 });
  expect((await cswapJson(box, "list", "--cached")).accounts[1]).toMatchObject({
    usageStatus: "unavailable",
    usage: null,
  });
  expect(box.service.log).toEqual([]);
  const lists = await Promise.all(Array.from({ length: 20 }, () => cswapJson(box, ...LIST)));
  expect(lists.map((list) => list.accounts[1].usage?.sevenDay.pct)).toEqual(Array(20).fill(64));
  expect(
    box.service
      .requests("usage")
      .map(({ account }) => account)
      .sort(),
  ).toEqual(["ann", "bob"]);
  expect(box.service.requests("turn")).toEqual([]);
});

test("a slow renewal is saved after the list that started it has ended", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  const { home, id } = registered(box, "bob");
  expireAccessToken(box, home);
  using slow = box.service.hold("refresh");
  expect((await cswapJson(box, "list", "--wait", "0")).accounts[1]).toMatchObject({
    usageStatus: "token_expired",
    loginState: "ok",
  });
  await slow.reached();
  await box.succeed(["cswap", "list", "--wait", "0"]);
  slow.release();
  const ctx = contextIn(box);
  await waitFor(() => readUsage(ctx, id).probe?.succeededAt);
  expect(box.service.requests("refresh")).toHaveLength(1);
  expect(box.service.tokens.works(readCredentials(box, home)?.claudeAiOauth.accessToken ?? "")).toBe(true);
});

test("every usage request comes from the client", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  expireAccessToken(box);
  box.tools.standIn("claude", 'echo "[$CLAUDE_CONFIG_DIR]" >>"$HOME/folders"');
  const { home } = registered(box, "bob");
  await box.succeed(["cswap", ...LIST], { env: { CLAUDE_CONFIG_DIR: home } });
  expect(box.read("folders").trim().split("\n").sort()).toEqual([`[${home}]`, "[]"]);
  expect(box.tools.calls("claude").flat()).not.toContain("auth");
  expect(box.service.log).toEqual([]);
});

test("a throttled probe leaves the figures and the login as they were", async () => {
  await using box = new Sandbox();
  await register(box, "ann");
  const limits = [{ kind: "weekly" as const, percent: 44, resetsAt: Date.now() + DAY }];
  const readAt = Date.now() - 2 * HOUR - MINUTE;
  updateUsage(contextIn(box), registered(box, "ann").id, (usage) => withProbeReading(usage, { limits }, readAt));
  seat(box, "ann").usageThrottled = true;
  expect((await cswapJson(box, ...LIST)).accounts[0]).toMatchObject({
    usageStatus: "unavailable",
    usage: null,
    lastGoodUsage: { sevenDay: { pct: 44 } },
    loginState: "ok",
  });
  const asked = box.service.requests("usage").length;
  expect(asked).toBeGreaterThan(0);
  expect(await box.succeed(["cswap", ...LIST])).toMatch(/as of 2h ago[\s\S]*44%/);
  expect(box.service.requests("usage")).toHaveLength(asked);
});

test("a revoked login is refused until the user signs in again", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  box.service.tokens.revoke(seat(box, "bob"));
  expect((await cswapJson(box, ...LIST)).accounts[1].usageStatus).toBe("relogin_required");
  for (const verb of ["switch", "run"]) {
    const { code, stderr } = await box.run(["cswap", verb, "bob"]);
    expect([code, stderr]).toEqual([1, expect.stringContaining("swap-guard login bob")]);
  }
  box.service.browserAccount = seat(box, "bob");
  await box.succeed(["cswap", "add", "--login"]);
  expect((await cswapJson(box, "switch")).to.number).toBe(2);
});
