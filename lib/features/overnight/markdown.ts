// A report's text comes from the web, so nothing in it may run or load.
import type { Markup } from "../../core/html/html.ts";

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
