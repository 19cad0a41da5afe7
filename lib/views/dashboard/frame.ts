// Turns a snapshot and the cursor's position into the lines of one screen: one pane of blocks, or two side by side.
import { type Paint, padEnd, type Style, truncate } from "../../core/text.ts";
import { formatTime } from "../../core/time.ts";
import type { AccountEntry } from "./accounts.ts";
import type { Action, StatusMessage } from "./actions.ts";
import { type DashboardSection, entriesOf, type Snapshot } from "./snapshot.ts";

/** `above` is what introduces the block, such as a heading, and scrolls into view with it. */
export type PaneItem = {
  key: string;
  section: string;
  above: string[];
  lines: string[];
  entry?: AccountEntry;
  use?: Action;
};
type Pane = { columns: number; blocks: PaneItem[] };
export type Density = "cards" | "rows";

/** The cursor's column and a space. */
export const GUTTER = 2;
const PANE_GAP = 3;

const TWO_PANES_FROM = 150;
const CLOCK_FROM = 90;
const WIDEST_ACCOUNTS = 112;

export type Size = { columns: number; rows: number };

export type Position = {
  /** The key of the block under the cursor. Without one, or once it has gone, that is the live account. */
  selected?: string;
  /** Each pane's first visible line. */
  tops: number[];
  /** Without one, cards are used if they all fit. */
  density?: Density;
  message?: StatusMessage;
};

export type Frame = { lines: string[]; blocks: PaneItem[]; selected?: PaneItem; tops: number[]; density: Density };

const TONES: Record<StatusMessage["tone"], Style> = {
  progress: "cyan",
  success: "green",
  warning: "yellow",
  failure: "red",
};
const LONGEST_MESSAGE = 4;
const TALLEST_DETAIL = 8;
const SHORTEST_LIST = 8;
const MARGIN = " ".repeat(GUTTER);

export function composeFrame(snapshot: Snapshot, position: Position, size: Size, paint: Paint): Frame {
  const columns = size.columns - 1;
  const head = size.rows >= 12 ? [header(snapshot, columns, paint), ""] : [header(snapshot, columns, paint)];
  const height = Math.max(1, size.rows - head.length - 2);
  const cards = layOut(snapshot, size.columns, "cards", paint);
  const density = position.density ?? (heightOf(cards[0]?.blocks ?? []) <= height ? "cards" : "rows");
  const roomy = density === "cards" ? cards : layOut(snapshot, size.columns, density, paint);
  const panes = roomy.map((pane) => (density === "rows" && heightOf(pane.blocks) > height ? withoutGaps(pane) : pane));
  const blocks = panes.flatMap((pane) => pane.blocks);
  const selected =
    blocks.find(({ key }) => key === position.selected) ?? blocks.find(({ entry }) => entry?.isLive) ?? blocks[0];
  const drawn = panes.map((pane, index) => {
    const detail = density === "rows" && index === 0 ? detailOf(snapshot, selected?.entry, pane, height, paint) : [];
    const room = height - detail.length;
    const top = scrollTop(pane, selected?.key, position.tops[index] ?? 0, room);
    const lines = [...visibleLines(pane, selected, top, room, paint), ...detail];
    return { top, lines: lines.map((line) => truncate(line, pane.columns)), below: heightOf(pane.blocks) - top - room };
  });
  const body = Array.from({ length: height }, (_, row) => {
    const [left = "", right] = drawn.map(({ lines }) => lines[row] ?? "");
    return right ? padEnd(left, (panes[0]?.columns ?? 0) + PANE_GAP) + right : left;
  });
  const tops = drawn.map(({ top }) => top);
  const more = [Math.max(...tops) > 0 && "↑", drawn.some(({ below }) => below > 0) && "↓"].filter(Boolean).join("");
  const foot = [...messageLines(position.message, columns, paint), keyLine(selected, more, columns, paint)];
  // A long message covers the end of the body, so that nothing moves when it comes and goes.
  const lines = [...[...head, ...body].slice(0, Math.max(0, size.rows - foot.length)), ...foot].slice(-size.rows);
  return { lines: lines.map((line) => truncate(line, columns)), blocks, selected, tops, density };
}

function header({ accounts, autoSwap, isInstantSwapOn, now }: Snapshot, columns: number, paint: Paint): string {
  const live = accounts.flatMap(({ title, entries }) => {
    const name = entries.find(({ isLive }) => isLive)?.name;
    return name === undefined ? [] : `${paint("dim", title)} ${paint("green", name)}`;
  });
  const auto = `${paint("dim", "auto-swap")} ${paint(autoSwap.isOn ? "green" : "yellow", autoSwap.state)}`;
  const instantState = isInstantSwapOn === undefined ? "unknown" : isInstantSwapOn ? "on" : "off";
  const instant = `${paint("dim", "instant swap")} ${paint(isInstantSwapOn ? "green" : "yellow", instantState)}`;
  const right = [instant, auto, ...(columns >= CLOCK_FROM ? [paint("dim", formatTime(now))] : [])].join("   ");
  const titles = live.map((_, dropped) =>
    [paint("bold", "cswap"), ...live.slice(0, live.length - dropped)].join("   "),
  );
  const room = columns - GUTTER - Bun.stringWidth(right) - 3;
  return spread(titles.find((title) => Bun.stringWidth(title) <= room) ?? paint("bold", "cswap"), right, columns);
}

function visibleLines(pane: Pane, selected: PaneItem | undefined, top: number, room: number, paint: Paint): string[] {
  const lines = pane.blocks.flatMap((block) => [
    ...block.above.map((line) => line && MARGIN + line),
    ...block.lines.map((line, index) => (block === selected && index === 0 ? `${paint("cyan", "❯")} ` : MARGIN) + line),
  ]);
  return Array.from({ length: room }, (_, row) => lines[top + row] ?? "");
}

