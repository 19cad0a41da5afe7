// One job's Markdown report: a heading and the facts, a rule, then the answer as the model wrote it.

import { rmSync } from "node:fs";
import { basename } from "node:path";
import { readUsage } from "../../accounts/usage/record.ts";
import { currentWindows, windowLabel } from "../../accounts/usage/usage.ts";
import type { Context } from "../../core/context.ts";
import { readText, writeAtomic } from "../../core/files.ts";
import { formatPercent, oneLine, plural, printable, truncate } from "../../core/text.ts";
import { dayOf, formatDate, formatTime } from "../../core/time.ts";
import { describeEffort } from "../../services/runner/log.ts";
import { isDelivered } from "./changes.ts";
import { type NightJob, shortId, slugOf, statusLabel, titleOf } from "./job.ts";
import { describeSecondOpinion } from "./second-opinion.ts";
import { nightPath } from "./settings.ts";

const RULE = "\n---\n\n";

/** Returns the report's path. The patch goes into a file beside it. */
export function writeReport(ctx: Context, job: NightJob, answer: string, patch?: string): string {
  const path = nightPath(ctx, "results", dayOf(ctx.now()), `${job.id}-${slugOf(job.prompt, 40)}.md`);
  const head = [
    `# ${escapeMarkdown(titleOf(job))}`,
    titleOf(job) !== job.prompt && indented(job.prompt),
    escapeMarkdown([statusLabel(job), ...detailsOf(job)].join(" · ")),
    ...warningsOf(job).map((warning) => `> ${escapeMarkdown(warning)}`),
    summaryOf(job)
      .map((fact) => `- ${escapeMarkdown(fact)}`)
      .join("\n"),
    job.diffstat && indented(job.diffstat),
    patch && `[The diff](${basename(patchPath(path))})`,
    job.check && `The check printed:\n\n${indented(`$ ${job.check.command}\n${job.check.output}`)}`,
    job.secondOpinion && escapeMarkdown(describeSecondOpinion(job.secondOpinion)),
    job.secondOpinion?.findings && indented(job.secondOpinion.findings),
    job.commands && `Commands:\n\n${indented(commandList(job))}`,
    indented(commandsFor(job).join("\n")),
  ];
  const text = `${head.filter(Boolean).join("\n\n")}\n${RULE}${answer.trim() || "It gave no answer."}\n`;
  // The text comes from the web and may be printed with `cat`, so control characters are removed.
  writeAtomic(path, printable(text));
  if (patch) writeAtomic(patchPath(path), printable(`${patch}\n`));
  else rmSync(patchPath(path), { force: true });
  return path;
}

export function readAnswer({ report }: NightJob): string | undefined {
  const text = report && readText(report);
  return text?.includes(RULE) ? text.slice(text.indexOf(RULE) + RULE.length) : text;
}

export function readPatch({ report }: NightJob): string | undefined {
  return report && readText(patchPath(report));
}

export function detailsOf(job: NightJob): string[] {
  const { endedAt, servedBy = [], host, model, code, hasLeftFiles, closedAs, workedMs, costUsd, weekPercent } = job;
  const when = endedAt === undefined ? undefined : `${formatDate(endedAt)} ${formatTime(endedAt)}`;
  const who = servedBy.map(({ name }) => name).join(", then ");
  const used = [...describeEffort(workedMs, costUsd), weekPercent && `${tenths(weekPercent)} of a week`];
  const where = code && [
    isDelivered(job) ? `${code.branch} in ${code.repo}` : code.repo,
    hasLeftFiles && `files in ${code.worktree}`,
  ];
  return [closedAs, when, who, host && `on ${host}`, model, ...used, ...(where ?? [])].flatMap((fact) =>
    fact ? oneLine(fact) : [],
  );
}

/** What a reader needs in order to decide, one sentence each. */
export function summaryOf({ check, closedAs, mergeOutlook, commands = [], meters }: NightJob): string[] {
  const refused = commands.filter(({ outcome }) => outcome === "refused");
  const first = refused.slice(0, 3).map(({ text }) => truncate(oneLine(text), 60));
  return [
    check?.hasPassed && `The check passed: ${check.command}`,
    !closedAs && mergeOutlook,
    refused.length > 0 && `Refused ${refused.length} of ${plural(commands.length, "command")}: ${first.join("; ")}`,
    meters && `Meters afterwards: ${meters}`,
  ].flatMap((fact) => (fact ? oneLine(fact) : []));
}

export function commandList({ commands = [] }: NightJob): string {
  return commands.map(({ outcome, text }) => `${outcome.padEnd(7)} ${oneLine(text)}`).join("\n");
}

export function usageByLabel(ctx: Context, accountId: string): Record<string, number> {
  const windows = currentWindows(readUsage(ctx, accountId), ctx.now());
  return Object.fromEntries(windows.map((one) => [windowLabel(one), one.percent]));
}

export function describeUsage(usage: Record<string, number>): string {
  const windows = Object.entries(usage).map(([label, value]) => `${label} ${formatPercent(value)}`);
  return windows.join(" · ") || "usage unknown";
}

/** A job often uses less than 1% of a week, so its share has a decimal. */
export function tenths(percent: number): string {
  return `${Math.round(percent * 10) / 10}%`;
}

export function warningsOf({ problem, warnings = [] }: NightJob): string[] {
  return [...(problem ? [problem] : []), ...warnings].map(oneLine);
}

export function commandsFor(job: NightJob): string[] {
  const hasWork = job.code && !job.code.isReadOnly && job.verdict !== "no changes" && !job.closedAs;
  const verbs = [
    ...(hasWork ? ["diff", ...(isDelivered(job) ? ["merge", "pr"] : []), "discard"] : []),
    ...(job.host ? [] : ["resume", ...(job.status === "failed" ? ["retry"] : [])]),
  ];
  return [
    ...verbs.map((verb) => `overkit queue ${verb} ${shortId(job)}`),
    `overkit queue followup ${shortId(job)} "…"`,
  ];
}

function patchPath(report: string): string {
  return `${report.replace(/\.md$/, "")}.diff`;
}

function indented(text: string): string {
  return text.replace(/^/gm, "    ");
}

/** Escapes text so that Markdown shows it unchanged. */
export function escapeMarkdown(text: string): string {
  return text.replace(/[\\`*_[\]<>&~|#]/g, "\\$&");
}
