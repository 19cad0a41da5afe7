import { expect, test } from "bun:test";
import { HOUR } from "../../lib/core/time.ts";
import { codexWith } from "../accounts/codex/setup.ts";
import { install, snapshot } from "../app/install/helpers.ts";
import { handOff, installedBox, packageText, writing } from "../features/handoff/helpers.ts";
import { openClaude } from "../support/claude.ts";
import { CodexTerminal } from "../support/codex.ts";
import { window } from "../support/openai/account.ts";
import { Sandbox } from "../support/sandbox.ts";

const ON_ACTIVE_ACCOUNT = ["codex-swap", "run"];

test("a package travels from Claude to Codex and back, past a switch of account and a headless run", async () => {
  await using box = await installedBox();
  const service = await codexWith(box, "bob");
  await install(box);
  await box.succeed(["codex-swap", "use", "bob"]);
  const codex = new CodexTerminal(box, service, ON_ACTIVE_ACCOUNT);
  const [claude] = await Promise.all([openClaude(box), codex.trustHooks()]);

  const state = Array.from({ length: 1500 }, (_, line) => `${line}: 鷺が飛ぶ 🙂 on`).join("\n");
  box.service.script = writing(packageText("the heron", state));
  expect(await handOff(box, claude, "/swap codex")).toContain("Start `codex` in this folder");
  await box.succeed([...ON_ACTIVE_ACCOUNT, "--", "exec", "--skip-git-repo-check", "anything new?"]);
  expect(service.turns[0]?.text).not.toContain("the heron");

  const first = await codex.ask("go on");
  expect(first.account).toBe("bob");
  expect(first.text).toContain("Finish the heron.");
  expect(first.text.includes(state)).toBe(true);
  await codex.waitForScreen('Loaded the handoff "the heron"');

  // The first try lacks its next steps, and the second comes in a code fence.
  const replies = ["# Handoff — the otter", `Here it is:\n\`\`\`md\n${packageText("the otter")}\`\`\``];
  service.script = () => replies.shift();
  expect((await codex.ask("$handoff-claude")).text).toMatch(/overkit is listening/);
  await codex.waitForScreen('Saved the handoff "the otter"');
  expect(service.turns.at(-1)?.text).toMatch(/fresh Claude Code session.*has no next steps/s);

  box.service.script = () => undefined;
  const back = await (await openClaude(box)).ask("go on again");
  expect(back.text).toContain("Finish the otter.");
  expect(back.text).toMatch(/Session chain\n.*\.claude.*\n.*rollout-/);
});

test("a handoff that Codex offers carries the work to another account", async () => {
  await using box = new Sandbox();
  const service = await codexWith(box, "bob");
  await install(box);
  const codex = new CodexTerminal(box, service);
  await codex.trustHooks();
  const offers: string[] = [];
  for (const tokens of [150_000, 160_000, 170_000, 197_000, 222_000, 222_000]) {
    service.script = () => ({ text: `Step ${offers.length} done.`, tokens });
    const { text } = await codex.ask(`step ${offers.length}`);
    await codex.waitForScreen(`Step ${offers.length} done.`);
    offers.push([...text.matchAll(/Context watch: .*? is (\d+)% full/g)].map((match) => match[1]).join("+"));
  }
  expect(offers).toEqual(["", "", "60", "60", "60+75", "60+75+85"]);
  await codex.waitForScreen(/Context 15% left\. The context is 85% full.*Context 15% left · 5h 88% left/s);
  expect(await box.succeed(["statusline"], { stdin: "{}", env: { NO_COLOR: "1" } })).toContain(
    "↳ codex primary* 5h 12% · week 34% ↻",
  );

  service.script = () => packageText("the heron");
  await codex.ask("write something that looks like a package");
  const requests = service.turns.length;
  await codex.send("$handoff-status");
  await codex.waitForScreen("No handoff is waiting");
  expect(service.turns).toHaveLength(requests);
  await codex.ask("$handoff now please");
  await codex.waitForScreen('Saved the handoff "the heron"');
  await codex.send("$handoff-cancel");
  await codex.waitForScreen('Cancelled "the heron"');
  await codex.send("$handoff restore");
  await codex.waitForScreen('Restored "the heron"');
  await codex.send("/compact");
  await codex.waitForScreen("replacing this conversation with a summary");

  await box.succeed(["codex-swap", "use", "bob"]);
  const next = new CodexTerminal(box, service, ON_ACTIVE_ACCOUNT);
  await next.trustHooks();
  expect(await next.ask("go on")).toMatchObject({ account: "bob", text: expect.stringContaining("Finish the heron.") });
});

test("a thread whose history is refused, or whose account is at its limit, hands off with no model", async () => {
  await using box = new Sandbox();
  const service = await codexWith(box);
  await install(box);
  const codex = new CodexTerminal(box, service);
  await codex.trustHooks();
  const patch = "apply_patch <<'END'\n*** Begin Patch\n*** Add File: gate.txt\n+hinge\n*** End Patch\nEND";
  service.script = ({ toolOutput }) => (toolOutput === undefined ? { shell: patch } : "The hinge is on.");
  await codex.ask("mend the gate");
  await codex.waitForScreen("The hinge is on.");
  const history = Object.entries(snapshot(box, ".codex/sessions")).find(([name]) => name.endsWith(".jsonl")) ?? [];

  service.script = () => ({ status: 400, error: { code: "invalid_encrypted_content", message: "Not verified." } });
  await codex.ask("paint it");
  await codex.waitForScreen("Not verified.");
  const requests = service.turns.length;
  await codex.send("paint it, please");
  await codex.waitForScreen("To go on in a new thread, type: $handoff plain");
  await codex.send("$handoff plain");
  await codex.waitForScreen('Saved the handoff "mend the gate"');
  expect(service.turns).toHaveLength(requests);
  expect(snapshot(box, ".codex/sessions")[history[0] ?? ""]).toStartWith(history[1] ?? "missing");

  service.script = () => undefined;
  await codex.send("/new");
  await codex.waitUntil(() => !codex.screen().includes("Saved the handoff"));
  const carried = (await codex.ask("go on")).text.split("## Handoff from previous session")[1];
  expect(carried).toMatch(/> paint it.*plain package.*The hinge is on.*Files touched\n- .*gate\.txt/s);

  service.account("ann").windows = [window(100, 5 * HOUR)];
  await codex.send("oil it");
  await codex.waitForScreen("hit your usage limit");
  await codex.send("$handoff-claude");
  await codex.waitForScreen("start `claude` in this folder");
});
