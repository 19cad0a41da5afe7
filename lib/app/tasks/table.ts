// What `overkit tick` does, in this order. A tick comes about once a minute.
import type { Context } from "../../core/context.ts";
import { DAY, HOUR, MINUTE } from "../../core/time.ts";

export type Chore = {
  name: string;
  /** The least time from one start to the next, whether or not it succeeded. */
  period: number;
  /** A module whose default export does it. Later chores wait, so long work goes to `startInBackground`. */
  load(): Promise<{ default(ctx: Context): unknown }>;
};

export const CHORES: Chore[] = [
  { name: "move-at-reset", period: 0, load: () => import("../../features/swap/wait-for-room.ts") },
  {
    name: "move-ahead",
    period: 0,
    load: async () => ({ default: (await import("../../features/swap/move-ahead.ts")).atTick }),
  },
  { name: "auto-swap", period: MINUTE, load: () => import("../../features/swap/auto/check.ts") },
  { name: "keepalive", period: 10 * MINUTE, load: () => import("./keepalive.ts") },
  { name: "login-warnings", period: 10 * MINUTE, load: () => import("./login-warnings.ts") },
  { name: "overnight", period: MINUTE, load: () => import("../../features/overnight/chore.ts") },
  {
    name: "prune-notes",
    period: DAY,
    load: async () => ({ default: (await import("../../core/notes.ts")).pruneNotes }),
  },
  {
    name: "loop-guard",
    period: 0,
    load: async () => ({ default: (await import("../install/loop-plugin.ts")).syncLoopPlugin }),
  },
  { name: "spend", period: HOUR, load: () => import("../../features/spend/refresh.ts") },
];
