// Every suite of the benchmark, each from a module that exports it as its default.
import type { Suite } from "./suite.ts";

export const SUITES: Record<string, () => Promise<{ default: Suite }>> = {
  statusline: () => import("./statusline.ts"),
  hooks: () => import("./hooks.ts"),
  handoff: () => import("./handoff.ts"),
  swap: () => import("./swap.ts"),
  codex: () => import("./codex.ts"),
  herd: () => import("./herd.ts"),
  cswap: () => import("./cswap.ts"),
  dashboard: () => import("./dashboard.ts"),
  spend: () => import("./spend.ts"),
  fleet: () => import("./fleet.ts"),
  everything: () => import("./everything.ts"),
};
