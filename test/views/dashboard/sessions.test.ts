import { expect, test } from "bun:test";
import { openClaude } from "../../support/claude.ts";
import { waitFor } from "../../support/wait.ts";
import { dashboardSandbox } from "./sandbox.ts";

test("Enter goes to the tmux pane of a session that needs the user", async () => {
  await using box = await dashboardSandbox(1, { isFetched: true });
  box.writeJson(".claude/settings.json", { statusLine: { type: "command", command: "statusline" } });
  box.service.tokenCounts.cacheRead = 400_000;
  box.service.script = () => ({ tools: [{ name: "Bash", input: { command: "touch made" } }] });
  const server = ["tmux", "-S", box.path("tmux"), "-f", "/dev/null"];
  const tmux = (...args: string[]) => box.succeed([...server, ...args]);
  const terminal = box.terminal([...server, "new", "-s", "desk", "cswap"], { columns: 100, rows: 30 });
  await terminal.waitForScreen(/instant swap on/);
  await tmux("new", "-d", "-s", "it's work", "-x", "100", "-y", "30", "sleep 600");
  const claude = "claude --permission-mode manual -n parser go; sleep 600";
  const pane = await tmux("new-window", "-d", "-P", "-F", "#{pane_id}", "-t", "it's work:", claude);

  await terminal.waitForScreen(/parser +needs you +work +opus\S+ +ctx 40% +permission prompt/);
  terminal.press("tab");
  await terminal.waitForScreen("enter go to pane");
  terminal.press("enter");
  await waitFor(async () => (await tmux("list-clients", "-F", "#{pane_id}")) === pane);
  await terminal.waitForScreen("touch made");
  await tmux("kill-server");
});

test("/swap fits 80×24 in the real client, with the live account first", async () => {
  await using box = await dashboardSandbox(9, { isFetched: true });
  box.service.accounts.find(({ name }) => name === "team8")?.setUsage({ Fable: 70 });
  await box.succeed(["cswap", "switch", "8"]);
  await box.succeed(["overkit", "install"]);
  for (const name of ["a", "b", "c"]) {
    const { pid } = box.start(["sleep", "600"]);
    box.writeJson(`.claude/sessions/${pid}.json`, { pid, sessionId: name, status: "idle", bridgeSessionId: name });
  }
  const claude = await openClaude(box, { columns: 80, rows: 24 });
  await claude.submit("/swap");
  const screen = await claude.waitForScreen("/swap help");
  expect(screen).toMatch(
    /Accounts \(5 of 9.*\n.*5h +week +Fable.*\n +● 8 team8.* 70%[\s\S]*1 of 4.*\n.*this one +team8/,
  );
  const { stderr } = await box.run(["cswap", "switch", "1"]);
  expect(stderr).toContain("Remote Control will drop in 3 sessions.");
});
