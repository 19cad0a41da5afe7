import { expect, test } from "bun:test";
import { readContextFill } from "../../../lib/accounts/usage/context-fill.ts";
import { fileStamp, listFolder } from "../../../lib/core/files.ts";
import { DAY, MINUTE, SECOND } from "../../../lib/core/time.ts";
import { dueWork, launchRefresh } from "../../../lib/views/statusline/background.ts";
import { RENDER_PREFIX } from "../../../lib/views/statusline/settings.ts";
import { openClaude } from "../../support/claude.ts";
import { contextIn } from "../../support/context.ts";
import { logIn } from "../../support/logins.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { waitFor } from "../../support/wait.ts";
import { StatuslineSandbox } from "./sandbox.ts";

const times = <T>(count: number, work: () => Promise<T>) => Promise.all(Array.from({ length: count }, work));

test("50 renders at once share one git check", async () => {
  await using box = new StatuslineSandbox();
  await box.register("work");
  await box.commitProject();
  box.tools.standIn("git", "exit 1");
  await box.render();
  box.write(".local/share/overkit/notes/statusline/launch.json", "");
  const texts = await times(50, () => box.succeed(["statusline"], { stdin: box.payload() }));
  for (const text of texts) expect(text).toContain("work");
  await waitFor(() => box.tools.calls("git").length > 0);
  expect(box.tools.calls("git")).toHaveLength(1);
});

test("what a render starts does not inherit the variable in its command", async () => {
  await using box = new StatuslineSandbox();
  await box.commitProject();
  box.tools.standIn("git", 'env > "$HOME/draft"; mv "$HOME/draft" "$HOME/seen"');
  await box.render();
  box.write(".local/share/overkit/notes/statusline/launch.json", "");
  await box.succeed(["sh", "-c", `${RENDER_PREFIX} statusline`], { stdin: box.payload() });
  await waitFor(() => box.exists("seen"));
  expect(box.read("seen")).not.toContain("BUN_JSC");
});

test("of the renders that found a refresh due, only the first starts it", async () => {
  await using box = new Sandbox();
  let started = 0;
  const ctx = contextIn(box, { commandFor: () => ["true", String(++started)] });
  for (const _ of [1, 2, 3]) await launchRefresh(ctx, { upkeep: true, isIdle: false }, undefined);
  expect(started).toBe(1);
});

test("renders that are killed at any point leave git and the next render unharmed", async () => {
  await using box = new StatuslineSandbox();
  await box.commitProject();
  const index = fileStamp(box.path("project/.git/index"));
  for (let round = 0; round < 100; round++) {
    const running = box.start(["statusline"]);
    running.write(box.payload());
    running.closeInput();
    await Bun.sleep(round % 25);
    running.kill("SIGKILL");
    await running.result();
  }
  await box.inspect();
  expect(await box.render()).toContain("(main)");
  expect([box.exists("project/.git/index.lock"), fileStamp(box.path("project/.git/index"))]).toEqual([false, index]);
});

test("100 renders call neither the keychain nor git, which are left to the refresh", async () => {
  await using box = new StatuslineSandbox({ keychain: true });
  await box.register("personal", "work");
  await box.commitProject();
  box.tools.standIn("git", "exit 1");
  const calls = () => box.tools.calls("security").length + box.tools.calls("git").length;
  const before = calls();
  logIn(box, box.service.addAccount("guest", { email: "guest@example.com" }));
  for (let round = 0; round < 10; round++) await times(10, () => box.render());
  expect(calls()).toBe(before);
  await box.succeed(["statusline", "--worker", "statusline", '[{"upkeep":true}]']);
  expect(await box.render()).toContain("👤 guest@example.com");
});

