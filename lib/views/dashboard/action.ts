// What a key or a menu item does. Each is one of the kit's own commands in a process of its own, so that it can wait
// for a lock without holding up the view, and finishes even if the view is closed.
import type { Context } from "../../core/context.ts";
import { describeError } from "../../core/errors.ts";
import type { Executable } from "../../core/executables.ts";
import { run } from "../../core/subprocess.ts";
import { oneLine } from "../../core/text.ts";
import { MINUTE } from "../../core/time.ts";

export type Action = {
  label: string;
  /** Shown while it runs. */
  progress: string;
  command: [Executable, ...string[]];
  /** Shown in place of what the command prints. */
  success?: string;
};

export type Message = { text: string; tone: "progress" | "success" | "warning" | "failure" };

export async function perform(ctx: Context, { command: [name, ...args], success }: Action): Promise<Message> {
  try {
    const options = { timeoutMs: 2 * MINUTE, detached: true, cwd: ctx.paths.home };
    const { code, stdout, stderr } = await run(ctx, [...ctx.kitCommand(name), ...args], options);
    if (code !== 0) return { text: oneLine(stderr).trim() || `${name} ${args[0]} did not finish.`, tone: "failure" };
    return { text: oneLine(`${success ?? stdout}\n${stderr}`).trim(), tone: stderr ? "warning" : "success" };
  } catch (error) {
    return { text: oneLine(describeError(error)), tone: "failure" };
  }
}
