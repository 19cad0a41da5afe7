// The escaping, the style and the building blocks that overkit's HTML reports share.

/** Text that is already HTML. Only `html` makes it, so anything else that reaches a page is escaped. */
export type Markup = { readonly markup: string };

export type Content = Markup | string | number | false | undefined | readonly Content[];

/** A template whose values are escaped, for element content and for quoted attributes. */
export function html(literals: TemplateStringsArray, ...values: Content[]): Markup {
  return { markup: literals.map((literal, index) => literal + render(values[index])).join("") };
}

function render(content: Content): string {
  if (content === false || content === undefined) return "";
  if (typeof content !== "object") return Bun.escapeHTML(content);
  return "markup" in content ? content.markup : content.map(render).join("");
}

/** How many `series-<n>` colours there are, from 0. The last is grey, for the rest. */
export const SERIES_COLOURS = 6;

const STYLE = html`
:root { color-scheme: light dark; --page: #f6f5f2; --card: #fff; --ink: #1d1c1a; --muted: #67645e; --line: #e3e1db;
  --accent: #2f66c4; --good: #1b7a45; --warn: #9a6200; --bad: #bb2d2d }
@media (prefers-color-scheme: dark) {
  :root { --page: #151517; --card: #1f1f22; --ink: #ecebe8; --muted: #a19f9a; --line: #343438;
    --accent: #7ba7f2; --good: #5fc98d; --warn: #e5b04f; --bad: #f18585 }
}
* { box-sizing: border-box }
body { max-width: 62rem; margin: 0 auto; padding: 2rem 1rem; background: var(--page); color: var(--ink);
  font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 1.75rem }
h2 { margin: 0 0 .75rem; font-size: 1.1rem }
header p { margin: .25rem 0 1.5rem }
a { color: var(--accent) }
code, pre { font: .875em ui-monospace, monospace }
pre { padding: .75rem; border-radius: .4rem; background: var(--page); white-space: pre-wrap }
section, .figures div, .callout { padding: 1rem; border: 1px solid var(--line); border-radius: .6rem;
  background: var(--card) }
section, .figures, .callout { margin: 0 0 1rem }
.muted { color: var(--muted) }
.good { --tone: var(--good) } .warn { --tone: var(--warn) } .bad { --tone: var(--bad) }
.callout { border-left: .25rem solid var(--tone) }
.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(9.5rem, 1fr)); gap: 1rem }
.figures dt { color: var(--muted); font-size: .875rem }
.figures dd { margin: 0; font-size: 1.5rem; font-weight: 600 }
.figures dd.muted { font-size: .8rem; font-weight: 400 }
.scroll { overflow-x: auto }
table { width: 100%; border-collapse: collapse; font-size: .9rem }
th { color: var(--muted); font-weight: 500; text-align: left }
th, td { padding: .4rem .5rem }
tr > :first-child { padding-left: 0 } tr > :last-child { padding-right: 0 }
td { border-top: 1px solid var(--line) }
.numeric { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
.sheet { display: grid; gap: 1rem } .sheet td:first-child { width: 60%; min-width: 8rem }
.series-0 { background: #3f7ad8 } .series-1 { background: #e58a2f } .series-2 { background: #2fa489 }
.series-3 { background: #b666c9 } .series-4 { background: #d9596b } .series-5 { background: #8d8b87 }
.share { display: block; height: .25rem; margin-top: .2rem; border-radius: .125rem }
.columns { display: flex; align-items: flex-end; height: 12rem; border-top: 1px dashed var(--line);
  border-bottom: 1px solid var(--muted) }
.columns > div { display: flex; flex: 1; flex-direction: column-reverse; align-items: center; min-width: 0; height: 100% }
.columns i { width: 80%; max-width: 4rem }
.axis { display: flex; justify-content: space-between; color: var(--muted); font-size: .8rem }
.legend { display: flex; flex-wrap: wrap; gap: .25rem 1rem; margin: .75rem 0 0; padding: 0; list-style: none;
  font-size: .85rem }
.legend i { display: inline-block; width: .7rem; height: .7rem; margin-right: .35rem; border-radius: .15rem }
.badge { color: var(--tone); font-weight: 600 }
.toned:not(.muted) { color: var(--tone) }
.fact { margin: .25rem 0; font-size: .9rem }
summary { padding: .25rem 0; color: var(--accent); cursor: pointer }
.byline { margin-top: -.5rem; font-size: .875rem }
.unwrapped { white-space: pre }
.wordy :is(th, td) { overflow-wrap: break-word; vertical-align: top } .wordy td a { overflow-wrap: anywhere }
.prose { max-width: 46rem }
.prose :is(h3, h4, h5, h6) { margin: 1.25rem 0 .25rem; font-size: 1rem }
.prose blockquote { margin-inline: 0; padding-left: .75rem; border-left: .2rem solid var(--line); color: var(--muted) }
.prose pre code { font-size: 1em }
@media (max-width: 40rem) {
  body { padding: 1rem .75rem } .optional { display: none }
  .prose table { width: max-content; min-width: 100% } .prose :is(th, td) { max-width: 14rem }
}
`;

export type Tone = "good" | "warn" | "bad";
export type Figure = { label: string; value: string; detail?: string };
/** An `optional` column is left out on a narrow screen. */
export type Column = { heading: string; numeric?: boolean; optional?: boolean };

// The browser itself then refuses any script and anything remote, whatever a page comes to hold.
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

/** One self-contained document. */
export function page(title: string, subtitle: Content, body: Content): string {
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<title>${title}</title>
<style>${STYLE}</style>
</head>
<body>
<header><h1>${title}</h1><p class="muted">${subtitle}</p></header>
<main>${body}</main>
</body>
</html>
`.markup;
}

export function section(heading: Content, body: Content): Markup {
  return html`<section><h2>${heading}</h2>${body}</section>\n`;
}

/** The headline numbers, side by side. */
export function figures(items: Figure[]): Markup {
  const tiles = items.map(
    ({ label, value, detail }) =>
      html`<div><dt>${label}</dt><dd>${value}</dd>${detail && html`<dd class="muted">${detail}</dd>`}</div>`,
  );
  return html`<dl class="figures">${tiles}</dl>\n`;
}

export function callout(tone: Tone, text: Content): Markup {
  return html`<p class="callout ${tone}">${text}</p>\n`;
}

export function dataTable(columns: Column[], rows: Content[][]): Markup {
  const classes = columns.map(({ numeric, optional }) => `${numeric ? "numeric" : ""}${optional ? " optional" : ""}`);
  const head = columns.map(({ heading }, index) => html`<th scope="col" class="${classes[index]}">${heading}</th>`);
  const body = rows.map(
    (row) => html`<tr>${row.map((cell, index) => html`<td class="${classes[index]}">${cell}</td>`)}</tr>\n`,
  );
  return html`<div class="scroll"><table><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table></div>`;
}
