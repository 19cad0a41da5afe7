// The entry of the combined build: one file that is whichever executable it was started as.
import { start } from "../lib/app/start/start.ts";
import { invokedName, type Main } from "../lib/core/context.ts";
import type { Executable } from "../lib/core/paths.ts";

const SCRIPTS: Record<string, () => Promise<{ main: Main }>> = {
  "codex-swap": () => import("../bin/codex-swap.ts"),
  ccherd: () => import("../bin/ccherd.ts"),
  cswap: () => import("../bin/cswap.ts"),
  "ctx-watch": () => import("../bin/ctx-watch.ts"),
  fleet: () => import("../bin/fleet.ts"),
  overkit: () => import("../bin/overkit.ts"),
  overnight: () => import("../bin/overnight.ts"),
  statusline: () => import("../bin/statusline.ts"),
  "swap-guard": () => import("../bin/swap-guard.ts"),
} satisfies Record<Executable, unknown>;

await start(async (ctx, argv) => {
  const load = Object.hasOwn(SCRIPTS, invokedName()) ? SCRIPTS[invokedName()] : undefined;
  if (load) return await (await load()).main(ctx, argv);
  await ctx.notice(`This file must be named one of: ${Object.keys(SCRIPTS).join(", ")}.`);
  return 2;
});
