// The morning page.

import { callout, dataTable, figures, html, type Markup, page, section, type Tone } from "../../core/html.ts";
import { plural } from "../../core/text.ts";
import { formatDate, formatTime, formatWeekday } from "../../core/time.ts";
import { isFinished, type NightJob, shortId, statusLabel, titleOf } from "./job.ts";
import { commandsFor, detailsOf, warningsOf } from "./report.ts";

type MorningPage = { now: number; jobs: { job: NightJob; answer?: string }[]; queued: number };

const SAFE_ADDRESS = /^(https?:\/\/|mailto:)/i;
const HIGHEST_HEADING = 3;

export function renderMorning({ now, jobs, queued }: MorningPage): string {
  const count = (status: string): string => String(jobs.filter(({ job }) => job.status === status).length);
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
      { label: "Done", value: count("done") },
      { label: "Failed", value: count("failed") },
      { label: "Still queued", value: String(queued) },
      { label: "Accounts used", value: String(accounts.size), detail: shares },
    ]),
    section("Jobs", html`<div class="wordy">${dataTable(columns, rows)}</div>`),
    jobs.map(({ job, answer }) => html`<div id="job-${job.id}">${jobSection(job, answer)}</div>`),
  ]);
}

function jobSection(job: NightJob, answer: string | undefined): Markup {
  const title = titleOf(job, 160);
  return section(title, [
    html`<p class="muted byline">${badge(job)} · ${[shortId(job), ...detailsOf(job)].join(" · ")}</p>`,
    title !== job.prompt && html`<details><summary>The whole request</summary><pre>${job.prompt}</pre></details>`,
    warningsOf(job).map((warning) => callout(job.status === "failed" ? "bad" : "warn", warning)),
    job.diffstat && html`<pre class="scroll unwrapped">${job.diffstat}</pre>`,
    answer && html`<div class="prose wordy">${renderMarkdown(answer)}</div>`,
    isFinished(job) && html`<pre>${commandsFor(job).join("\n")}</pre>`,
  ]);
}

function badge(job: NightJob): Markup {
  const tones: Record<string, Tone> = { done: "good", failed: "bad" };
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
