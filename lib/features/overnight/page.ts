// The morning page.

import { callout, dataTable, figures, html, type Markup, page, section, type Tone } from "../../core/html.ts";
import { plural, truncate } from "../../core/text.ts";
import { formatDate, formatTime, formatWeekday } from "../../core/time.ts";
import { countEndings, isFinished, type NightJob, shortId, statusLabel, titleOf } from "./job.ts";
import { commandList, commandsFor, detailsOf, summaryOf, warningsOf } from "./report.ts";
import { describeSecondOpinion } from "./second-opinion.ts";

type JobEntry = { job: NightJob; answer?: string; patch?: string };

/** `meters` has an account's name and its usage in each row. */
type MorningPage = { now: number; jobs: JobEntry[]; queued: number; meters?: string[][] };

const SAFE_ADDRESS = /^(https?:\/\/|mailto:)/i;
const HIGHEST_HEADING = 3;
const LONG_ANSWER = 1500;
const DIFF_TONES: Record<string, string> = { "+": "good", "-": "bad", "@": "muted" };

export function renderMorning({ now, jobs, queued, meters = [] }: MorningPage): string {
  const { done, asking, failed } = countEndings(jobs.map(({ job }) => job));
  const accounts = Map.groupBy(
    jobs.flatMap(({ job }) => job.servedBy ?? []),
    ({ name }) => name,
  );
  const shares = [...accounts].map(([name, runs]) => `${name}: ${plural(runs.length, "job")}`).join(", ");
  const rows = jobs.map(({ job }) => [
    html`<a href="#job-${job.id}">${titleOf(job)}</a>`,
    badge(job),
    job.servedBy?.map(({ name }) => name).join(", "),
    job.diffstat?.split("\n").at(-1),
  ]);
  const columns = [
    { heading: "Job" },
    { heading: "Result" },
    { heading: "Account", optional: true },
    { heading: "Changes", optional: true },
  ];
  return page("Overnight", `${formatWeekday(now)} ${formatDate(now)}, as of ${formatTime(now)}`, [
    figures([
      { label: "Done", value: String(done) },
      ...(asking > 0 ? [{ label: "Waiting for your answer", value: String(asking) }] : []),
      { label: "Failed", value: String(failed) },
      { label: "Still queued", value: String(queued) },
      { label: "Accounts used", value: String(accounts.size), detail: shares },
    ]),
    section("Jobs", html`<div class="wordy">${dataTable(columns, rows)}</div>`),
    jobs.map((entry) => html`<div id="job-${entry.job.id}">${jobSection(entry)}</div>`),
    meters.length > 0 &&
      section("Meters, as the night left them", dataTable([{ heading: "Account" }, { heading: "Used" }], meters)),
  ]);
}

function jobSection({ job, answer, patch }: JobEntry): Markup {
  const title = titleOf(job, 160);
  return section(title, [
    html`<p class="muted byline">${badge(job)} · ${[shortId(job), ...detailsOf(job)].join(" · ")}</p>`,
    title !== job.prompt && fold("The whole request", html`<pre>${job.prompt}</pre>`),
    warningsOf(job).map((warning) => callout(job.status === "failed" ? "bad" : "warn", warning)),
    summaryOf(job).map((fact) => html`<p class="fact">${fact}</p>`),
    job.diffstat && html`<pre class="scroll unwrapped">${job.diffstat}</pre>`,
    job.secondOpinion &&
      fold(describeSecondOpinion(job.secondOpinion), html`<pre>${job.secondOpinion.findings || "No findings."}</pre>`),
    answer && answerBlock(answer),
    patch && fold("The diff", html`<pre class="scroll unwrapped">${patch.split(/^/m).map(diffLine)}</pre>`),
    job.check &&
      fold(
        `The check: ${job.check.command}`,
        html`<pre>${job.check.output || "It printed nothing."}</pre>`,
        !job.check.hasPassed,
      ),
    job.commands && fold(plural(job.commands.length, "command"), html`<pre>${commandList(job)}</pre>`),
    isFinished(job) && html`<pre>${commandsFor(job).join("\n")}</pre>`,
  ]);
}

// A report leads with its answer, so a long one shows its first paragraph.
function answerBlock(answer: string): Markup {
  const prose = (text: string): Markup => html`<div class="prose wordy">${renderMarkdown(text)}</div>`;
  if (answer.length <= LONG_ANSWER) return prose(answer);
  const lead = answer.split(/\n\s*\n/).find((paragraph) => /^[^#`|]/.test(paragraph.trim())) ?? "";
  return html`${prose(truncate(lead, 600))}${fold("The whole report", prose(answer))}`;
}

function fold(summary: string, body: Markup, isOpen = false): Markup {
  return html`<details${isOpen && " open"}><summary>${summary}</summary>${body}</details>`;
}

function diffLine(line: string): Markup {
  const tone = DIFF_TONES[line.charAt(0)];
  return tone ? html`<span class="toned ${tone}">${line}</span>` : html`${line}`;
}

function badge(job: NightJob): Markup {
  const tones: Record<string, Tone> = { done: "good", "checks pass": "good", failed: "bad", "checks fail": "bad" };
  return html`<span class="badge ${tones[statusLabel(job)] ?? "warn"}">${statusLabel(job)}</span>`;
}

/**
 * A report's text comes from the web, so nothing in it may run or load. Raw HTML is shown as text, an image becomes a
 * link, and only web and mail links are kept.
 */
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
