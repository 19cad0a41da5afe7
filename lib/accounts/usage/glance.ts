import type { Context } from "../../core/context.ts";
import { cachedRead } from "../../core/read-cache.ts";
import { readRoster } from "../logins/roster.ts";
import { STATE } from "../logins/state.ts";
import { withUsage } from "./record.ts";
import type { Usage } from "./usage.ts";

/** Each account's usage by its id, for a hook or a render: the database is not opened while it is unchanged. */
export function glanceAtUsage(ctx: Context): Record<string, Usage> {
  return cachedRead(ctx, STATE.name, "usage", () =>
    Object.fromEntries(withUsage(ctx, readRoster(ctx).accounts).map(({ account, usage }) => [account.id, usage])),
  );
}