// The selected account's card, below the rows. It is as tall as the tallest card, so that the rows keep still.
// It hides none of the list, unless it has a problem to explain.
function detailOf(all: Snapshot, entry: AccountEntry | undefined, pane: Pane, height: number, paint: Paint): string[] {
  const tallest = Math.min(TALLEST_DETAIL, Math.max(0, ...entriesOf(all).map(({ card }) => card.length)));
  const listed = entry?.alert?.includes("⚠") ? SHORTEST_LIST : heightOf(pane.blocks);
  if (!entry || height - tallest - 1 < listed) return [];
  const lines = [
    rule("Selected", "account", pane.columns - GUTTER, paint),
    ...Array.from({ length: tallest }, (_, row) => entry.card[row]),
  ];
  return lines.map((line) => (line ? MARGIN + line : ""));
}

function messageLines(message: StatusMessage | undefined, columns: number, paint: Paint): string[] {
  if (!message) return [""];
  const lines = Bun.wrapAnsi(message.text, Math.max(1, columns - GUTTER), { hard: true }).split("\n");
  return lines.slice(0, LONGEST_MESSAGE).map((line) => MARGIN + paint(TONES[message.tone], line));
}

function keyLine(selected: PaneItem | undefined, more: string, columns: number, paint: Paint): string {
  // In a narrow window the last ones are dropped first.
  const keys = [
    ["enter", selected?.use?.label],
    ["d", selected?.entry?.disable?.label],
    ["a", "auto-swap"],
    ["v", "view"],
    ["r", "refresh"],
    ["tab", "section"],
    ["↑↓", "move"],
  ].filter(([, label]) => label);
  const hint = more && paint("cyan", `more ${more}`);
  const lines = keys.map((_, dropped) =>
    [...keys.slice(0, keys.length - dropped), ["q", "quit"]]
      .map(([key = "", label = ""]) => `${paint("bold", key)} ${paint("dim", label)}`)
      .join("  "),
  );
  const room = columns - GUTTER - Bun.stringWidth(hint) - 2;
  return spread(lines.find((line) => Bun.stringWidth(line) <= room) ?? "q quit", hint, columns);
}

function spread(left: string, right: string, columns: number): string {
  const room = Math.max(1, columns - GUTTER - Bun.stringWidth(right));
  return `${MARGIN}${padEnd(truncate(left, Math.max(1, room - 2)), room)}${right}`.trimEnd();
}

/** The last column stays empty, since terminals disagree on where writing in it leaves the cursor. */
export function paneWidths(columns: number): { accounts: number; work: number; isSplit: boolean } {
  const usable = Math.max(GUTTER + 1, columns - 1);
  if (columns < TWO_PANES_FROM) return { accounts: usable, work: usable, isSplit: false };
  const accounts = Math.min(WIDEST_ACCOUNTS, Math.floor(usable * 0.56));
  return { accounts, work: usable - accounts - PANE_GAP, isSplit: true };
}

function layOut(snapshot: Snapshot, columns: number, density: Density, paint: Paint): Pane[] {
  const widths = paneWidths(columns);
  const pane = (sections: DashboardSection[], width: number): Pane => ({
    columns: width,
    blocks: sections.flatMap((section, index) => {
      const heading = rule(section.title, section.summary, width - GUTTER, paint);
      const isAfterList = index > 0 && (sections[index - 1]?.summary !== "none" || section.summary !== "none");
      const table = density === "rows" ? snapshot.table : undefined;
      const hasHeadings = table && section === sections.find(({ entries }) => entries.length > 0);
      const above = [...(isAfterList ? [""] : []), heading, ...(hasHeadings ? [table.headings] : [])];
      return blocksOf(section, above, table);
    }),
  });
  if (!widths.isSplit) return [pane([...snapshot.accounts, ...snapshot.work], widths.accounts)];
  return [pane(snapshot.accounts, widths.accounts), pane(snapshot.work, widths.work)];
}

/** The same without the blank lines between its sections. */
function withoutGaps(pane: Pane): Pane {
  return { ...pane, blocks: pane.blocks.map((block) => ({ ...block, above: block.above.filter(Boolean) })) };
}

function heightOf(blocks: PaneItem[]): number {
  return blocks.reduce((sum, { above, lines }) => sum + above.length + lines.length, 0);
}

/** The first line to show: as near to `top` as keeps the selected block in view. */
function scrollTop({ blocks }: Pane, key: string | undefined, top: number, height: number): number {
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

function rule(title: string, summary: string, columns: number, paint: Paint): string {
  const label = `${paint("bold", title)} ${paint("dim", summary)} `;
  return truncate(label + paint("dim", "─".repeat(Math.max(0, columns - Bun.stringWidth(label)))), columns);
}

function blocksOf(section: DashboardSection, heading: string[], table?: Snapshot["table"]): PaneItem[] {
  const { title, entries, lines } = section;
  const blocks: PaneItem[] = [
    ...entries.map((entry, index) => ({
      key: entry.key,
      section: title,
      above: !table && index > 0 ? [""] : [],
      lines: table ? [table.rows.get(entry.key) ?? ""] : entry.card,
      entry,
      use: entry.use,
    })),
    ...lines.map((line, index) => ({
      key: `${title} ${index}`,
      section: title,
      above: [],
      lines: [line],
      ...section.items?.[index],
    })),
  ];
  const [first, ...rest] = blocks;
  if (!first) return [{ key: `${title} 0`, section: title, above: heading.slice(0, -1), lines: heading.slice(-1) }];
  return [{ ...first, above: [...heading, ...first.above] }, ...rest];
}
