// Shows the tmux pane in which a process runs.

import type { Context } from "../core/context.ts";
import { KitError } from "../core/errors.ts";
import { commandError, run } from "../core/subprocess.ts";
import { SECOND } from "../core/time.ts";
import { ancestors } from "./processes.ts";

/**
 * Moves this terminal to the pane. Outside tmux there is no client to move, so the pane is only selected, and the
 * result is the command that attaches to it.
 */
export async function showPaneOf(ctx: Context, pid: number): Promise<string | undefined> {
  // Every tmux server numbers its panes from 0, so the pane is found by its process and not by a recorded id.
  const family = new Set([pid, ...ancestors({ ...ctx, pid })]);
  const panes = await tmux(ctx, "list-panes", "-a", "-F", "#{pane_pid} #{pane_id}");
  const rows = panes.split("\n").map((row) => row.split(" "));
  const pane = rows.find(([shell]) => family.has(Number(shell)))?.[1];
  if (!pane) throw new KitError("ProcessError", "That session is on another tmux server.");
  await tmux(ctx, "select-window", "-t", pane, ";", "select-pane", "-t", pane);
  if (!ctx.env.TMUX) return `tmux attach -t ${pane}`;
  await tmux(ctx, "switch-client", "-t", pane);
  return undefined;
}

async function tmux(ctx: Context, ...args: string[]): Promise<string> {
  const result = await run(ctx, ["tmux", ...args], { timeoutMs: 5 * SECOND });
  if (result.code !== 0) throw commandError("tmux", result);
  return result.stdout;
}
