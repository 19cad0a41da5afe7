import { expect, test } from "bun:test";
import { callout, dataTable, figures, html, page, section } from "../../lib/core/html.ts";

const NAME = `"'></title><script>alert(1)</script><img src=x>&`;

test("values are escaped and nested templates are not", () => {
  expect(html`<p title="${'"'}">${[html`<b>${"<"}</b>`, 0, false, undefined]}</p>`.markup).toBe(
    '<p title="&quot;"><b>&lt;</b>0</p>',
  );
});

test("a name stays text in every part of a page", () => {
  const text = page(NAME, NAME, [
    figures([{ label: NAME, value: NAME, detail: NAME }]),
    callout("warn", NAME),
    section(NAME, dataTable([{ heading: NAME }], [[NAME]])),
  ]);
  expect(text).not.toMatch(/<script|<img|https?:/);
  expect(text.split(Bun.escapeHTML(NAME))).toHaveLength(11);
});
