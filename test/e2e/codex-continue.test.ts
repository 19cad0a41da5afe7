import { expect, test } from "bun:test";
import { DAY, HOUR } from "../../lib/core/time.ts";
import { codexWith, listed } from "../accounts/codex/setup.ts";
import { install } from "../app/install/helpers.ts";
import { CodexTerminal } from "../support/codex.ts";
import { window } from "../support/openai/account.ts";
import { Sandbox } from "../support/sandbox.ts";

test.each([
  ["the same thread", false],
  ["a handoff, where Codex refuses another account's thread", true],
])("at a Codex limit, the command that the refused turn names carries on with %s", async (_, isChecked) => {
  await using box = new Sandbox();
  const service = await codexWith(box, "bob");
  await install(box);
  const first = new CodexTerminal(box, service);
  await first.trustHooks();
  await first.ask("Tidy the orchard");
  await first.ask("Drop the figs");
  await first.rewind();
  service.account("ann").windows = [window(100, 5 * HOUR)];
  await first.send("Rename the pears");
  await first.waitForScreen("bob has room. To go on there, quit and run: codex-swap continue bob");
  await first.quit();

  const flags = isChecked ? ["--", "--enable", "cli_resume_account_check"] : [];
  const second = new CodexTerminal(box, service, ["codex-swap", "continue", "bob", ...flags]);
  await second.trustHooks();
  await second.waitForScreen("Reply from bob.");
  const { text } = service.turns.find(({ account }) => account === "bob");
  expect(text).toMatch(/Tidy the orchard.*Rename the pears/s);
  expect(text).not.toContain("figs");
  expect(text.includes("Handoff from previous session")).toBe(isChecked);
  expect(await listed(box)).toMatchObject([{ atLimit: true }, { name: "bob", active: true, atLimit: false }]);
});

test("without overkit's hooks, the handoff of the chosen thread still reaches the model", async () => {
  await using box = new Sandbox();
  const service = await codexWith(box, "bob");
  const ids = [];
  for (const request of ["Tidy the orchard", "Drop the figs"]) {
    const terminal = new CodexTerminal(box, service);
    await terminal.ask(request);
    await terminal.quit();
    ids.push(/resume ([\da-f-]{36})/.exec(terminal.screen())?.[1]);
  }
  service.script = ({ text, toolOutput }) =>
    toolOutput === undefined ? { shell: `cat ${/read it first: (\S+\.md)/.exec(text)?.[1]}` } : "Read it.";
  const argv = ["codex-swap", "continue", "bob", "--handoff", "--thread", ids[0]];
  await new CodexTerminal(box, service, argv).waitForScreen("Read it.");
  expect(service.turns.at(-1).text).toContain("Tidy the orchard");
  expect(service.turns.at(-1).text).not.toContain("figs");
});

test("continue changes nothing in a folder that has no thread", async () => {
  await using box = new Sandbox();
  await codexWith(box, "bob");
  expect((await box.run(["codex-swap", "continue", "bob"])).stderr).toContain("no recent thread in this folder");
  expect(await listed(box, "--cached")).toMatchObject([{ active: true }, { active: false }]);
});

test("list shows saved resets, and warns of one that is about to expire", async () => {
  await using box = new Sandbox();
  const service = await codexWith(box, "bob");
  service.account("ann").savedResets = [Date.now() + 20 * DAY];
  service.account("bob").savedResets = [Date.now() + 20 * DAY, Date.now() + DAY];
  expect(await box.succeed(["codex-swap", "list"])).toMatch(
    / {2}1 saved reset · expires.*⚠ 2 saved resets · one expires/s,
  );
  expect((await listed(box)).map(({ savedResets }) => savedResets.count)).toEqual([1, 2]);
});
