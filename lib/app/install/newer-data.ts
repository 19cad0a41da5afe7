import { STATE } from "../../accounts/logins/state.ts";
import type { Context } from "../../core/context.ts";
import { databasePath, isFromNewerKit } from "../../core/database.ts";
import { KitError } from "../../core/errors.ts";
import { ARTIFACTS } from "../../features/artifacts/catalog.ts";
import { HANDOFFS } from "../../features/handoff/store.ts";
import { QUEUE } from "../../features/overnight/queue.ts";
import { LEDGER } from "../../features/spend/ledger.ts";
import { SESSIONS } from "../../features/spend/session-profile.ts";
import { HERD } from "../../features/subagents/store.ts";

export const DATABASES = [STATE, HANDOFFS, ARTIFACTS, HERD, QUEUE, LEDGER, SESSIONS];

/** Stops a downgrade to a version that could not open the data, while the one that can is still in place. */
export function refuseNewerData(ctx: Context): void {
  const newer = DATABASES.find((spec) => isFromNewerKit(ctx, spec));
  if (!newer) return;
  const message = `${databasePath(ctx, newer.name)} is from a newer overkit, and this one cannot read it.`;
  throw new KitError(
    "MigrationError",
    message,
    "Keep the newer one. To go back and lose what that file holds, move it away.",
  );
}
