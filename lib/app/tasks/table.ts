// The tick's tasks. Nearly all are due at every tick, so they are not loaded lazily.

import { pruneReadings } from "../../accounts/usage/readings.ts";
import { DAY, HOUR, MINUTE } from "../../core/time.ts";
import { startWorker } from "../../core/workers.ts";
import startBatchIfDue, { collectIfSent } from "../../features/overnight/task.ts";
import { pruneUnneededNotes } from "../../features/projects/claims.ts";
import autoSwap from "../../features/swap/auto/check.ts";
import { atTick } from "../../features/swap/move-ahead.ts";
import moveAtReset from "../../features/swap/wait-for-room.ts";
import { keepLoginsAlive, warnOfLogins } from "../../services/scheduler/logins.ts";
import { syncLoopPlugin } from "../install/loop-plugin.ts";
import type { Task } from "./run.ts";

/** What `overkit tick` runs, in this order, about once a minute. Later tasks wait, so long work goes to a worker. */
export const TICK_TASKS: Task[] = [
  { name: "move-at-reset", period: 0, run: moveAtReset },
  { name: "move-ahead", period: 0, run: atTick },
  { name: "auto-swap", period: MINUTE, run: autoSwap },
  { name: "keepalive", period: 0, run: keepLoginsAlive },
  { name: "login-warnings", period: 10 * MINUTE, run: warnOfLogins },
  { name: "overnight", period: MINUTE, run: startBatchIfDue },
  { name: "collect-jobs", period: 5 * MINUTE, run: collectIfSent },
  { name: "prune-notes", period: DAY, run: pruneUnneededNotes },
  { name: "prune-readings", period: DAY, run: pruneReadings },
  { name: "loop-guard", period: 0, run: syncLoopPlugin },
  { name: "spend", period: HOUR, run: (ctx) => startWorker(ctx, "swap-guard", "spend", []) },
];
