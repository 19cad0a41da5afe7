// Lays a snapshot out as blocks that the cursor moves among, in one pane or in two side by side.
import { type Paint, truncate } from "../../core/text.ts";
import type { AccountEntry } from "./accounts.ts";
import type { DashboardSection, Snapshot } from "./snapshot.ts";

/** `above` is what introduces the block, such as a heading, and scrolls into view with it. */
export type PaneItem = { key: string; section: string; above: string[]; lines: string[]; entry?: AccountEntry };
export type Pane = { columns: number; blocks: PaneItem[] };
export type Density = "cards" | "rows";

/** The cursor's column and a space. */
export const GUTTER = 2;
export const PANE_GAP = 3;

const TWO_PANES_FROM = 150;
const WIDEST_ACCOUNTS = 112;

/** The last column stays empty, since terminals disagree on where writing in it leaves the cursor. */
export function paneWidths(columns: number): { accounts: number; work: number; isSplit: boolean } {
  const usable = Math.max(GUTTER + 1, columns - 1);
  if (columns < TWO_PANES_FROM) return { accounts: usable, work: usable, isSplit: false };
  const accounts = Math.min(WIDEST_ACCOUNTS, Math.floor(usable * 0.56));
  return { accounts, work: usable - accounts - PANE_GAP, isSplit: true };
}

export function layOut(snapshot: Snapshot, columns: number, density: Density, paint: Paint): Pane[] {
  const widths = paneWidths(columns);
  const pane = (sections: DashboardSection[], width: number): Pane => ({
    columns: width,
    blocks: sections.flatMap((section, index) => {
      const heading = rule(section.title, section.summary, width - GUTTER, paint);
      const isAfterList = index > 0 && (sections[index - 1]?.summary !== "none" || section.summary !== "none");
      const table = density === "rows" ? snapshot.table : undefined;
      const hasHeadings = table && section === sections.find(({ entries }) => entries.length > 0);
      return blocksOf(
        section,
        [...(isAfterList ? [""] : []), heading, ...(hasHeadings ? [table.headings] : [])],
        table,
      );
    }),
  });
  if (!widths.isSplit) return [pane([...snapshot.accounts, ...snapshot.work], widths.accounts)];
  return [pane(snapshot.accounts, widths.accounts), pane(snapshot.work, widths.work)];
}

/** The same without the blank lines between its sections. */
export function withoutGaps(pane: Pane): Pane {
  return { ...pane, blocks: pane.blocks.map((block) => ({ ...block, above: block.above.filter(Boolean) })) };
}

export function heightOf(blocks: PaneItem[]): number {
  return blocks.reduce((sum, { above, lines }) => sum + above.length + lines.length, 0);
}

/** The first line to show: as near to `top` as keeps the selected block in view. */
export function scrollTop({ blocks }: Pane, key: string | undefined, top: number, height: number): number {
  const index = blocks.findIndex((block) => block.key === key);
  const block = blocks[index];
  let wanted = top;
  if (block) {
    const [start, end] = [heightOf(blocks.slice(0, index)), heightOf(blocks.slice(0, index + 1))];
    const showingItsEnd = Math.max(Math.min(top, start), end - height);
    // Of a block that is taller than the pane, the first line matters most.
    wanted = Math.min(showingItsEnd, start + block.above.length);
  }
  return Math.max(0, Math.min(wanted, heightOf(blocks) - height));
}

export function rule(title: string, summary: string, columns: number, paint: Paint): string {
  const label = `${paint("bold", title)} ${paint("dim", summary)} `;
  return truncate(label + paint("dim", "─".repeat(Math.max(0, columns - Bun.stringWidth(label)))), columns);
}

function blocksOf(
  { title, entries, lines }: DashboardSection,
  heading: string[],
  table?: Snapshot["table"],
): PaneItem[] {
  const blocks: PaneItem[] = [
    ...entries.map((entry, index) => ({
      key: entry.key,
      section: title,
      above: !table && index > 0 ? [""] : [],
      lines: table ? [table.rows.get(entry.key) ?? ""] : entry.card,
      entry,
    })),
    ...lines.map((line, index) => ({ key: `${title} ${index}`, section: title, above: [], lines: [line] })),
  ];
  const [first, ...rest] = blocks;
  if (!first) return [{ key: `${title} 0`, section: title, above: heading.slice(0, -1), lines: heading.slice(-1) }];
  return [{ ...first, above: [...heading, ...first.above] }, ...rest];
}
