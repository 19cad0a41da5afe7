// One job's Markdown report: a heading and the facts, a rule, then the answer as the model wrote it.
import type { Context } from "../../core/context.ts";
import { readText, writeAtomic } from "../../core/files.ts";
import type { Markup } from "../../core/html/html.ts";
import { oneLine, printable, shellQuote } from "../../core/text.ts";
import { dayOf, formatDate, formatTime } from "../../core/time.ts";
import { type NightJob, shortId, slugOf, statusLabel, titleOf } from "./job.ts";
import { nightPath } from "./places.ts";

const RULE = "\n---\n\n";

/** Returns the report's path. */
export function writeReport(ctx: Context, job: NightJob, answer: string): string {
  const path = nightPath(ctx, "results", dayOf(ctx.now()), `${job.id}-${slugOf(job.prompt, 40)}.md`);
  const head = [
    `# ${escapeMarkdown(titleOf(job))}`,
    titleOf(job) !== job.prompt && indented(job.prompt),
    escapeMarkdown([statusLabel(job), ...factsOf(job)].join(" · ")),
    ...remarksOf(job).map((remark) => `> ${escapeMarkdown(remark)}`),
    job.diffstat && indented(job.diffstat),
    indented(commandsFor(job).join("\n")),
  ];
  const text = `${head.filter(Boolean).join("\n\n")}\n${RULE}${answer.trim() || "It gave no answer."}\n`;
  // People read the file with `cat`, and its text comes from the web.
  writeAtomic(path, printable(text));
  return path;
}

export function readAnswer({ report }: NightJob): string | undefined {
  const text = report && readText(report);
  return text?.includes(RULE) ? text.slice(text.indexOf(RULE) + RULE.length) : text;
}

export function factsOf({ endedAt, servedBy = [], model, code, hasLeftFiles }: NightJob): string[] {
  const when = endedAt === undefined ? undefined : `${formatDate(endedAt)} ${formatTime(endedAt)}`;
  const who = servedBy.map(({ name }) => name).join(", then ");
  const where = code ? [`${code.branch} in ${code.repo}`, hasLeftFiles && `further files in ${code.worktree}`] : [];
  return [when, who, model, ...where].flatMap((fact) => (fact ? oneLine(fact) : []));
}

export function remarksOf({ problem, warnings = [] }: NightJob): string[] {
  return [...(problem ? [problem] : []), ...warnings].map(oneLine);
}

export function commandsFor(job: NightJob): string[] {
  const { code, base } = job;
  return [
    ...(code && base
      ? [["git", "-C", code.repo, "diff", `${base.slice(0, 12)}..${code.branch}`].map(shellQuote).join(" ")]
      : []),
    `overnight resume ${shortId(job)}`,
    job.status === "failed" ? `overnight retry ${shortId(job)}` : `overnight followup ${shortId(job)} "…"`,
  ];
}

function indented(text: string): string {
  return text.replace(/^/gm, "    ");
}

// A report's text comes from the web, so nothing in it may run or load.

const SAFE_ADDRESS = /^(https?:\/\/|mailto:)/i;
const HIGHEST_HEADING = 3;

/** Raw HTML is shown as text, an image becomes a link, and only web and mail links are kept. */
export function renderMarkdown(text: string): Markup {
  const rendered = Bun.markdown.html(text, { noHtmlBlocks: true, noHtmlSpans: true, autolinks: true });
  const markup = new HTMLRewriter()
    .on("img", {
      element(image) {
        // Attribute values come as they stand in the markup, which is escaped already.
        const label = `[image: ${image.getAttribute("alt") ?? ""}]`;
        const source = image.getAttribute("src") ?? "";
        image.replace(SAFE_ADDRESS.test(source) ? `<a href="${source}">${label}</a>` : label, { html: true });
      },
    })
    .on("a", {
      element(link) {
        if (!SAFE_ADDRESS.test(link.getAttribute("href") ?? "")) link.removeAndKeepContent();
      },
    })
    .on("h1, h2, h3, h4, h5", {
      element(heading) {
        heading.tagName = `h${Math.min(6, Number(heading.tagName[1]) + HIGHEST_HEADING - 1)}`;
      },
    })
    .on("table", {
      element(table) {
        table.before('<div class="scroll">', { html: true }).after("</div>", { html: true });
      },
    })
    .transform(rendered);
  return { markup };
}

/** Plain text, to stand in a Markdown file as it is. */
export function escapeMarkdown(text: string): string {
  return text.replace(/[\\`*_[\]<>&~|#]/g, "\\$&");
}
