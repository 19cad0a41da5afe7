// One line in the user's crontab. Every other line is kept as it is.
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { findProgram } from "../../core/subprocess.ts";
import { shellQuote } from "../../core/text.ts";
import { runTool, runToolOrThrow, type Scheduler, toolError } from "./scheduler.ts";

const MARK = "# overkit tick";
const OWN_LINES = new RegExp(`^[^#\\n].* ${MARK}[ \\t\\r]*(\\n|$)`, "gm");

export const cron: Scheduler = {
  name: "cron",
  isAvailable: async (ctx) => findProgram(ctx, "crontab") !== undefined,
  files: () => ({}),
  async register(ctx, command) {
    const others = (await readCrontab(ctx)).replace(OWN_LINES, "");
    await runToolOrThrow(ctx, ["crontab", "-"], `${others}${/[^\n]$/.test(others) ? "\n" : ""}${cronLine(command)}\n`);
  },
  isRegistered: async (ctx, command) => (await readCrontab(ctx)).split(/\r?\n/).includes(cronLine(command)),
  async unregister(ctx) {
    const table = findProgram(ctx, "crontab") ? await readCrontab(ctx) : "";
    const others = table.replace(OWN_LINES, "");
    if (others !== table) await runToolOrThrow(ctx, ["crontab", others === "" ? "-r" : "-"], others);
  },
};

export function cronLine(command: string[]): string {
  // cron ends the command at a bare %. Outside quotes, \% also suits the crons that leave the backslash in.
  const words = command.map((word) => word.split("%").map(shellQuote).join("\\%"));
  return `* * * * * ${words.join(" ")} >/dev/null 2>&1 ${MARK}`;
}

// A table that could not be read must never be taken for an empty one, and then written over.
async function readCrontab(ctx: Context): Promise<string> {
  const command = ["crontab", "-l"];
  const result = await runTool(ctx, command);
  if (result.code !== 0 && !/no crontab for|can't open .*No such file/.test(result.stderr)) {
    throw toolError(command, result);
  }
  if (!result.stdout.includes("\uFFFD")) return result.stdout;
  throw new KitError("ConfigError", "Your crontab is not UTF-8, so it was left alone.", "Fix it with: crontab -e");
}
