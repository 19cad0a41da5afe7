import { expect, test } from "bun:test";
import { markRejected } from "../../../lib/accounts/logins/roster.ts";
import { readContextFill } from "../../../lib/accounts/usage/context-fill.ts";
import { readUsage, updateUsage } from "../../../lib/accounts/usage/record.ts";
import { withBlock } from "../../../lib/accounts/usage/usage.ts";
import type { StatuslineInput } from "../../../lib/clients/claude/statusline-input.ts";
import { DAY, HOUR } from "../../../lib/core/time.ts";
import { attribute, type LastRender } from "../../../lib/views/statusline/attribution.ts";
import { logIn } from "../../support/logins.ts";
import { limits, replies, StatuslineSandbox } from "./sandbox.ts";

async function sandboxOnWork() {
  const box = new StatuslineSandbox();
  await box.register("personal", "work");
  box.probed("personal", [10, 20, 37]);
  box.probed("work", [50, 40, 95]);
  box.writeJson(`.claude/sessions/${process.pid}.json`, { pid: process.pid, sessionId: "s", startedAt: Date.now() });
  return box;
}

const client = { env: { CLAUDE_PID: String(process.pid) } };
const meters = (text: string) =>
  text
    .split("\n")[1]
    ?.match(/\d+%|\?/g)
    ?.slice(1)
    .join(" ");

test("after a swap the old account's figures are neither shown nor recorded, also after /clear", async () => {
  await using box = await sandboxOnWork();
  const old = { session_id: "s", rate_limits: limits(2, 70, 45) };
  expect(meters(await box.render(old, client))).toBe("70% 45% 95%");
  await box.succeed(["cswap", "switch", "personal"]);
  expect(await box.render(old, client)).toContain("👤 personal");
  expect(meters(await box.render({ ...old, ...replies(1), rate_limits: limits(2, 72, 46) }, client))).toBe(
    "10% 20% 37%",
  );
  expect(readContextFill(box.ctx, "s")?.accountId).toBe(box.account("work").id);
  expect(meters(await box.render({ session_id: "t", rate_limits: limits(2, 72, 46) }, client))).toBe("10% 20% 37%");
  expect(meters(await box.render({ session_id: "t", ...replies(1), rate_limits: limits(1, 12, 21) }, client))).toBe(
    "12% 21% 37%",
  );
  expect(readContextFill(box.ctx, "t")?.accountId).toBe(box.account("personal").id);
  expect(box.window("personal", "five_hour")?.percent).toBe(12);
});

test("an idle session lowers no figure, renews no age and does not undo a probe", async () => {
  await using box = await sandboxOnWork();
  const busy = { rate_limits: limits(2, 58, 40) };
  await box.render(busy, client);
  const recorded = box.window("work", "five_hour");
  expect(meters(await box.render({ session_id: "idle", rate_limits: limits(2, 54, 40) }))).toBe("58% 40% 95%");
  await box.render(busy, client);
  expect(box.window("work", "five_hour")).toEqual(recorded);
  box.probed("work", [30, 40, 95]);
  expect(meters(await box.render(busy, client))).toBe("30% 40% 95%");
});

test("only a new reply clears an account's refusal and rejection", async () => {
  await using box = await sandboxOnWork();
  const { id } = box.account("work");
  updateUsage(box.ctx, id, (usage) => withBlock(usage, { kind: "credits", at: Date.now() - HOUR }));
  markRejected(box.ctx, box.account("work"));
  for (const _ of [1, 2]) expect(await box.render(replies(3), client)).toContain("⚠");
  expect(await box.render(replies(4), client)).not.toContain("⚠");
  expect(readUsage(box.ctx, id).blocks).toEqual([]);
  expect(box.account("work").rejected).toBeUndefined();
});

test("a session in another config folder shows the account it is on", async () => {
  await using box = await sandboxOnWork();
  const inFolder = (dir: string, fields = {}) =>
    box.render({ session_id: dir, ...fields }, { env: { CLAUDE_CONFIG_DIR: dir } });
  expect(await inFolder(box.account("personal").home)).toMatch(
    /👤 personal \[1\/2\] pinned.*\n.*Fable \S+ 37%\n↳ work/,
  );
  logIn(box, box.service.addAccount("guest", { email: "guest@example.com" }), "elsewhere");
  const text = await inFolder(box.path("elsewhere"), { rate_limits: limits(2, 99, 98) });
  expect(text).toContain("👤 guest@example.com");
  expect(meters(text)).toBe("99% 98%");
  expect(await box.render({ rate_limits: limits(2, 99, 98) }, { env: { ANTHROPIC_AUTH_TOKEN: "made-up" } })).toContain(
    "👤 token",
  );
  expect(box.window("work", "weekly")?.percent).toBe(40);
  await box.register("blank");
  expect(meters(await box.render({ session_id: "new" }))).toBe("? ?");
});

const NOW = 100 * DAY;
const week = (percent: number, resetsAt = NOW + DAY) => [{ kind: "weekly" as const, percent, resetsAt }];
const onOld: LastRender = {
  sessionId: "s",
  limits: week(40),
  replyMark: "1",
  requestMs: 0,
  servedBy: "old",
  repliedAt: 0,
  activeAt: 0,
};

test.each<[string, Partial<StatuslineInput>, string]>([
  ["began after the swap", { requestMs: 5000 }, "new"],
  ["was in flight during the swap", { requestMs: 12_000 }, "old"],
  ["ended before the swap but is only now drawn", { requestMs: 1000, cachedAt: NOW - 11_000 }, "old"],
  ["was refused, so that nothing tells when it began", { replyMark: "1", limits: week(100) }, "old"],
  ["belongs to a resumed session", { sessionId: "t", requestMs: 5000 }, "old"],
])("with weeks that end together, a request that %s", (_, fields, payerId) => {
  const input = { sessionId: "s", limits: week(41), replyMark: "2", requestMs: 0, ...fields };
  const current = { payerId: "new", since: NOW - 10_000, weekEndsAt: NOW + DAY };
  const { seen, readAt } = attribute(input, onOld, { current, now: NOW });
  expect([seen.servedBy, readAt !== undefined]).toEqual([payerId, payerId === "new"]);
});
