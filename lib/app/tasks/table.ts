// The background tasks of every feature. A task's code is loaded only when it is due.
import type { Context } from "../../core/context.ts";
import { DAY, HOUR, MINUTE } from "../../core/time.ts";
import { startWorker } from "../../core/workers.ts";
import type { Task } from "./run.ts";

const PRUNE_NOTES: Task = {
  name: "prune-notes",
  period: DAY,
  run: async (ctx) => (await import("../../core/notes.ts")).pruneNotes(ctx),
};

/** What `overkit tick` runs, in this order, about once a minute. Later tasks wait, so long work goes to a worker. */
export const TICK_TASKS: Task[] = [
  {
    name: "move-at-reset",
    period: 0,
    run: async (ctx) => (await import("../../features/swap/wait-for-room.ts")).default(ctx),
  },
  {
    name: "move-ahead",
    period: 0,
    run: async (ctx) => (await import("../../features/swap/move-ahead.ts")).atTick(ctx),
  },
  {
    name: "auto-swap",
    period: MINUTE,
    run: async (ctx) => (await import("../../features/swap/auto/check.ts")).default(ctx),
  },
  {
    name: "keepalive",
    period: 0,
    run: async (ctx) => (await import("../../services/scheduler/logins.ts")).keepLoginsAlive(ctx),
  },
  {
    name: "login-warnings",
    period: 10 * MINUTE,
    run: async (ctx) => (await import("../../services/scheduler/logins.ts")).warnOfLogins(ctx),
  },
  {
    name: "overnight",
    period: MINUTE,
    run: async (ctx) => (await import("../../features/overnight/task.ts")).default(ctx),
  },
  {
    name: "collect-jobs",
    period: 5 * MINUTE,
    run: async (ctx) => (await import("../../features/overnight/task.ts")).collectIfSent(ctx),
  },
  PRUNE_NOTES,
  {
    name: "prune-readings",
    period: DAY,
    run: async (ctx) => (await import("../../accounts/usage/readings.ts")).pruneReadings(ctx),
  },
  {
    name: "loop-guard",
    period: 0,
    run: async (ctx) => (await import("../install/loop-plugin.ts")).syncLoopPlugin(ctx),
  },
  { name: "spend", period: HOUR, run: startSpendRefresh },
];

/** What renders keep fresh. A task that is named after one of the statusline's extras stops while that is hidden. */
export const STATUSLINE_TASKS: Task[] = [
  PRUNE_NOTES,
  {
    name: "codex",
    period: 2 * MINUTE,
    run: async (ctx) => (await import("../../accounts/codex/refresh.ts")).default(ctx),
  },
  {
    name: "fleet",
    period: 10 * MINUTE,
    run: async (ctx) => (await import("../../features/fleet/survey.ts")).surveyFleet(ctx),
  },
  {
    name: "plan",
    period: 10 * MINUTE,
    run: async (ctx) => (await import("../../features/plan/week.ts")).refreshSegment(ctx),
  },
  { name: "spend", period: 15 * MINUTE, run: startSpendRefresh },
  {
    name: "update",
    period: DAY,
    run: async (ctx) => (await import("../../features/update/offer.ts")).checkForUpdate(ctx),
  },
];

function startSpendRefresh(ctx: Context): void {
  startWorker(ctx, "swap-guard", "spend", []);
}
