import { expect, test } from "bun:test";
import { mkdirSync, rmSync } from "node:fs";
import { handOff, installedBox, packageText, writing } from "../features/handoff/helpers.ts";
import { ClaudeTerminal } from "../support/claude.ts";
import { accountIn, trustFolder } from "../support/logins.ts";
import type { Sandbox } from "../support/sandbox.ts";
import { waitFor } from "../support/wait.ts";

const MANUAL = "--permission-mode manual";
const STARTUP = {
  ".bashrc": `PS1='ready> '\nalias claude='claude --effort low'\n`,
  ".zshrc": `PS1='ready> '\nalias claude='claude --effort low'\n`,
  ".zshenv": "skip_global_compinit=1\n",
  ".config/fish/config.fish": "function fish_prompt; echo -n 'ready> '; end\n",
  // With this folder in place, fish does not start parsing every manual page.
  ".local/share/fish/generated_completions/.keep": "",
  ".cache/fish/generated_completions/.keep": "",
};

async function startIn(box: Sandbox, shell: string, line: string) {
  const terminal = new ClaudeTerminal(box, [shell, "-i"], { columns: 160 });
  await terminal.waitForScreen("ready>");
  await terminal.submit(line);
  await terminal.waitUntilIdle();
  return terminal;
}

const successor = (box: Sandbox) =>
  box.service.waitForRequest(({ kind, prompt }) => kind === "turn" && prompt.includes("Continue from the handoff"));

test.each(["zsh", "bash", "fish"])(
  "in %s, `now` starts the next session from the package as an ordinary foreground job",
  async (shell) => {
    await using box = await installedBox(STARTUP);
    mkdirSync(box.path("extra-folder"));
    trustFolder(box, "extra-folder");
    box.service.script = writing(packageText("the heron"));
    const line = `claude 'the old prompt' ${MANUAL} --model sonnet --add-dir ~/extra-folder`;
    const claude = await startIn(box, shell, line);
    await claude.waitForScreen("Reply from work");
    await claude.waitUntilIdle();
    await claude.submit("/handoff now");

    const request = await successor(box);
    expect(request.text).toContain("Finish the heron.");
    expect(request.model).toContain("sonnet");
    expect(request.text).toContain("extra-folder");
    expect(request.text).not.toContain("the old prompt");
    if (shell !== "fish") expect(request.body.output_config).toMatchObject({ effort: "low" });
    await claude.waitForScreen("↪ the heron");
    await claude.waitUntilIdle();

    claude.press("ctrl+z");
    await claude.waitForScreen(/ready>$/);
    await claude.submit("fg");
    await claude.waitUntil(() => /─\n❯[^>]*$/.test(claude.screen()));
    expect((await claude.ask("still there?")).text).toContain("Finish the heron.");
  },
);

test("restart reopens the conversation on the other account", async () => {
  await using box = await installedBox(STARTUP);
  const claude = await startIn(box, "bash", `claude ${MANUAL}; echo ended with $?`);
  await claude.ask("remember the otter");
  const sessions = async () => JSON.parse(await box.succeed(["swap-guard", "sessions"]));
  const [before] = await sessions();
  await claude.submit("/swap personal restart now");
  await waitFor(async () =>
    (await sessions()).some(({ pid, sessionId }) => pid !== before.pid && sessionId === before.sessionId),
  );
  await claude.waitUntilIdle();
  const request = await claude.ask("what was it?");
  expect(request.account).toBe("personal");
  expect(request.text).toContain("remember the otter");
  await claude.submit("/exit");
  await claude.waitForScreen("ended with 0");
});

test("a handoff from a pinned session pins the next one to the other account", async () => {
  await using box = await installedBox(STARTUP);
  box.service.script = writing(packageText("the heron"));
  const claude = await startIn(box, "bash", `cswap run work -- ${MANUAL}`);
  await handOff(box, claude, "/handoff personal");
  await claude.waitUntilIdle();
  await claude.submit("/exit");
  expect(await successor(box)).toMatchObject({ account: "personal", text: expect.stringContaining("the heron") });
  expect(accountIn(box)).toBe("work");
});

test.each(["zsh", "bash", "fish"])(
  "in %s, any other use of claude passes through, even if overkit is gone",
  async (shell) => {
    await using box = await installedBox(STARTUP);
    box.tools.standIn("claude", 'printf "[%s]" "$@" "$ANTHROPIC_API_KEY"; cat; [ -r "$2" ] && cat "$2"; exit 7');
    const [init, status, config] =
      shell === "fish" ? ["init.fish", "$status", "(echo config | psub)"] : ["init.sh", "$?", "<(echo config)"];
    const script = `source ~/.local/lib/overkit/shell/${init}
    echo piped | claude mcp --help '' 'two words' -- --version; echo ${status}
    claude --mcp-config ${config} </dev/null | tail -c 7`;
    const run = () => box.run([shell, "-c", script], { env: { ANTHROPIC_API_KEY: "kept" } });
    const expected = { stdout: "[mcp][--help][][two words][--][--version][kept]piped\n7\nconfig\n", stderr: "" };
    expect(await run()).toMatchObject(expected);
    rmSync(box.path(".local/lib/overkit/bin"), { recursive: true });
    expect(await run()).toMatchObject(expected);
  },
);
