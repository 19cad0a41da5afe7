// Everything that the dashboard shows, from what is already on disk. It waits for no lock, client or network.

import { runAccountName } from "../../accounts/logins/account.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { INSTANT_SWAP } from "../../accounts/routing/settings.ts";
import { fitMeters, metersOf, type View } from "../../accounts/usage/cards.ts";
import type { Context } from "../../core/context.ts";
import { describeError, unlessItFails } from "../../core/errors.ts";
import { redactSecrets } from "../../core/failures.ts";
import { requireSetting } from "../../core/settings.ts";
import { oneLine, plural, table } from "../../core/text.ts";
import { formatAge, HOUR, MINUTE } from "../../core/time.ts";
import { renderMachines } from "../../features/fleet/overview.ts";
import { lastReport, type MachineReport } from "../../features/fleet/survey.ts";
import { jobJson, renderListing } from "../../features/overnight/listing.ts";
import { jobsEndedSince, openJobs } from "../../features/overnight/queue.ts";
import { describeSupply, verdictOf } from "../../features/plan/describe.ts";
import { readWeekPlan } from "../../features/plan/week.ts";
import { isActive, stateOf } from "../../features/subagents/agent.ts";
import { agentsActiveSince } from "../../features/subagents/store.ts";
import { AUTO_SWAP, THRESHOLD } from "../../features/swap/auto/settings.ts";
import { readMachines } from "../../services/remote/machines.ts";
import { hasAnswered } from "../../services/runner/job.ts";
import { TICK_ENABLED } from "../../services/scheduler/tick.ts";
import { renderRows } from "./account-table.ts";
import {
  type AccountEntry,
  type ClientAccounts,
  drawAccounts,
  readClaudeAccounts,
  readCodexAccounts,
} from "./accounts.ts";
import type { Action } from "./actions.ts";
import { jumpTo, sessionLines, sessionState, sessionsByUrgency } from "./sessions.ts";

export type DashboardSection = SectionText & { title: string; entries: AccountEntry[] };

export type Snapshot = {
  now: number;
  accounts: DashboardSection[];
  /** Every account on one line, by its key, and the headings above those lines. */
  table: { headings: string; rows: Map<string, string> };
  work: DashboardSection[];
  /** Unknown while the settings have a mistake. */
  isInstantSwapOn?: boolean;
  autoSwap: { state: string; isOn?: boolean; toggle: Action };
};

export function readSnapshot(ctx: Context, views: { accounts: View; work: View }): Snapshot {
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
      section("Plan", work, () => planListing(ctx, work)),
    ],
    isInstantSwapOn: unlessItFails(() => requireSetting(ctx, INSTANT_SWAP)),
    autoSwap: readAutoSwap(ctx),
  };
}

export function entriesOf(snapshot: Snapshot): AccountEntry[] {
  return snapshot.accounts.flatMap(({ entries }) => entries);
}

// A section that cannot be read says why in its own place, and the others are still shown.
function section(title: string, view: View, read: () => SectionText & { entries?: AccountEntry[] }): DashboardSection {
  try {
    return { title, entries: [], ...read() };
  } catch (error) {
    const problem = Bun.wrapAnsi(`⚠ ${oneLine(redactSecrets(describeError(error)))}`, view.columns, { hard: true });
    const lines = problem.split("\n").map((line) => view.paint("red", line));
    return { title, summary: "unavailable", entries: [], lines };
  }
}

// Both clients' accounts are read before either's are drawn, so that all their bars line up.
function accountSections(ctx: Context, view: View): DashboardSection[] {
  const found = new Map<string, ClientAccounts>();
  const sections = Object.entries({ Claude: readClaudeAccounts, Codex: readCodexAccounts }).map(([title, read]) =>
    section(title, view, () => {
      const { metered, hint } = found.getOrInsert(title, read(ctx));
      const lines = hint ? Bun.wrapAnsi(hint, view.columns).split("\n") : [];
      return { summary: plural(metered.length, "account"), lines };
    }),
  );
  const all = [...found.values()].flatMap(({ metered }) => metered.flatMap(({ usage }) => metersOf(usage, view.now)));
  const cardView = { ...view, meters: fitMeters(all, view) };
  return sections.map((one) => {
    const accounts = found.get(one.title);
    return accounts
      ? section(one.title, view, () => ({ ...one, entries: drawAccounts(ctx, accounts, cardView) }))
      : one;
  });
}

