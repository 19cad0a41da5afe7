// Everything that the dashboard shows, from what is already on disk. It waits for no lock, client or network.

import { unregisteredNotice } from "../../accounts/logins/account.ts";
import { type Roster, readRoster } from "../../accounts/logins/roster.ts";
import type { View } from "../../accounts/usage/board.ts";
import { fitMeters } from "../../accounts/usage/meters.ts";
import type { Context } from "../../core/context.ts";
import { describeError } from "../../core/errors.ts";
import { redactSecrets } from "../../core/failures.ts";
import { readSetting } from "../../core/settings.ts";
import { oneLine, plural } from "../../core/text.ts";
import { AUTO_SWAP, THRESHOLD } from "../../features/swap/auto/settings.ts";
import { TICK_ENABLED } from "../../services/scheduler/settings.ts";
import { claudeDraft, codexDraft, type Draft, type Entry } from "./accounts.ts";
import type { Action } from "./action.ts";
import { renderRows } from "./rows.ts";
import { fleetListing, type Listing, nightListing, sessionListing, subagentListing } from "./work.ts";

export type Section = Listing & { title: string; entries: Entry[] };

export type Scene = {
  now: number;
  accounts: Section[];
  /** Every account on one line, by its key, and the headings above those lines. */
  table: { headings: string; rows: Map<string, string> };
  work: Section[];
  autoSwap: { state: string; isOn?: boolean; toggle: Action };
};

export function readScene(ctx: Context, views: { accounts: View; work: View }): Scene {
  const { accounts: view, work } = views;
  const accounts = accountSections(ctx, view).filter(({ entries, lines }) => entries.length + lines.length > 0);
  const entries = accounts.flatMap((one) => one.entries);
  const [headings = "", ...rows] = renderRows(entries, view);
  return {
    now: view.now,
    accounts,
    table: { headings, rows: new Map(entries.map(({ key }, index) => [key, rows[index] ?? ""])) },
    work: [
      section("Sessions", work, () => sessionListing(ctx, work)),
      section("Subagents", work, () => subagentListing(ctx, work)),
      section("Night queue", work, () => nightListing(ctx, work)),
      section("Fleet", work, () => fleetListing(ctx, work)),
    ],
    autoSwap: readAutoSwap(ctx),
  };
}

export function entriesOf(scene: Scene): Entry[] {
  return scene.accounts.flatMap(({ entries }) => entries);
}

// A section that cannot be read says why in its own place, and costs the others nothing.
function section(title: string, view: View, read: () => Listing & { entries?: Entry[] }): Section {
  try {
    return { title, entries: [], ...read() };
  } catch (error) {
    const problem = Bun.wrapAnsi(`⚠ ${oneLine(redactSecrets(describeError(error)))}`, view.columns, { hard: true });
    const lines = problem.split("\n").map((line) => view.paint("red", line));
    return { title, summary: "unavailable", entries: [], lines };
  }
}

// Both clients' accounts are read before either's are drawn, so that all their bars line up.
function accountSections(ctx: Context, view: View): Section[] {
  const drafts = new Map<string, Draft>();
  const read = [
    section("Claude", view, () => {
      const roster = readRoster(ctx);
      drafts.set("Claude", claudeDraft(ctx, roster, view.now));
      return { summary: "", lines: claudeHint(roster, view) };
    }),
    section("Codex", view, () => {
      drafts.set("Codex", codexDraft(ctx, view.now));
      return { summary: "", lines: [] };
    }),
  ];
  const meters = fitMeters(
    [...drafts.values()].flatMap(({ gauges }) => gauges),
    view,
  );
  return read.map((one) => {
    const draft = drafts.get(one.title);
    if (!draft) return one;
    return section(one.title, view, () => {
      const entries = draft.draw({ ...view, meters });
      return { summary: plural(entries.length, "account"), entries, lines: one.lines };
    });
  });
}

function claudeHint({ accounts, unregisteredEmail: email }: Roster, { columns }: View): string[] {
  const unregistered = email !== undefined && unregisteredNotice(email);
  const hint = unregistered || (accounts.length === 0 && "To sign in to one, run: cswap add --login");
  return hint ? Bun.wrapAnsi(hint, columns).split("\n") : [];
}

function readAutoSwap(ctx: Context): Scene["autoSwap"] {
  try {
    const isOn = readSetting(ctx, AUTO_SWAP);
    const on = readSetting(ctx, TICK_ENABLED) ? `on at ${readSetting(ctx, THRESHOLD)}%` : `needs ${TICK_ENABLED.key}`;
    return { state: isOn ? on : "off", isOn, toggle: setAutoSwap(isOn ? "off" : "on") };
  } catch {
    // Listing the settings names what is wrong with them.
    const command: Action["command"] = ["overkit", "config", "list"];
    return { state: "unknown", toggle: { label: "check settings", progress: "Checking the settings…", command } };
  }
}

function setAutoSwap(state: "on" | "off"): Action {
  return {
    label: `turn auto-swap ${state}`,
    progress: `Turning auto-swap ${state}…`,
    command: ["overkit", "config", "set", AUTO_SWAP.key, state],
    success: `Auto-swap is ${state}.`,
  };
}
