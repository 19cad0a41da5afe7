// The report as one HTML page. Its charts are plain elements, so their text keeps its size on a phone.

import {
  type Content,
  callout,
  dataTable,
  type Figure,
  figures,
  html,
  type Markup,
  page,
  SERIES_COLOURS,
  section,
} from "../../core/html.ts";
import { allTokens } from "../../core/metered.ts";
import { capitalised, printable } from "../../core/text.ts";
import { type Grouping, type SpendReport, sumOf } from "./report.ts";
import { formatCount, formatMultiple, formatUsd } from "./summary.ts";
import type { Sheet } from "./wording.ts";
import { caveats, describeCost, describePeriod, ESTIMATE_NOTE, shownRows, TOKEN_HEADINGS } from "./wording.ts";

const OTHER_SERIES = SERIES_COLOURS - 1;

export function renderPage(report: SpendReport, sheets: Sheet[]): string {
  const details =
    report.total.responses === 0
      ? callout("warn", "No usage is logged for this period.")
      : [
          section("By day", dayChart(report)),
          (["model", "account", "project", "session"] as const).map((grouping) =>
            section(`By ${grouping}`, rowTable(report, grouping)),
          ),
        ];
  return page("Spend", describePeriod(report), [
    figures(headlines(report)),
    caveats(report).map((caveat) => callout("warn", caveat)),
    details,
    sheets.map(sheetSection),
    html`<p class="muted">${ESTIMATE_NOTE}</p>`,
  ]);
}

function headlines({ total, multiple, planCostUsd, days }: SpendReport): Figure[] {
  const plans = multiple !== undefined && [
    { label: "Plans", value: formatUsd(planCostUsd), detail: "for the same days" },
    { label: "Against plans", value: formatMultiple(multiple) },
  ];
  return [
    { label: "At API prices", value: describeCost(total), detail: `${formatUsd(total.costUsd / days.length)} a day` },
    ...(plans || []),
    { label: "Tokens", value: formatCount(allTokens(total)), detail: `in ${formatCount(total.responses)} responses` },
  ];
}

function dayChart(report: SpendReport): Markup {
  const priced = report.rows("model").filter((row) => row.costUsd > 0);
  const named = priced.slice(0, OTHER_SERIES).map((row) => row.name);
  const seriesOf = (model: string): number => (named.includes(model) ? named.indexOf(model) : OTHER_SERIES);
  const highest = report.days.reduce((most, day) => Math.max(most, sumOf(report.modelsOn(day)).costUsd), 0);
  const columns = report.days.map((day) => {
    const models = report.modelsOn(day).sort((one, other) => seriesOf(one.name) - seriesOf(other.name));
    const parts = models.map(
      (row) => html`<i class="series-${seriesOf(row.name)}" style="height:${percent(row.costUsd, highest)}%"></i>`,
    );
    const label = `${day}: ${describeCost(sumOf(models))}`;
    return html`<div role="img" title="${label}" aria-label="${label}">${parts}</div>`;
  });
  const legend = [...named, ...(priced.length > named.length ? ["other models"] : [])].map(
    (name, series) => html`<li><i class="series-${series}"></i>${printable(name)}</li>`,
  );
  return html`<div class="axis">${formatUsd(highest)}</div><div class="columns">${columns}</div>
<div class="axis"><span>${report.days[0]}</span><span>${report.days.at(-1)}</span></div>
<ul class="legend">${legend}</ul>`;
}

function rowTable(report: SpendReport, grouping: Grouping): Markup {
  const shown = shownRows(report, grouping).map((row, index): Content[] => {
    const series = grouping === "model" ? Math.min(index, OTHER_SERIES) : 0;
    const width = percent(row.costUsd, report.total.costUsd);
    const share = html`${printable(row.label)}<i class="share series-${series}" style="width:${width}%"></i>`;
    return [share, ...row.tokens, describeCost(row)];
  });
  const tokens = TOKEN_HEADINGS.map((heading) => ({ heading, numeric: true, optional: true }));
  return dataTable([{ heading: capitalised(grouping) }, ...tokens, { heading: "Cost", numeric: true }], shown);
}

function sheetSection({ heading, tables, notes }: Sheet): Markup {
  const shown = tables.map(([headings = [], ...rows]) =>
    dataTable(
      headings.map((text, index) => ({ heading: printable(text), numeric: index > 0 })),
      rows.map((row) => row.map(printable)),
    ),
  );
  return section(printable(heading), [
    html`<div class="sheet">${shown}</div>`,
    notes.map((note) => html`<p class="muted">${note}</p>`),
  ]);
}

function percent(part: number, whole: number): string {
  return (whole > 0 ? (100 * part) / whole : 0).toFixed(2);
}
