// What is running on the accounts: sessions, subagents, night jobs and other machines.
import { accountName } from "../../accounts/logins/account.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { sessionRows } from "../../accounts/logins/session-table.ts";
import { allSessions } from "../../accounts/logins/sessions.ts";
import type { View } from "../../accounts/usage/board.ts";
import type { Context } from "../../core/context.ts";
import { oneLine, table } from "../../core/text.ts";
import { formatAge, HOUR, MINUTE } from "../../core/time.ts";
import { renderOverview } from "../../features/fleet/overview.ts";
import type { Report } from "../../features/fleet/survey.ts";
import { lastReport } from "../../features/fleet/survey.ts";
import { jobJson, renderListing } from "../../features/overnight/listing.ts";
import { jobsEndedSince, openJobs } from "../../features/overnight/queue.ts";
import { isAtWork, stateOf } from "../../features/subagents/agent.ts";
import { agentsActiveSince } from "../../features/subagents/store.ts";
import { readMachines } from "../../services/remote/machines.ts";
import { hasAnswered } from "../../services/runner/job.ts";

export type Listing = { summary: string; lines: string[] };

const MOST_LISTED = 20;
const AGENT_SHOWN_FOR = HOUR;
const JOB_SHOWN_FOR = 12 * HOUR;
const MACHINES_STALE_AFTER = 15 * MINUTE;

export function sessionListing(ctx: Context, { columns, paint }: View): Listing {
  const roster = readRoster(ctx);
  const sessions = allSessions(ctx, roster).toSorted(
    (one, other) => Number(one.status === "idle") - Number(other.status === "idle"),
  );
  const rows = sessionRows(ctx, roster, sessions).map(([name = "", state = "", account = "", , folder = ""]) => [
    name,
    paint(state === "busy" ? "green" : state === "idle" ? "dim" : "yellow", state),
    account,
    paint("dim", folder),
  ]);
  return listing(
    sessions.map(({ status }) => oneLine(status)),
    table(rows, columns),
  );
}

export function subagentListing(ctx: Context, { now, columns, paint }: View): Listing {
  const agents = agentsActiveSince(ctx, now - AGENT_SHOWN_FOR)
    .filter((agent) => isAtWork(agent) || now - agent.updatedAt < AGENT_SHOWN_FOR)
    .sort((one, other) => Number(isAtWork(other)) - Number(isAtWork(one)) || other.createdAt - one.createdAt);
  const rows = agents.map((agent) => {
    const state = stateOf(agent);
    return [
      oneLine(agent.name),
      paint(isAtWork(agent) ? "yellow" : hasAnswered(state) ? "green" : "red", state),
      accountName(agent.account),
      formatAge(now - agent.createdAt),
      paint("dim", oneLine(agent.summary)),
    ];
  });
  return listing(agents.map(stateOf), table(rows, columns));
}

export function nightListing(ctx: Context, { now, columns }: View): Listing {
  const jobs = [...openJobs(ctx), ...jobsEndedSince(ctx, now - JOB_SHOWN_FOR)];
  const text = renderListing({ ...ctx, columns: () => columns }, { jobs: jobs.map(jobJson), unlisted: 0 });
  return listing(
    jobs.map(({ status }) => status),
    text,
  );
}

export function fleetListing(ctx: Context, view: View): Listing {
  const reports = readMachines(ctx).map((host): Report => lastReport(ctx, host) ?? { host });
  const states = reports.map(({ seen, trouble }) => (trouble ? "down" : seen ? "up" : "not yet asked"));
  const asked = reports.filter(({ seen, trouble }) => seen || trouble);
  const { summary, lines } = listing(states, asked[0] ? Bun.wrapAnsi(renderOverview(asked, view), view.columns) : "");
  const age = view.now - Math.min(view.now, ...asked.flatMap(({ seen, trouble }) => (seen && !trouble ? seen.at : [])));
  return { summary: age > MACHINES_STALE_AFTER ? `${summary} · as of ${formatAge(age)} ago` : summary, lines };
}

function listing(states: string[], text: string): Listing {
  if (states.length === 0) return { summary: "none", lines: [] };
  const counts = [...Map.groupBy(states, (state) => state)].map(([state, same]) => `${same.length} ${state}`);
  const lines = text.split("\n").filter(Boolean);
  const rest = lines.length > MOST_LISTED ? [`and ${lines.length - MOST_LISTED} more`] : [];
  return { summary: counts.join(" · "), lines: [...lines.slice(0, MOST_LISTED), ...rest] };
}
