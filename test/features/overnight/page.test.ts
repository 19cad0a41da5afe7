import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { readConfig } from "../../../lib/features/overnight/config.ts";
import { publishDigest } from "../../../lib/features/overnight/digest.ts";
import { renderMarkdown, renderMorning } from "../../../lib/features/overnight/page.ts";
import { insertJobs } from "../../../lib/features/overnight/queue.ts";
import { escapeMarkdown } from "../../../lib/features/overnight/report.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { job } from "./helpers.ts";

const FROM_THE_WEB = [
  "<script>alert(1)</script>",
  '<img src="https://example.com/a.png" onerror="alert(1)">',
  '![a "b" <i>](https://example.com/pixel.png "t")',
  "![x](data:image/svg+xml,abc)",
  "[![x](https://example.com/b.png)](https://example.com)",
  "[x](javascript:alert(1))",
  "[x](JaVa&#x53;cript:alert(1))",
  "<javascript:alert(1)>",
  "[x](file:///etc/hosts) [y](//example.com)",
  '[x](https://example.com/"onclick="alert(1))',
  '```a"><script>\n</style><iframe src=x>\n```',
  "<!-- ",
  "\n\n",
];

function activeParts(markup: string) {
  const found: string[] = [];
  const element = (one: HTMLRewriterTypes.Element) => {
    if (/^(script|img|iframe|object|embed|link|svg|form|i)$/.test(one.tagName)) found.push(one.tagName);
    for (const [name, value] of one.attributes) {
      if (/^(on|src)/.test(name) || (name === "href" && !/^(https:\/\/|#job-)/.test(value)))
        found.push(`${name}=${value}`);
    }
  };
  new HTMLRewriter().on("*", { element }).transform(markup);
  return found;
}

test("nothing in a report, a prompt or a problem runs or loads", async () => {
  await fc.assert(
    fc.property(fc.array(fc.constantFrom(...FROM_THE_WEB), { minLength: 1 }), (parts) => {
      const text = parts.join("");
      const fields = { prompt: text, problem: text, diffstat: text, servedBy: [{ id: "a", name: text }] };
      const page = renderMorning({
        now: 0,
        queued: 0,
        jobs: [{ job: job("a", { status: "failed", ...fields }), answer: text }],
      });
      expect(activeParts(page)).toEqual([]);
    }),
  );
});

test("a report's Markdown is rendered as safe HTML", () => {
  const { markup } = renderMarkdown(
    "# A\n\n|b|\n|-|\n|c|\n\n[d](https://example.com/?x=1&y=2) ![e](https://example.com/e.png) <b>",
  );
  expect(markup).toContain("<h3>A</h3>");
  expect(markup).toContain("<td>c</td>");
  expect(markup).toContain('<a href="https://example.com/?x=1&amp;y=2">d</a>');
  expect(markup).toContain('<a href="https://example.com/e.png">[image: e]</a> &lt;b&gt;');
});

test("a title stays text in the index", () => {
  const title = "a](b) *c* ![d](e) <f> `g`";
  expect(Bun.markdown.html(`[${escapeMarkdown(title)}](r.md)`)).toBe(
    `<p><a href="r.md">${Bun.escapeHTML(title)}</a></p>\n`,
  );
});

test("an evening batch keeps the morning's jobs on the day's page", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  for (const [id, hour] of [
    ["morning", 3],
    ["evening", 22],
  ] as const) {
    ctx.setNow(new Date(2027, 0, 5, hour).getTime());
    insertJobs(ctx, [job(id, { status: "done", endedAt: ctx.now(), isNews: true })]);
    await publishDigest(ctx, { ...readConfig(ctx), opensPage: false });
  }
  expect(box.read(".overnight/results/2027-01-05/index.html")).toMatch(/job-morning.*job-evening/s);
});
