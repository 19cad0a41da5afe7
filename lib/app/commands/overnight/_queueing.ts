// What `add` and `followup` share.
import { JSON_FLAG } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { readPiped } from "../../../core/input.ts";
import { versionedJson } from "../../../core/json.ts";
import { printable } from "../../../core/text.ts";
import { describeQueued, LONGEST_PROMPT } from "../../../features/overnight/enqueue.ts";
import type { NightJob } from "../../../features/overnight/job.ts";
import { jobJson } from "../../../features/overnight/listing.ts";

type Receipt = { job: object; message: string };

export const JOB_FLAGS = {
  model: { type: "string", description: "The model, instead of run.model" },
  first: { type: "boolean", description: "Go ahead of the jobs that were added without this" },
  after: { type: "string", description: "Not before this day: 2027-01-31, tomorrow, friday or 3d" },
  account: { type: "string", description: "Run only on this account" },
  ...JSON_FLAG,
} as const;

export async function promptOf(ctx: Context, words: string[]): Promise<string> {
  const input = { name: "The job", maxBytes: 4 * LONGEST_PROMPT, limit: "100,000 characters" };
  return words.join(" ") === "-" ? await readPiped(ctx, input) : words.join(" ");
}

export function receiptFor(ctx: Context, job: NightJob): Receipt {
  return { job: jobJson(job), message: describeQueued(ctx, job) };
}

export async function printReceipt(
  ctx: Context,
  { job, message }: Receipt,
  asJson: boolean | undefined,
): Promise<void> {
  await ctx.print(asJson ? versionedJson({ job }) : printable(message));
}
