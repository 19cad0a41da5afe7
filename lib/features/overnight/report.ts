// One job's Markdown report: a heading and the facts, a rule, then the answer as the model wrote it.

import type { Context } from "../../core/context.ts";
import { readText, writeAtomic } from "../../core/files.ts";
import { oneLine, printable, shellQuote } from "../../core/text.ts";
import { dayOf, formatDate, formatTime } from "../../core/time.ts";
import { type NightJob, shortId, slugOf, statusLabel, titleOf } from "./job.ts";
import { describeSecondOpinion } from "./second-opinion.ts";
import { nightPath } from "./settings.ts";

const RULE = "\n---\n\n";

/** Returns the report's path. */
export function writeReport(ctx: Context, job: NightJob, answer: string): string {
  const path = nightPath(ctx, "results", dayOf(ctx.now()), `${job.id}-${slugOf(job.prompt, 40)}.md`);
  const head = [
    `# ${escapeMarkdown(titleOf(job))}`,
    titleOf(job) !== job.prompt && indented(job.prompt),
    escapeMarkdown([statusLabel(job), ...detailsOf(job)].join(" · ")),
    ...warningsOf(job).map((warning) => `> ${escapeMarkdown(warning)}`),
    job.diffstat && indented(job.diffstat),
    job.check &&
      `The check ${job.check.hasPassed ? "passed" : "failed"}:\n\n${indented(`$ ${job.check.command}\n${job.check.output}`)}`,
    job.secondOpinion && escapeMarkdown(describeSecondOpinion(job.secondOpinion)),
    job.secondOpinion?.findings && indented(job.secondOpinion.findings),
    job.commands &&
      `Commands:\n\n${indented(job.commands.map(({ outcome, text }) => `${outcome.padEnd(7)} ${oneLine(text)}`).join("\n"))}`,
    indented(commandsFor(job).join("\n")),
  ];
  const text = `${head.filter(Boolean).join("\n\n")}\n${RULE}${answer.trim() || "It gave no answer."}\n`;
  // The text comes from the web and may be printed with `cat`, so control characters are removed.
  writeAtomic(path, printable(text));
  return path;
}

export function readAnswer({ report }: NightJob): string | undefined {
  const text = report && readText(report);
  return text?.includes(RULE) ? text.slice(text.indexOf(RULE) + RULE.length) : text;
}

export function detailsOf({ endedAt, servedBy = [], model, code, hasLeftFiles }: NightJob): string[] {
  const when = endedAt === undefined ? undefined : `${formatDate(endedAt)} ${formatTime(endedAt)}`;
  const who = servedBy.map(({ name }) => name).join(", then ");
  const where = code ? [`${code.branch} in ${code.repo}`, hasLeftFiles && `further files in ${code.worktree}`] : [];
  return [when, who, model, ...where].flatMap((fact) => (fact ? oneLine(fact) : []));
}

export function warningsOf({ problem, warnings = [] }: NightJob): string[] {
  return [...(problem ? [problem] : []), ...warnings].map(oneLine);
}

export function commandsFor(job: NightJob): string[] {
  const { code, base } = job;
  return [
    ...(code && base && job.commit
      ? [["git", "-C", code.repo, "diff", `${base.slice(0, 12)}..${code.branch}`].map(shellQuote).join(" ")]
      : []),
    `overnight resume ${shortId(job)}`,
    job.status === "failed" ? `overnight retry ${shortId(job)}` : `overnight followup ${shortId(job)} "…"`,
  ];
}

function indented(text: string): string {
  return text.replace(/^/gm, "    ");
}

/** Escapes text so that Markdown shows it unchanged. */
export function escapeMarkdown(text: string): string {
  return text.replace(/[\\`*_[\]<>&~|#]/g, "\\$&");
}
