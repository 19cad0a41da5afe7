import { afterAll, beforeAll, expect, test } from "bun:test";
import { markRejected } from "../../../lib/accounts/logins/roster.ts";
import { readContextFill } from "../../../lib/accounts/usage/context-fill.ts";
import { withoutColour } from "../../../lib/core/text.ts";
import { DAY, HOUR } from "../../../lib/core/time.ts";
import { accountRows } from "../../../lib/views/statusline/account-rows.ts";
import { registerNext } from "../../app/commands/cswap/setup.ts";
import { limits, StatuslineSandbox } from "./sandbox.ts";

const box = new StatuslineSandbox();
afterAll(() => box[Symbol.asyncDispose]());
beforeAll(async () => {
  await box.register("personal", "old", "new", "work");
  box.probed("work", [71, 18, 73]);
  box.probed("personal", [10, 95, 100], Date.now() - 2.5 * HOUR);
  markRejected(box.ctx, box.account("old"));
});

const context = (tokens: number, size: number) => ({
  context_window: {
    context_window_size: size,
    current_usage: { input_tokens: 1000, cache_read_input_tokens: tokens - 1000 },
  },
});

test("shows the session, its meters and each other account", async () => {
  const rows = (await box.render(context(84_000, 200_000))).trimEnd().split("\n");
  expect(rows).toEqual([
    expect.stringMatching(
      /^Fable 5\.2 \(medium\) \| project \| 👤 work \[4\/4\] ↻ \w{3} \w{3} \d+ \d\d:\d\d \(1d \dh\)$/,
    ),
    expect.stringMatching(
      /^ctx \[████░{6}\] 42% \| 5h \[█{7}░░░\] 71% ↻ 1h 5\dm \| week \[██░{8}\] 18% \| Fable \[█{7}░░░\] 73%$/,
    ),
    expect.stringMatching(/^↳ personal \[1\] 5h 10% · week 95% out in \dh \d+m · Fable 100% ↻ .* 2h old$/),
    "↳ old [2] ⚠ relogin",
    "↳ new [3] usage unknown",
  ]);
});

test("turns yellow at 50% and red at 80%, unless NO_COLOR is set", async () => {
  for (const [percent, code] of [
    [49, 32],
    [50, 33],
    [79, 33],
    [80, 31],
  ] as const) {
    const text = await box.render(context(percent * 1000, 100_000), { env: { NO_COLOR: undefined } });
    expect(text).toContain(`\x1b[${code}m${percent}%`);
  }
  expect(await box.render()).not.toContain("\x1b");
});

test("measures the context against the session's own window and passes it on to hooks", async () => {
  expect(await box.render(context(31_000, 200_000))).toMatch(/ctx \S+ 16%/);
  expect(await box.render({ session_id: "s", ...context(200_000, 1e6) })).toMatch(/ctx \S+ 20%/);
  expect(readContextFill(box.ctx, "s")).toMatchObject({ tokens: 200_000, windowSize: 1e6, model: "claude-fable-5-2" });
  expect(await box.render(context(250_000, 200_000))).toContain("ctx 250k |");
  expect(await box.render({ context_window: { current_usage: null } })).toContain("ctx ? |");
});

test.each([160, 100, 80, 60, 40, 24])("fits %d columns and keeps the account", async (columns) => {
  const text = await box.render(
    { workspace: { current_dir: `/${"漢字".repeat(30)}` } },
    { env: { COLUMNS: `${columns}` } },
  );
  for (const row of text.split("\n")) expect(Bun.stringWidth(row)).toBeLessThanOrEqual(columns - 4);
  expect(text).toContain("👤 work [4/4]");
  if (columns >= 40) expect(text).toMatch(/ctx.* 2%.*71%.*18%/);
});

test("hidden accounts stay hidden even when the settings file breaks", async () => {
  expect(await box.render({}, { env: { SWAP_HIDE_OTHERS: "1" } })).not.toContain("personal");
  box.write(".config/overkit/config.toml", '\ufeff[Statusline]\r\nhide = "Others, git"\r\n');
  expect(await box.render()).not.toContain("personal");
  box.write(".config/overkit/config.toml", "[broken");
  const broken = await box.render();
  expect(broken).toContain("mistake in config.toml");
  expect(broken).not.toContain("personal");
  box.write(".config/overkit/config.toml", "");
});

