// What every executable makes sure of before it reads or writes anything.

import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { movedDefault } from "../../clients/claude/profile.ts";
import { type Context, type Main, runMain } from "../../core/context.ts";
import { describeError, KitError, unlessItFails } from "../../core/errors.ts";
import { currentPlace, movesSince, readPlace, savePlace } from "../../core/place.ts";

const ROOT_HOMES = ["/root", "/var/root"];

/** The only way in and out of an executable. */
export async function start(main: Main): Promise<never> {
  return await runMain(async (ctx, argv) => {
    if (argv[0] === "--version") return await main(ctx, argv);
    const { place, data } = ctx.paths;
    try {
      refuseRoot(ctx);
      if (place ? movesSince(place, ctx.paths).length > 0 : existsSync(data))
        await (await import("./move.ts")).followMove(ctx);
      if (ctx.paths.place && movedDefault(ctx)) await (await import("./move.ts")).followDefaultFolder(ctx);
    } catch (error) {
      await ctx.notice(`overkit: ${describeError(error)}`);
      // A hook must not break its session.
      return argv[0] === "hook" || argv[0] === "codex" ? 0 : 1;
    }
    const code = await main(ctx, argv);
    if (!ctx.paths.place && existsSync(data) && !readPlace(data))
      unlessItFails(() => savePlace(ctx, currentPlace(ctx)));
    return code;
  });
}

// sudo keeps HOME on macOS, and with -E on Linux. A container may run Claude Code itself as root, in any home folder.
function refuseRoot({ paths: { home, place } }: Context): void {
  if (process.geteuid?.() !== 0 || ROOT_HOMES.includes(home)) return;
  const ownerOf = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.uid;
  if (!ownerOf(home) || ownerOf(place?.claudeFolder ?? join(home, ".claude")) === 0) return;
  const message = `${home} belongs to another user, who could not read the files that root would write there.`;
  throw new KitError("ConfigError", message, "Run this as that user, without sudo.");
}