function readAutoSwap(ctx: Context): Snapshot["autoSwap"] {
  try {
    const isOn = requireSetting(ctx, AUTO_SWAP);
    const on = requireSetting(ctx, TICK_ENABLED)
      ? `on at ${requireSetting(ctx, THRESHOLD)}%`
      : `needs ${TICK_ENABLED.key}`;
    const next = isOn ? "off" : "on";
    const toggle: Action = {
      label: `turn auto-swap ${next}`,
      progress: `Turning auto-swap ${next}…`,
      command: ["overkit", "config", "set", AUTO_SWAP.key, next],
      success: `Auto-swap is ${next}.`,
    };
    return { state: isOn ? on : "off", isOn, toggle };
  } catch {
    // `overkit config list` says what is wrong with the settings.
    const command: Action["command"] = ["overkit", "config", "list"];
    return { state: "unknown", toggle: { label: "check settings", progress: "Checking the settings…", command } };
  }
}

/** `items` gives a line a key by which the cursor follows it, and what Enter does there. */
type SectionText = { summary: string; lines: string[]; items?: { key: string; use?: Action }[] };

const MOST_LISTED = 20;
const AGENT_SHOWN_FOR = HOUR;
const JOB_SHOWN_FOR = 12 * HOUR;
const MACHINES_STALE_AFTER = 15 * MINUTE;

function sessionListing(ctx: Context, view: View): SectionText {
  const roster = readRoster(ctx);
  const sessions = sessionsByUrgency(ctx, roster);
  const shown = sessions.slice(0, MOST_LISTED);
  const items = shown.map((one) => ({ key: `session ${one.pid}`, use: jumpTo(one) }));
  const text = sessionLines(ctx, roster, shown, view).join("\n");
  return { ...listing(sessions, sessionState, text, sessions.length - shown.length), items };
}

function subagentListing(ctx: Context, { now, columns, paint }: View): SectionText {
  const agents = agentsActiveSince(ctx, now - AGENT_SHOWN_FOR)
    .filter((agent) => isActive(agent) || now - agent.updatedAt < AGENT_SHOWN_FOR)
    .sort((one, other) => Number(isActive(other)) - Number(isActive(one)) || other.createdAt - one.createdAt);
  const rows = agents.map((agent) => {
    const state = stateOf(agent);
    return [
      oneLine(agent.name),
      paint(isActive(agent) ? "yellow" : hasAnswered(state) ? "green" : "red", state),
      runAccountName(agent.account),
      formatAge(now - agent.createdAt),
      paint("dim", oneLine(agent.summary)),
    ];
  });
  return listing(agents, stateOf, table(rows, columns));
}

function nightListing(ctx: Context, { now, columns }: View): SectionText {
  const jobs = [...openJobs(ctx), ...jobsEndedSince(ctx, now - JOB_SHOWN_FOR)];
  const text = renderListing({ ...ctx, columns: () => columns }, { jobs: jobs.map(jobJson), unlisted: 0 });
  return listing(jobs, ({ status }) => status, text);
}

function fleetListing(ctx: Context, view: View): SectionText {
  const reports = readMachines(ctx).map((host): MachineReport => lastReport(ctx, host) ?? { host });
  const state = ({ seen, trouble }: MachineReport): string => (trouble ? "down" : seen ? "up" : "not yet asked");
  const asked = reports.filter(({ seen, trouble }) => seen || trouble);
  const text = asked[0] ? Bun.wrapAnsi(renderMachines(asked, view), view.columns) : "";
  const { summary, lines } = listing(reports, state, text);
  const age = view.now - Math.min(view.now, ...asked.flatMap(({ seen, trouble }) => (seen && !trouble ? seen.at : [])));
  return { summary: age > MACHINES_STALE_AFTER ? `${summary} · as of ${formatAge(age)} ago` : summary, lines };
}

function listing<Item>(items: Item[], state: (item: Item) => string, text: string, undrawn = 0): SectionText {
  if (items.length === 0) return { summary: "none", lines: [] };
  const counts = [...Map.groupBy(items, state)].map(([name, same]) => `${same.length} ${name}`);
  const lines = text.split("\n").filter(Boolean);
  const more = lines.length + undrawn - MOST_LISTED;
  const rest = more > 0 ? [`and ${more} more`] : [];
  return { summary: counts.join(" · "), lines: [...lines.slice(0, MOST_LISTED), ...rest] };
}

function planListing(ctx: Context, { columns }: View): SectionText {
  const { supplies, now } = readWeekPlan(ctx);
  const [first] = supplies;
  if (!first) return { summary: "no figures", lines: [] };
  // With one pool, the heading holds the verdict.
  const sentences = supplies.flatMap((supply) =>
    describeSupply(supply, true, now)
      .split("\n")
      .slice(supplies[1] ? 0 : 1),
  );
  return { summary: verdictOf(first.week, now), lines: Bun.wrapAnsi(sentences.join("\n"), columns).split("\n") };
}
