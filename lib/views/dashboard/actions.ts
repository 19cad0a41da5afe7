// What a key or a menu item does. Each is one of overkit's commands in a process of its own, so that it can wait
// for a lock without holding up the view, and finishes even if the view is closed.
import type { Context } from "../../core/context.ts";
import { describeError } from "../../core/errors.ts";
import type { Executable } from "../../core/paths.ts";
import { run } from "../../core/subprocess.ts";
import { oneLine } from "../../core/text.ts";
import { MINUTE } from "../../core/time.ts";
import type { Frame, Position } from "./frame.ts";
import type { Snapshot } from "./snapshot.ts";

export type Action = {
  label: string;
  /** Shown while it runs. */
  progress: string;
  /** A function stands in for a command where the work takes no lock. It returns what to show. */
  command: [Executable, ...string[]] | ((ctx: Context) => Promise<string>);
  /** Shown in place of what the command prints. */
  success?: string;
};

export type StatusMessage = { text: string; tone: "progress" | "success" | "warning" | "failure" };

export async function perform(ctx: Context, { command, success }: Action): Promise<StatusMessage> {
  try {
    if (typeof command === "function") return { text: await command(ctx), tone: "success" };
    const [name, ...args] = command;
    const options = { timeoutMs: 2 * MINUTE, detached: true, cwd: ctx.paths.home };
    const { code, stdout, stderr } = await run(ctx, [...ctx.commandFor(name), ...args], options);
    if (code !== 0) return { text: oneLine(stderr).trim() || `${name} ${args[0]} did not finish.`, tone: "failure" };
    return { text: oneLine(`${success ?? stdout}\n${stderr}`).trim(), tone: stderr ? "warning" : "success" };
  } catch (error) {
    return { text: oneLine(describeError(error)), tone: "failure" };
  }
}

export type Intent = { move: Partial<Position> } | { action: Action } | "refresh" | "quit";

const PAGE = { cards: 3, rows: 10 };
const VIM_KEYS: Record<string, string> = { k: "up", j: "down", g: "home", "shift+g": "end" };
const USE_KEYS = ["return", "enter", "s"];
const QUIT_KEYS = ["q", "escape", "ctrl+c", "ctrl+d"];

export function intentOf(key: string, snapshot: Snapshot, { blocks, selected, density }: Frame): Intent | undefined {
  if (QUIT_KEYS.includes(key)) return "quit";
  if (USE_KEYS.includes(key)) return selected?.use && { action: selected.use };
  const index = selected ? blocks.indexOf(selected) : 0;
  const to = (wanted: number): Intent => ({
    move: { selected: blocks[Math.max(0, Math.min(blocks.length - 1, wanted))]?.key },
  });
  const toSection = (step: number): Intent => {
    const titles = [...new Set(blocks.map(({ section }) => section))];
    const title = titles.at((titles.indexOf(selected?.section ?? "") + step) % titles.length);
    return to(blocks.findIndex(({ section }) => section === title));
  };
  const intents: Record<string, Intent | undefined> = {
    up: to(index - 1),
    down: to(index + 1),
    pageup: to(index - PAGE[density]),
    pagedown: to(index + PAGE[density]),
    home: to(0),
    end: to(blocks.length),
    tab: toSection(1),
    "shift+tab": toSection(-1),
    v: { move: { density: density === "cards" ? "rows" : "cards" } },
    d: selected?.entry?.disable && { action: selected.entry.disable },
    a: { action: snapshot.autoSwap.toggle },
    r: "refresh",
  };
  return intents[VIM_KEYS[key] ?? key];
}