test.each([
  "",
  "{",
  "null",
  "[]",
  "\0\xff",
  '{"model":7,"cwd":"/a\\u0000b","rate_limits":{"five_hour":{"used_percentage":-1}}}',
])("still shows the accounts for the input %j", async (stdin) =>
  expect(await box.render({}, { stdin })).toMatch(/👤 work.*\nctx \? \| 5h \S+ 71%/),
);

test("still shows the session when its own folder cannot be used", async () => {
  const text = await box.render({}, { env: { OVERKIT_HOME: box.write("a-file", "") } });
  expect(text).toMatch(/^Fable 5\.2 \(medium\) \| project \| ⚠ overkit doctor\nctx \S+ 2%/);
});

test("takes no code or variables from the project", async () => {
  box.write("project/bunfig.toml", 'preload = ["./preload.js"]');
  box.write("project/preload.js", 'require("fs").writeFileSync("ran", "")');
  box.write("project/.env", "SWAP_HIDE_OTHERS=1");
  expect(await box.render()).toContain("personal");
  expect(box.exists("project/ran")).toBe(false);
});

test("only running interactive sessions are counted", async () => {
  const entries = [
    [process.pid, "cli"],
    [box.start(["sleep", "60"]).pid, "sdk-cli"],
    [2 ** 30, "cli"],
  ];
  for (const [pid, entrypoint] of entries)
    box.writeJson(`.claude/sessions/${pid}.json`, { pid, entrypoint, sessionId: "s" });
  expect(await box.render()).toContain("| 1 session |");
});

test("with more accounts than rows, shows those with most room and counts the rest", () => {
  const now = Date.now();
  const accounts = Array.from({ length: 29 }, (_, index) => ({
    account: { ...box.account(index < 2 ? "old" : "work"), alias: `a${index}`, number: index },
    usage: {
      blocks: [],
      windows: [{ kind: "five_hour" as const, percent: 105 - index, resetsAt: now + DAY, readAt: now }],
    },
  }));
  expect(accountRows({ width: 100, paint: withoutColour, now, clock: String }, accounts, { rows: 3 })).toEqual([
    "↳ a28 [28] 5h 77% ↻ 1d 0h",
    "↳ a27 [27] 5h 78% ↻ 1d 0h",
    "↳ 27 more · 21 with room · 4 full · 2 ⚠ relogin",
  ]);
});

test("a plan without a 5-hour limit has no meter for one, before its first reply or after", async () => {
  await using own = new StatuslineSandbox();
  await registerNext(own, "ultra", { plan: "ultra" });
  own.writeJson(`.claude/sessions/${process.pid}.json`, { pid: process.pid, sessionId: "s", startedAt: Date.now() });
  const client = { env: { CLAUDE_PID: String(process.pid) } };
  const meters = async (fields = {}) => (await own.render({ session_id: "s", ...fields }, client)).split("\n")[1];
  expect(await meters()).toMatch(/^ctx [^|]*\| week \?$/);
  const rate_limits = { seven_day: limits(1, 0, 40).seven_day };
  expect(await meters({ rate_limits })).toMatch(/^ctx [^|]*\| week \S+ 40%/);
});

test("a narrow row drops the forecasts before the time at which a full account frees up", () => {
  const now = Date.now();
  const windows = [
    { kind: "five_hour" as const, percent: 100, resetsAt: now + 2 * HOUR, readAt: now },
    { kind: "weekly" as const, percent: 90, resetsAt: now + 3 * DAY, readAt: now },
  ];
  const accounts = [{ account: box.account("work"), usage: { blocks: [], windows } }];
  expect(accountRows({ width: 40, paint: withoutColour, now, clock: String }, accounts, { rows: 3 })).toEqual([
    "↳ work [4] 5h 100% ↻ 2h 0m · week 90%",
  ]);
});
