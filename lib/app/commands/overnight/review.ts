import { defineCommand } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { describeExpected } from "../../../core/errors.ts";
import { askText, askToPick, canPrompt } from "../../../core/input.ts";
import { joined, oneLine, paintFor, printable } from "../../../core/text.ts";
import { isDelivered, mergeOutlook } from "../../../features/overnight/changes.ts";
import { discardJob, mergeJob, openPullRequest } from "../../../features/overnight/close.ts";
import { type NightJob, shortId, statusLabel, titleOf } from "../../../features/overnight/job.ts";
import { patchJob, readJob, unreadJobs } from "../../../features/overnight/queue.ts";
import { commandsFor, detailsOf, readAnswer, summaryOf, warningsOf } from "../../../features/overnight/report.ts";
import { cleanUpThere, collectJobs, diffAnywhere, followUp } from "../../../features/overnight/sent.ts";
import { printDiff } from "./_arguments.ts";

type ReviewAction = {
  label: string;
  isOffered?(job: NightJob): boolean;
  /** Returns what to tell the user if that settles the job. Otherwise the choices are offered again. */
  run(ctx: Context, job: NightJob): Promise<string | undefined>;
};

const SHOWN_LINES = 15;
const isCoding = ({ code }: NightJob): boolean => code !== undefined && !code.isReadOnly;
const hasBranch = (job: NightJob): boolean => isCoding(job) && isDelivered(job);

// The first is the default, so that a stray Enter changes nothing.
const ACTIONS: ReviewAction[] = [
  { label: "Mark as read", run: async () => "" },
  {
    label: "Show the diff",
    isOffered: isCoding,
    run: async (ctx, job) => void (await printDiff(ctx, await diffAnywhere(ctx, job))),
  },
  { label: "Show the whole answer", run: async (ctx, job) => void (await ctx.print(printable(readAnswer(job) ?? ""))) },
  {
    label: "Merge",
    isOffered: hasBranch,
    run: async (ctx, job) => cleanUpThere(ctx, job, await mergeJob(ctx, job), true),
  },
  { label: "Push, and open a pull request", isOffered: hasBranch, run: (ctx, job) => openPullRequest(ctx, job, {}) },
  {
    label: "Follow up",
    async run(ctx, { id }) {
      const prompt = await askText(ctx, "What next?", "it to overkit queue followup");
      return (await followUp(ctx, id, { prompt })).message;
    },
  },
  {
    label: "Discard",
    isOffered: isCoding,
    run: async (ctx, job) => cleanUpThere(ctx, job, await discardJob(ctx, job), false),
  },
];
const LATER = "Leave for later";

export default defineCommand({
  summary: "Go through the unread jobs, and merge, follow up or discard each",
  examples: ["overnight review", "overnight review --mark-read"],
  args: { "mark-read": { type: "boolean", description: "Print them all, ask nothing, and mark them as read" } },
  async run(ctx, { args }) {
    for (const problem of await collectJobs(ctx)) await ctx.notice(problem);
    const unread = unreadJobs(ctx);
    if (unread.length === 0) return await ctx.print("There are no unread results.");
    for (const [index, { id }] of unread.entries()) {
      // Merging one job also settles its follow-ups.
      const job = readJob(ctx, id);
      if (!job?.isUnread) continue;
      await ctx.print(await describe(ctx, job, `${index + 1}/${unread.length}`));
      if (args["mark-read"] || !canPrompt(ctx)) await ctx.print(printable(`${commandsFor(job).join("\n")}\n`));
      if (args["mark-read"] || (canPrompt(ctx) && (await settle(ctx, job)))) patchJob(ctx, id, { isUnread: false });
    }
  },
});

async function describe(ctx: Context, job: NightJob, place: string): Promise<string> {
  const paint = paintFor(ctx);
  const lines = (readAnswer(job) ?? "").trim().split("\n");
  const facts = [...warningsOf(job), ...summaryOf({ ...job, mergeOutlook: await mergeOutlook(ctx, job) })];
  return joined("\n", [
    paint("bold", `${place} ${shortId(job)} ${titleOf(job)}`),
    `${paint(job.status === "failed" ? "red" : "green", statusLabel(job))} · ${paint("dim", detailsOf(job).join(" · "))}`,
    ...facts.map(oneLine),
    job.diffstat && printable(job.diffstat),
    printable(`\n${lines.slice(0, SHOWN_LINES).join("\n")}\n`),
    lines.length > SHOWN_LINES && paint("dim", `For the rest: overkit queue results ${shortId(job)}`),
  ]);
}

/** Says whether the job now counts as read. */
async function settle(ctx: Context, job: NightJob): Promise<boolean> {
  const offered = ACTIONS.filter(({ isOffered }) => isOffered?.(job) ?? true);
  const options = Object.fromEntries([...offered.map(({ label }) => label), LATER].map((label) => [label, label]));
  for (;;) {
    const choice = await askToPick(ctx, `Job ${shortId(job)}`, "--mark-read", options);
    const action = offered.find(({ label }) => label === choice);
    if (!action) return false;
    const message = await action
      .run(ctx, job)
      .catch(async (error) => void (await ctx.notice(printable(describeExpected(error)))));
    if (message === undefined) continue;
    await ctx.print(printable(message));
    return true;
  }
}
