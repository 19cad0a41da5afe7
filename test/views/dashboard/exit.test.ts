import { expect, test } from "bun:test";
import { join } from "node:path";
import { Sandbox } from "../../support/sandbox.ts";
import type { Terminal } from "../../support/terminal.ts";

// A shell around the program tells its pid and exit code, and whether the terminal's settings came back.
function inShell(box: Sandbox, argv: string[]): Terminal {
  const script = `before=$(stty -g); echo earlier; sh -c 'echo $$ > pid; exec "$@"' sh "$@"; code=$?
    [ "$(stty -g)" = "$before" ] && echo "restored $code"`;
  return box.terminal(["sh", "-c", script, "sh", ...argv], { columns: 80, rows: 24 });
}

function expectRestored({ emulator, output }: Terminal): void {
  expect(emulator.buffer.active.type).toBe("normal");
  expect(emulator.modes.wraparoundMode).toBe(true);
  expect(output.lastIndexOf("\x1b[?25h")).toBeGreaterThan(output.lastIndexOf("\x1b[?25l"));
}

test.each([
  ["q", 0],
  ["\x1b", 0],
  ["\x03", 0],
  ["\x04", 0],
  ["SIGINT", 130],
  ["SIGTERM", 143],
  ["SIGHUP", 129],
  ["SIGQUIT", 131],
  ["SIGALRM", 142],
])("the terminal is as it was after %j", async (ending, code) => {
  await using box = new Sandbox();
  const terminal = inShell(box, ["cswap"]);
  await terminal.waitForScreen("q quit");
  if (ending.startsWith("SIG")) process.kill(Number(box.read("project/pid")), ending);
  else terminal.type(ending);
  await terminal.exitCode();
  expect(terminal.screen()).toBe(`earlier\nrestored ${code}`);
  expect(terminal.emulator.modes.bracketedPasteMode).toBe(false);
  expectRestored(terminal);
});

test("a crash is reported on the restored screen", async () => {
  await using box = new Sandbox();
  const fault = box.write("fault.ts", 'process.on("SIGURG", () => { throw new Error("a made-up bug"); });');
  const terminal = inShell(box, [process.execPath, "--preload", fault, join(import.meta.dir, "../../../bin/cswap.ts")]);
  await terminal.waitForScreen("q quit");
  process.kill(Number(box.read("project/pid")), "SIGURG");
  await terminal.exitCode();
  expect(terminal.history()).toMatch(/^earlier\ncswap: .*a made-up bug[\s\S]*restored 1$/);
  expectRestored(terminal);
});

test("the dashboard can be suspended and resumed at another size", async () => {
  await using box = new Sandbox();
  const terminal = box.terminal(["bash", "--norc", "-i"], { columns: 80, rows: 24, env: { PS1: "ready> " } });
  await terminal.waitForScreen("ready>");
  await terminal.submit("cswap");
  await terminal.waitForScreen("q quit");
  terminal.press("ctrl+z");
  await terminal.waitForScreen(/Stopped.*\nready>/);
  expectRestored(terminal);
  terminal.resize(200, 30);
  await terminal.submit("fg");
  await terminal.waitForScreen(/Claude 0 accounts ─+ +Sessions[\s\S]*q quit/);
  terminal.type("q");
  await terminal.waitForScreen(/fg\ncswap\nready>/);
  expectRestored(terminal);
});

test("it ends when its window is closed", async () => {
  await using box = new Sandbox();
  const child = Bun.spawn(["cswap"], { ...box.launch(), terminal: { data: (terminal) => terminal.close() } });
  box.own({ [Symbol.dispose]: () => child.kill("SIGKILL") });
  expect(await child.exited).toBe(129);
});
