import { afterAll, beforeAll, expect, test } from "bun:test";
import { DAY, HOUR, MINUTE, SECOND } from "../../../lib/core/time.ts";
import { openClaude } from "../../support/claude.ts";
import { logIn } from "../../support/logins.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { waitFor } from "../../support/wait.ts";
import { StatuslineSandbox } from "./sandbox.ts";

const box = new StatuslineSandbox();
afterAll(() => box[Symbol.asyncDispose]());
beforeAll(async () => {
  await box.register("personal", "work");
  box.probed("work", [71, 18, 73]);
  box.probed("personal", [10, 30, 5]);
});

const configure = (settings: object) =>
  box.write(
    ".config/overkit/config.toml",
    ["[statusline]", ...Object.entries(settings).map(([key, value]) => `${key} = ${JSON.stringify(value)}`)].join("\n"),
  );
const cache = (ms: number) => ({ prompt_cache: { ttl: "1h", expires_at: (Date.now() + ms) / 1000 } });

test.each([
  ["one-line", /^Fable.*👤 work.*ctx.*5h.*week.*\n$/],
  ["Two-Lines", /^Fable.*👤 work.*\nctx.*5h.*week.*\n$/],
  ["full", /^Fable.*\nctx.*\n↳ personal.*\n$/],
  [
    "week, folder others context / model",
    /^week \S+ 18% \| project\n↳ personal.*\nctx \S+ 2%\nFable 5.2 \(medium\)\n$/,
  ],
])("the layout %s, also in ASCII at any width", async (layout, rows) => {
  configure({ layout });
  expect(await box.render()).toMatch(rows);
  configure({ layout, ascii: true });
  for (const columns of [200, 80, 18]) {
    const text = await box.render(cache(HOUR), { env: { COLUMNS: `${columns}` } });
    expect(text).toMatch(/^[ -~\n]+$/);
    for (const row of text.split("\n")) expect(row.length).toBeLessThanOrEqual(columns - 4);
  }
});

test("a misspelt segment is refused with the real names, and one in the file leaves the last good layout", async () => {
  for (const command of ["overkit config set statusline.layout", "statusline preview", "statusline segment"]) {
    const { code, stderr } = await box.run([...command.split(" "), "account weak"]);
    expect(code).not.toBe(0);
    expect(stderr).toMatch(/context,\s+5h,\s+week/);
  }
  configure({ layout: "one-line" });
  await box.render();
  configure({ layout: "oneline" });
  expect(await box.render()).toMatch(/^Fable.*week.*mistake in config.toml.*\n$/);
});

test.each([120, 100, 80, 70])("at %d columns the bars keep their size whatever the figures", async (columns) => {
  configure({});
  const sizes = new Set();
  for (const [figures, age] of [
    [[5, 5, 5], 0],
    [[100, 95, 100], 0],
    [[60, 95, 99], HOUR],
  ] as const) {
    box.probed("work", [...figures], Date.now() - age);
    const row = (await box.render({}, { env: { COLUMNS: `${columns}` } })).split("\n")[1] ?? "";
    expect(/5h [^|]*↻/.test(row)).toBe(figures[0] >= 50);
    sizes.add(String(row.match(/[█░]+/g)?.map((cells) => cells.length)));
  }
  expect([...sizes]).toEqual([{ 120: "10,10,10,10", 70: "undefined" }[columns] ?? "5,5,5"]);
  box.probed("work", [71, 18, 73]);
});

test("counts the prompt cache down", async () => {
  configure({ layout: "cache" });
  expect(await box.render(cache(42.9 * MINUTE))).toBe("cache 42m\n");
  expect(await box.render(cache(55 * SECOND))).toMatch(/^cache \d+s\n$/);
  expect(await box.render(cache(-DAY))).toBe("cache cold\n");
  expect(await box.render()).toBe("\n");
});

test("single segments work with Claude Code's input or none, and the preview shows every preset", async () => {
  configure({});
  box.holdRefresh();
  const env = { NO_COLOR: "1", COLUMNS: "20" };
  const segment = (names: string, stdin = "") =>
    box.succeed(["statusline", "segment", ...names.split(" ")], { env, stdin });
  expect(await segment("context", box.payload())).toBe("ctx [░░░░░░░░░░] 2%\n");
  const leftOpen = 'mkfifo input; exec 3<>input; printf %s "$1" >&3; statusline segment context <&3; rm input';
  expect(await box.succeed(["sh", "-c", leftOpen, "sh", box.payload()], { env })).toContain("2%");
  expect(await segment("folder week --ascii")).toBe("project | week [##--------] 18%\n");
  const preview = await box.succeed(["statusline", "preview"]);
  expect(preview).toMatch(/^one-line\n.*work.*\n\ntwo-lines\n.+\n.+\n\nfull \(in use\)\n.+\n.+\n↳ personal/);
});

test.each([
  ["gets the input", "grep -o 'Fable 5.2'; pwd", /^Fable 5.2\n.*project\n👤 work/],
  ["fails", "echo half; echo no jq >&2; exit 3", /^⚠ your statusline failed: no jq\n👤 work/],
  ["prints too many rows", "seq 50", /^1\n2\n3\n4\n5\n6\n👤 work.*\n$/],
  ["calls overkit's", "statusline | cut -d ' ' -f 2", /^work\npersonal\n👤 work/],
])("the user's own statusline %s", async (session_id, command, rows) => {
  configure({ use: "both", command, layout: "account others" });
  await waitFor(async () => rows.test(await box.render({ session_id })));
});

test("a slow one is started once, holds nothing up, and is shown when it has ended", async () => {
  const command = "echo >> started; until [ -e go ]; do sleep 0.1; done; echo late";
  configure({ use: "both", command, layout: "account" });
  for (const _ of [1, 2, 3]) expect(await box.render()).toStartWith("👤 work");
  await waitFor(() => box.exists("project/started"));
  expect(box.read("project/started")).toBe("\n");
  box.write("project/go", "");
  await waitFor(async () => (await box.render()).startsWith("late\n👤 work"));
});

test("the real client shows both statuslines, the cache goes cold on a swap, and the user's comes back whole", async () => {
  await using home = new Sandbox();
  for (const name of ["bob", "alice"]) {
    logIn(home, home.service.addAccount(name));
    await home.succeed(["cswap", "add"]);
  }
  home.service.tokenCounts.cacheRead = 40_000;
  const statusLine = { type: "command", command: "echo 'café of my own'", padding: 1 };
  home.mergeJson(".claude/settings.json", { statusLine });
  const use = async (choice: string) => {
    await home.succeed(["overkit", "config", "set", "statusline.use", choice]);
    await home.succeed(["overkit", "install"]);
  };
  await use("both");
  const claude = await openClaude(home);
  await claude.ask("hello");
  await claude.waitForScreen(/café of my own\s+Opus.*alice.*cache \d+[mh]/);
  await home.succeed(["cswap", "switch", "bob", "--yes"]);
  await claude.waitForScreen(/bob.*cache cold/);
  await use("own");
  expect(home.readJson(".claude/settings.json").statusLine).toEqual(statusLine);
});
