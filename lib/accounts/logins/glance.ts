// The roster for a hook or a render: the same facts, without opening the database while it is unchanged.
import type { Context } from "../../core/context.ts";
import { cachedRead } from "../../core/read-cache.ts";
import { type Roster, readRoster } from "./roster.ts";
import { savedStamp } from "./stamp.ts";
import { STATE } from "./state.ts";

/** With the stores' stamps as the last reconcile left them. */
export function glanceAtRoster(ctx: Context): Roster & { stores?: string[] } {
  const read = cachedRead(ctx, STATE.name, "roster", () => ({ ...readRoster(ctx), stores: savedStamp(ctx)?.stores }));
  return { ...read, live: read.accounts.find(({ id }) => id === read.live?.id) };
}
