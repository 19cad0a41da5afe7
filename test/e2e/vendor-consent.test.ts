import { expect, test } from "bun:test";
import askBeforeLeaving from "../../lib/features/subagents/consent.ts";
import { bash, resultOf } from "../features/subagents/helpers.ts";
import { Conversation, openClaude } from "../support/claude.ts";
import { contextIn } from "../support/context.ts";
import { Sandbox } from "../support/sandbox.ts";
import { bothVendors } from "../support/vendors.ts";

test.each([
  ["ccherd spawn a Look --client=Codex", true],
  ["overkit spawn a Look --client 'any'", true],
  ["ccherd spawn a Look \\\n  --account codex:work", true],
  ["ccherd spawn a - --model gpt-6-luna <<'T'\nLook\nT", true],
  ['ccherd spawn a Look --client "$WHO"', true],
  ["'/my home/overnight' add Fix --repo . --review", true],
  ["overkit queue retry 3fa --client any", true],
  ["ccherd spawn a Look --client claude --model opus --account bob; ls", false],
  ["ccherd accounts --model gpt-6-luna", false],
  ["overnight add 'Compare codex with gpt-6' --no-review", false],
])("%j needs approval: %p", async (command, isAsked) => {
  await using box = new Sandbox();
  const input = { hook_event_name: "PreToolUse", session_id: "one", tool_input: { command } };
  expect((await askBeforeLeaving(contextIn(box), input)) !== undefined).toBe(isAsked);
  await box.succeed(["overkit", "config", "set", "runner.askBeforeCodex", "false"]);
  expect(await askBeforeLeaving(contextIn(box), input)).toBeUndefined();
});

test("a Claude model sends work to Codex only when the user approves, whatever it may run", async () => {
  await using box = await bothVendors();
  await box.succeed(["overkit", "install"]);
  box.service.script = ({ prompt, toolResults }) => {
    const command = /RUN (.*)/.exec(prompt)?.[1];
    return command && toolResults.length === 0 ? bash(command) : "Noted.";
  };
  const spawn = 'RUN echo "Look, it\'s odd!" | ccherd spawn away - --client codex | cat';
  const session = box.own(
    new Conversation(box, { args: ["--permission-mode", "bypassPermissions"], env: { IS_SANDBOX: "1" } }),
  );
  box.write("project/away.sh", "ccherd spawn away Look --client codex\n");
  const others = [
    "overnight add Look --client any",
    "overkit queue add Look --client any",
    "ls | swap-guard codex-review --stdin",
    "sh away.sh",
  ];
  for (const prompt of [spawn, ...others.map((command) => `RUN ${command}`)]) {
    await session.ask(prompt);
    expect(JSON.stringify(box.service.requests("turn").at(-1).toolResults)).toContain("needs the user's approval");
  }
  const claude = await openClaude(box, { args: ["--allowedTools", "Bash(ccherd spawn *)"] });
  await claude.submit(spawn);
  await claude.waitForScreen("Do you want to proceed");
  await claude.waitForScreen("code to OpenAI");
  expect(box.codex.texts()).toEqual([]);
  // The client can drop a key that arrives just as its dialog opens.
  await claude.waitUntil(() => {
    const isAsking = claude.screen().includes("Do you want to proceed");
    if (isAsking) claude.press("enter");
    return !isAsking;
  }, "the dialog to close");
  await box.service.waitForRequest(({ toolResults }) => JSON.stringify(toolResults).includes("Started away"));
  expect(await resultOf(box, "away")).toMatchObject({ state: "done", client: "codex" });
});