test("how often the refresh runs depends on the session's activity", () => {
  const now = 1e12;
  const after = (ago: number, idleFor: number) => {
    const at = now - ago;
    const checkout = { root: "/p", stamp: "", inspection: { at, tookMs: 10, stamp: "" } };
    return dueWork({ at, upkeepAt: at }, { checkout, activeAt: now - idleFor, now });
  };
  expect(after(SECOND, 0)).toBeUndefined();
  expect(after(10 * SECOND, 0)).toEqual({ upkeep: false, isIdle: false, checkout: "/p" });
  expect(after(10 * SECOND, MINUTE)).toBeUndefined();
  expect(after(MINUTE, 2 * MINUTE)).toEqual({ upkeep: true, isIdle: false, checkout: "/p" });
  expect(after(MINUTE, 20 * MINUTE)).toBeUndefined();
  expect(after(5 * MINUTE, 20 * MINUTE)).toMatchObject({ upkeep: true, isIdle: true });
});

test("in Claude Code it fills in every account by itself and follows a swap", async () => {
  await using box = new Sandbox();
  const personal = box.service.addAccount("personal", { usage: { fiveHour: 11, week: 21, Fable: 37 } });
  const work = box.service.addAccount("work", { usage: { fiveHour: 71, week: 41, Fable: 95 } });
  for (const account of [personal, work]) {
    logIn(box, account);
    await box.succeed(["cswap", "add", "--alias", account.name]);
  }
  box.mergeJson(".claude/settings.json", {
    statusLine: { type: "command", command: `${RENDER_PREFIX} statusline`, refreshInterval: 1 },
  });
  const claude = await openClaude(box, { columns: 140 });
  await claude.ask("hello");
  await claude.waitForScreen(
    /1 session \| 👤\s+work \[2\/2\].*\n.*5h \S+ 71%.*Fable \S+ 95%.*\n.*↳ personal \[1\] 5h 11%/,
  );
  box.service.tokenCounts = { ...box.service.tokenCounts, input: 5000 };
  const inFlight = box.service.hold("turn");
  await claude.submit("slow");
  await inFlight.reached();
  await box.succeed(["cswap", "switch", "personal"]);
  const switchedAt = Date.now();
  await claude.waitForScreen(/👤\s+personal \[1\/2\].*\n.*5h \S+ 11%.*Fable \S+ 37%.*\n.*↳ work \[2\] 5h 71%/);
  // Both weeks end together here, so only timing tells the accounts apart, and the client gives it to the second.
  await waitFor(() => Date.now() - switchedAt > 2500);
  inFlight.release();
  const [sessionId] = listFolder(box.path(".local/share/overkit/notes/gauge")).map((name) => name.replace(".json", ""));
  const gauge = () => readContextFill(contextIn(box), sessionId ?? "");
  await waitFor(() => (gauge()?.tokens ?? 0) >= 5000);
  expect(gauge()?.accountId).toStartWith(work.accountUuid);
  await claude.waitUntilIdle();
  personal.setUsage({ fiveHour: 14 });
  expect((await claude.ask("again")).account).toBe("personal");
  await claude.waitForScreen(/👤\s+personal \[1\/2\].*\n.*5h \S+ 14%/);
});

test("in Claude Code a session on a token from its environment is not taken for the live account", async () => {
  await using box = new Sandbox();
  logIn(box, box.service.addAccount("work", { usage: { fiveHour: 11 } }));
  await box.succeed(["cswap", "add", "--alias", "work"]);
  await box.succeed(["cswap", "list"]);
  const guest = box.service.addAccount("guest", { usage: { fiveHour: 66 } });
  guest.setUsage({ week: { resetsAt: Date.now() + DAY } });
  box.mergeJson(".claude/settings.json", {
    statusLine: { type: "command", command: "statusline", refreshInterval: 1 },
  });
  const env = { CLAUDE_CODE_OAUTH_TOKEN: box.service.tokens.setupToken(guest) };
  const claude = await openClaude(box, { columns: 140, env });
  await claude.waitForScreen(/👤\s+token/);
  expect((await claude.ask("hello")).account).toBe("guest");
  await claude.waitForScreen(/👤\s+token.*\n.*5h \S+ 66%.*\n.*↳ work \[1\] 5h 11%/);
});
