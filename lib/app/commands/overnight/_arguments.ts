import { JSON_FLAG } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { readPiped } from "../../../core/input.ts";
import { versionedJson } from "../../../core/json.ts";
import { paintFor, printable, type Style } from "../../../core/text.ts";
import { LONGEST_PROMPT } from "../../../features/overnight/enqueue.ts";
import type { Queued } from "../../../features/overnight/remote.ts";
import { CLIENT_FLAG } from "../../../services/runner/clients.ts";
export const ON_FLAG = { on: { type: "string", description: "Use the queue of this machine in the fleet" } } as const;

export const JOB_ARGUMENT = {
  id: { type: "positional", required: true, description: "A job's id, or any part of it" },
} as const;

export const FOLDER_ARGUMENT = {
  folder: { type: "positional", default: ".", description: "A folder of the repository" },
} as const;

export const JOB_FLAGS = {
  model: { type: "string", description: "The model, instead of run.model" },
  first: { type: "boolean", description: "Go ahead of the jobs that were added without this" },
  after: { type: "string", description: "Not before this day: 2027-01-31, tomorrow, friday or 3d" },
  account: { type: "string", description: "Run only on this account. For Codex: codex:NAME" },
  ...CLIENT_FLAG,
  review: { type: "boolean", description: "Have the other vendor review a coding job, and fix what it finds" },
  ...JSON_FLAG,
} as const;

export async function promptOf(ctx: Context, words: string[]): Promise<string> {
  const input = { name: "The job", maxBytes: 4 * LONGEST_PROMPT, limit: "100,000 characters" };
  return words.join(" ") === "-" ? await readPiped(ctx, input) : words.join(" ");
}

export async function printQueued(ctx: Context, { job, message }: Queued, asJson: boolean | undefined): Promise<void> {
  await ctx.print(asJson ? versionedJson({ job }) : printable(message));
}

export const INTO_FLAG = {
  into: { type: "string", valueHint: "BRANCH", description: "Default: the branch that the job started from" },
} as const;

const DIFF_STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan", d: "bold" };

/** A pipe gets the patch as it is, and a terminal gets it in colour, without control characters. */
export async function printDiff(ctx: Context, patch: string): Promise<void> {
  if (!patch) return await ctx.notice("No changes.");
  if (!ctx.isTerminal("stdout")) return await ctx.print(patch);
  const paint = paintFor(ctx);
  await ctx.print(printable(patch).replace(/^[-+@d].*/gm, (line) => paint(DIFF_STYLES[line.charAt(0)] ?? "dim", line)));
}
