import { expect, test } from "bun:test";
import { readRoster } from "../../../lib/accounts/logins/roster.ts";
import { updateUsage } from "../../../lib/accounts/usage/record.ts";
import { withProbeReading } from "../../../lib/accounts/usage/usage.ts";
import { activeName } from "../../../lib/clients/codex/homes.ts";
import { contextIn } from "../../support/context.ts";
import { accountIn } from "../../support/logins.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { addCodex, addWork, dashboardSandbox } from "./sandbox.ts";

const KEYS_SHOWN = /q quit/;

test("everything is in view at 60, 80 and 200 columns, as the window is resized", async () => {
  await using box = await dashboardSandbox(3);
  addCodex(box, "primary");
  addWork(box);
  const terminal = box.terminal(["cswap"], { columns: 80, rows: 24 });
  const layouts: [number, number, RegExp][] = [
    [80, 24, /❯ ● 1 work +█+░+ +86% ↻ 1h.* 64% ↻ 4d.* [▁-█]+·+ +out in 1d/],
    [200, 45, /Claude 3 accounts ─+ +Sessions[\s\S]*64% +resets .* runs out .*[\s\S]*on pace for 179%/],
    [60, 24, /❯ ● 1 work +█+░+ +86% 1h .* 64% 4d +out in 1d/],
  ];
  for (const [columns, rows, layout] of layouts) {
    terminal.resize(columns, rows);
    const isDrawn = (lines: string[]) => layout.test(lines.join("\n")) && KEYS_SHOWN.test(lines[rows - 1] ?? "");
    await terminal.waitUntil(() => isDrawn(terminal.screen().split("\n")));
    const screen = terminal.screen();
    expect(screen).toMatch(/3 studio[\s\S]*Codex 1 account[\s\S]*primary[\s\S]*47%/);
    expect(screen).toMatch(/parser +busy +work[\s\S]*reviewer +done[\s\S]*queued +Document[\s\S]*mini +up .*● studio/);
    expect(screen).not.toContain("…");
  }
});

test("only typed keys run the dashboard's actions", async () => {
  await using box = await dashboardSandbox(3);
  for (const name of ["primary", "side"]) addCodex(box, name);
  const ctx = contextIn(box);
  const terminal = box.terminal(["cswap", "watch"], { columns: 100, rows: 24 });
  await terminal.waitForScreen(KEYS_SHOWN);

  terminal.type("\x1b[200~a jjd\r\x1b[201~");
  terminal.press("down");
  await terminal.waitForScreen("❯ ○ 2 personal");
  terminal.press("enter");
  await terminal.waitForScreen(/❯ ● 2 personal[\s\S]*Switched/);
  expect(accountIn(box)).toBe("personal");

  terminal.type("jd");
  await terminal.waitForScreen(/3 studio.*disabled[\s\S]*studio is disabled[\s\S]*d enable/);
  expect(readRoster(ctx).accounts.map(({ disabled }) => !!disabled)).toEqual([false, false, true]);

  terminal.type("a");
  await terminal.waitForScreen(/auto-swap on at \d+%[\s\S]*Auto-swap is on/);
  terminal.type("a");
  await terminal.waitForScreen(/auto-swap off[\s\S]*Auto-swap is off/);

  terminal.type("\tj\r");
  await terminal.waitForScreen(/❯ ● +side/);
  expect(activeName(ctx)).toBe("side");
});

test("new figures appear without a key press", async () => {
  await using box = await dashboardSandbox(2);
  const ctx = contextIn(box);
  const terminal = box.terminal(["cswap", "tui"], { columns: 80, rows: 24 });
  await terminal.waitForScreen("86%");
  const [work] = readRoster(ctx).accounts;
  for (const percent of [97, 98]) {
    const limits = [{ kind: "five_hour" as const, percent }];
    updateUsage(ctx, work.id, (usage) => withProbeReading(usage, { limits }, Date.now()));
    await terminal.waitForScreen(`${percent}%`);
  }
});

test("a failed switch says why", async () => {
  await using box = await dashboardSandbox(2);
  const terminal = box.terminal(["cswap", "tui"], { columns: 80, rows: 24 });
  await terminal.waitForScreen("86%");
  const [, personal] = readRoster(contextIn(box)).accounts;
  box.write(`${personal.home}/.credentials.json`, "{}");
  terminal.type("j\r");
  await terminal.waitForScreen(/cswap: [\s\S]*login/);
  expect(accountIn(box)).toBe("work");
});

test("the open dashboard fetches figures through the real client", async () => {
  await using box = await dashboardSandbox(1, { isFetched: true });
  const terminal = box.terminal(["cswap"], { columns: 80, rows: 24 });
  expect(await terminal.waitForScreen(/5h +█+░+ +37%/)).toContain("● 1 work");
});

test("people's text cannot drive the terminal", async () => {
  await using box = await dashboardSandbox(1);
  addWork(box, "x\x1b]0;taken\x07\x1b[2J\n\x9b1m\u202e漢");
  const terminal = box.terminal(["cswap"], { columns: 120, rows: 40, env: { NO_COLOR: "1" } });
  const screen = await terminal.waitForScreen(KEYS_SHOWN);
  expect(screen.match(/x ?\]0;taken/g)).toHaveLength(3);
  for (const code of ["\x1b]", "\x07", "\x9b", "\u202e", "\x1b[31m", "\x1b[2m"]) {
    expect(terminal.output).not.toContain(code);
  }
});

test("an empty machine is told how to begin", async () => {
  await using box = new Sandbox();
  const terminal = box.terminal(["cswap"], { columns: 60, rows: 24 });
  expect(await terminal.waitForScreen(KEYS_SHOWN)).toMatch(/cswap add --login[\s\S]*Sessions none/);
  terminal.type("\rdq");
  expect(await terminal.exitCode()).toBe(0);
});

test("a pipe gets no dashboard", async () => {
  await using box = new Sandbox();
  expect(await box.succeed(["cswap"])).toContain("No accounts yet");
  expect(await box.run(["cswap", "watch"])).toMatchObject({ code: 2, stderr: expect.stringContaining("cswap list") });
});
