// A file that exists while any package waits or has only just been taken. Without it, a new session's hooks need not
// open the store. It is changed only inside the store's transactions.
import { rmSync, statSync } from "node:fs";
import type { Context } from "../../core/context.ts";
import { writeAtomic } from "../../core/files.ts";

/** When it was last lit, if it is lit. */
export function beaconLitAt(ctx: Context): number | undefined {
  return statSync(beaconPath(ctx), { throwIfNoEntry: false })?.mtimeMs;
}

export function lightBeacon(ctx: Context): void {
  writeAtomic(beaconPath(ctx), "");
}

export function putOutBeacon(ctx: Context): void {
  rmSync(beaconPath(ctx), { force: true });
}

function beaconPath(ctx: Context): string {
  return `${ctx.paths.data}/handoffs.waiting`;
}
