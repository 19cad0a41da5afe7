import { styleText } from "node:util";
import { SECOND } from "../../lib/core/time.ts";
import { type ClaudeTerminal, openClaude } from "../../test/support/claude.ts";
import { CodexTerminal } from "../../test/support/codex.ts";
import type { Sandbox } from "../../test/support/sandbox.ts";
import type { Size } from "../../test/support/terminal.ts";
import { type Cell, rowsBetween, rowText } from "./cells.ts";
import { type Stage, USE_IT_UP } from "./stage.ts";

const READING_MS = 4 * SECOND;

export async function playTour({ box, openAi }: Stage): Promise<void> {
  const size = { columns: Math.max(80, Math.min(110, process.stdout.columns ?? 110)), rows: 60 };
  const show = presenter();
  const shell = (command: string): Promise<Cell[][]> => commandRows(box, command, size);

  const opening = openClaude(box, size);
  await show("Every limit of every account", await shell("cswap list"));

  const claude = await opening;
  await show(
    "A task meets the weekly limit, and finishes on another account with no key pressed",
    await meetLimit(claude),
  );

  await show(
    "A subagent runs on the quota that would expire first",
    await shell('ccherd spawn review "Review the parser"'),
    await shell("ccherd result review --wait"),
  );

  const codex = new CodexTerminal(box, openAi, ["codex-swap", "run"]);
  await claude.submit("/handoff codex plain");
  await Promise.all([claude.waitForScreen("within 10 minutes"), codex.trustHooks()]);
  await codex.ask("Carry on");
  await codex.waitForScreen("Reply from primary.");
  await show(
    "The work moves to Codex",
    rowsBetween(claude, /^❯ \/\S*handoff/, /within 10 minutes/),
    rowsBetween(codex, />_ OpenAI Codex/, /Reply from/),
  );

  await claude.submit("/queue Compare the three ORMs");
  await claude.waitForScreen("Queued");
  await show(
    "A question waits for the night. Here its batch runs at once",
    rowsBetween(claude, /^❯ \/\S*queue/, /overnight install/),
    await shell("overnight run --force"),
  );

  await show("What a made-up week would have cost at the API", await shell("swap-guard spend"));

  const dashboard = box.terminal(["cswap"], { ...size, rows: 26 });
  await dashboard.waitForScreen(/Night queue.*q quit/s);
  await show("`cswap` keeps it all on one screen", rowsBetween(dashboard, /cswap/));
  console.log("\nTo type for yourself: scripts/demo.sh --shell\nTo install: ./install.sh");
}

/** A shell command and what it printed. */
async function commandRows(box: Sandbox, command: string, size: Size): Promise<Cell[][]> {
  const shell = box.terminal(["sh", "-c", 'echo "$ $0"; eval "$0"', command], size);
  if ((await shell.exitCode()) !== 0) throw new Error(`${command} failed:\n${shell.screen()}`);
  return rowsBetween(shell, /^\$ /);
}

/** A task that meets a limit between two tool calls and ends on the next account, and the statusline. */
export async function meetLimit(claude: ClaudeTerminal): Promise<Cell[][]> {
  const prompt = `Now the ${USE_IT_UP}: review the parser`;
  await claude.submit(prompt);
  await claude.waitForScreen("Reply from personal.");
  await claude.waitUntilIdle();
  await claude.waitForScreen(/personal \[2\/3\].*31%.*↳ work/s);
  await claude.waitForScreen("⇄ work → personal");
  return rowsBetween(claude, new RegExp(prompt), /[↳⇄]/);
}

// A person at a terminal gets time to read each scene, while the next is being played.
function presenter(): (heading: string, ...panels: Cell[][][]) => Promise<void> {
  let reading: Promise<void> | undefined;
  return async (heading, ...panels) => {
    await reading;
    const drawn = panels.map((rows) => rows.map(rowText).join("\n"));
    console.log(`\n${styleText(["bold", "cyan"], `━━ ${heading}`)}\n\n${drawn.join("\n\n")}`);
    if (process.stdout.isTTY) reading = Bun.sleep(READING_MS);
  };
}
