// The frame and the building blocks that overkit's HTML reports share.
import { type Content, html, type Markup } from "./html.ts";
import { STYLE } from "./style.ts";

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
