import { styleText } from "node:util";
import { SECOND } from "../../lib/core/time.ts";
import { type ClaudeTerminal, openClaude } from "../../test/support/claude.ts";
import { CodexTerminal } from "../../test/support/codex.ts";
import type { Sandbox } from "../../test/support/sandbox.ts";
import type { Size } from "../../test/support/terminal.ts";
import { type Cell, rowsBetween, rowText } from "./cells.ts";
import { NIGHT_JOB, type Stage, USE_IT_UP } from "./stage.ts";

const READING_MS = 4 * SECOND;

export async function playTour({ box, openAi }: Stage): Promise<void> {
  const size = { columns: Math.max(80, Math.min(110, process.stdout.columns ?? 110)), rows: 60 };
  const show = presenter();
  const shell = (command: string): Promise<Cell[][]> => commandRows(box, command, size);

  const opening = openClaude(box, size);
  await show("Every limit of every account", await shell("overkit list"));

  const claude = await opening;
  await show(
    "A task meets the weekly limit, and finishes on another account with no key pressed",
    await meetLimit(claude),
  );

  await show("Will the quota last the week?", await shell("overkit plan"));

  const trusted = await shell("overkit queue trust --check 'grep -q receives README.md'");
  const queued = await shell(`overkit queue "${NIGHT_JOB}" --repo .`);
  const id = /Queued (\w{6})/.exec(Bun.stripANSI(queued.map(rowText).join("\n")))?.[1];
  await show("A change waits for the night", trusted, queued);
  await show(
    "It runs in a clone, and has to pass the check. Here it starts at once",
    await shell("overkit queue run --force"),
  );
  await show(
    "In the morning you read it, and merge it",
    await shell(`overkit queue diff ${id}`),
    await shell(`overkit queue merge ${id}`),
    await shell("git log --oneline"),
  );

  await show(
    "A subagent runs on the quota that would expire first",
    await shell('overkit spawn review "Review the parser"'),
    await shell("overkit result review --wait"),
  );

  const codex = new CodexTerminal(box, openAi, ["overkit", "codex", "run"]);
  await claude.submit("/handoff codex plain");
  await Promise.all([claude.waitForScreen("within 10 minutes"), codex.trustHooks()]);
  await codex.ask("Carry on");
  await codex.waitForScreen("Reply from primary.");
  await show(
    "The work moves to Codex",
    rowsBetween(claude, /^❯ \/\S*handoff/, /within 10 minutes/),
    rowsBetween(codex, />_ OpenAI Codex/, /Reply from/),
  );

  await show("What a made-up week would have cost at the API", await shell("overkit spend"));

  const dashboard = box.terminal(["overkit", "watch"], { ...size, rows: 26 });
  await dashboard.waitForScreen(/Night queue.*q quit/s);
  await show("`overkit watch` keeps it all on one screen", rowsBetween(dashboard, /cswap/));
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
