import { STALE_AFTER } from "../../accounts/usage/usage.ts";
import { table } from "../../core/text.ts";
import { formatDuration } from "../../core/time.ts";
import { shortId } from "./job.ts";
import type { Outlook, Step } from "./outlook.ts";

const SHOWN_STEPS = 10;

export function renderOutlook(outlook: Outlook, columns: number): string {
  const { counts, plan, accounts } = outlook;
  const jobs = Object.entries(counts).map(([status, count]) => `${count} ${status}`);
  const meters = accounts.map(({ name, usage, usageAgeMs = 0, weekUsedByJobs, skipped }) => [
    `  ${name}`,
    describeUsage(usage),
    [
      skipped && `skipped: ${skipped}`,
      usageAgeMs > STALE_AFTER && `figures ${formatDuration(usageAgeMs)} old`,
      weekUsedByJobs > 0 && `jobs used ${percent(weekUsedByJobs)} of its week`,
    ]
      .filter(Boolean)
      .join(" · "),
  ]);
  const lines = [
    `${outlook.wouldRun ? "Would run now" : "Would not run now"}: ${outlook.reason}.`,
    !outlook.scheduled && "Batches do not start by themselves until you run: overnight install",
    `Jobs: ${jobs.join(", ")}`,
    renderSteps(plan.slice(0, SHOWN_STEPS)),
    accounts.length > 0 && `Accounts:\n${table(meters, columns)}`,
    `Saved from expiring in the last 7 days: ${percent(outlook.savedFromExpiry)} of a week's quota`,
  ];
  return lines.filter(Boolean).join("\n");
}

export function renderSteps(steps: Step[]): string {
  const verdict = ({ account, reason }: Step): string => (account ? `on ${account}: ${reason}` : `waits (${reason})`);
  return table(steps.map((step) => [`  ${shortId(step)}`, step.title, verdict(step)]));
}

function describeUsage(usage: Record<string, number>): string {
  const windows = Object.entries(usage).map(([label, value]) => `${label} ${percent(value)}`);
  return windows.join(" · ") || "usage unknown";
}

function percent(value: number): string {
  return `${Math.round(value * 10) / 10}%`;
}
