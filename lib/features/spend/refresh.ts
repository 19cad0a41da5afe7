import type { Context } from "../../core/context.ts";
import { startInBackground } from "../../core/subprocess.ts";

/** In a process of its own, because a first scan would hold up the caller's other work. */
export default async function refreshSpend(ctx: Context): Promise<void> {
  startInBackground(ctx, "swap-guard", ["spend-refresh"]);
}
