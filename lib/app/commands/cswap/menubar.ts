import { defineCommand } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { capitalised, formatPercent, shortHash, truncate, withoutColour } from "../../../core/text.ts";
import { startWorker } from "../../../core/workers.ts";
import { notify } from "../../../os/notify.ts";
import type { AccountEntry } from "../../../views/dashboard/accounts.ts";
import { type Action, perform, type StatusMessage } from "../../../views/dashboard/actions.ts";
import { entriesOf, readSnapshot, type Snapshot } from "../../../views/dashboard/snapshot.ts";
import { type MenuItem, renderMenu } from "../../../views/dashboard/xbar.ts";

const COLUMNS = 96;
const LONGEST_TITLE_NAME = 16;

export default defineCommand({
  summary: "Print the dashboard as a SwiftBar or xbar plugin",
  examples: ["cswap menubar", "cswap menubar --cached"],
  args: {
    cached: { type: "boolean", description: "Ask for no new figures in the background" },
    click: { type: "string", valueHint: "ID", description: "Do what a menu item says. The menu passes this itself" },
  },
  async run(ctx, { args }) {
    const view = { now: ctx.now(), columns: COLUMNS, paint: withoutColour };
    const snapshot = readSnapshot({ ...ctx, isTerminal: () => false }, { accounts: view, work: view });
    if (args.click !== undefined) return await click(ctx, snapshot, args.click);
    if (!args.cached) startWorker(ctx, "cswap", "dashboard", [false]);
    return await ctx.print(renderMenu(title(snapshot), menuOf(ctx, snapshot), ctx.env.SWIFTBAR !== undefined));
  },
});

function title(snapshot: Snapshot): string {
  const live = entriesOf(snapshot).find(({ isLive }) => isLive);
  if (!live) return "cswap";
  const figures = live.windows.slice(0, 2).map(({ percent }) => formatPercent(percent));
  const isStopped = live.alert?.startsWith("⚠");
  return [isStopped && "⚠", truncate(live.name, LONGEST_TITLE_NAME), figures.join(" · ")].filter(Boolean).join(" ");
}

function menuOf(ctx: Context, snapshot: Snapshot): MenuItem[][] {
  const fixed = (text: string): MenuItem => ({ text, isFixedWidth: true });
  const cswap = ctx.commandFor("cswap");
  const button = (action: Action, entry?: AccountEntry): MenuItem => ({
    text: capitalised(action.label),
    command: [...cswap, "menubar", "--click", clickId(action, entry)],
  });
  const account = (entry: AccountEntry): MenuItem => ({
    ...fixed(snapshot.table.rows.get(entry.key) ?? entry.name),
    submenu: [actionsOf(entry).map((action) => button(action, entry)), entry.card.map(fixed)],
  });
  return [
    ...snapshot.accounts.map(({ title, entries, lines }) => [
      { text: title },
      ...(entries[0] ? [fixed(snapshot.table.headings)] : []),
      ...entries.map(account),
      ...lines.map(fixed),
    ]),
    snapshot.work.map(({ title, summary, lines }) => ({ text: `${title}: ${summary}`, submenu: [lines.map(fixed)] })),
    [{ text: `Auto-swap: ${snapshot.autoSwap.state}` }, button(snapshot.autoSwap.toggle)],
  ];
}

function actionsOf({ use, disable }: AccountEntry): Action[] {
  return disable ? [use, disable] : [use];
}

// A menu item carries only this key. So no name reaches a shell, and an outdated menu cannot act on the wrong account.
function clickId(action: Action, entry?: AccountEntry): string {
  return shortHash(`${action.label} ${entry?.key ?? ""}`, 16);
}

async function click(ctx: Context, snapshot: Snapshot, id: string): Promise<number> {
  const choices = entriesOf(snapshot).flatMap((entry) => actionsOf(entry).filter((one) => clickId(one, entry) === id));
  const action = clickId(snapshot.autoSwap.toggle) === id ? snapshot.autoSwap.toggle : choices[0];
  const stale: StatusMessage = { text: "That menu item is out of date. Open the menu again.", tone: "failure" };
  const { text, tone } = action ? await perform(ctx, action) : stale;
  await (tone === "failure" ? ctx.notice(text) : ctx.print(text));
  // The menu bar does not show a command's output, so a problem is sent as a notification.
  if (tone !== "success") await notify(ctx, { title: "cswap", body: text });
  return tone === "failure" ? 1 : 0;
}
