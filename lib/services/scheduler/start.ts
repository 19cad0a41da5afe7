import type { Context } from "../../core/context.ts";
import { readSetting } from "../../core/settings.ts";
import { startInBackground } from "../../core/subprocess.ts";
import { cleanEnvironment } from "./environment.ts";
import { TICK_ENABLED } from "./settings.ts";

/** Starts a tick in the background, free of the calling session's profile and keys. Named chores run at once. */
export function startTick(ctx: Context, chores: string[] = []): void {
  if (readSetting(ctx, TICK_ENABLED))
    startInBackground(ctx, "overkit", ["tick", ...chores], { env: cleanEnvironment(ctx) });
}
