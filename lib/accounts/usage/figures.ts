// Gets the usage that a verb is about to show or act on.

import { findClaude } from "../../clients/claude/client.ts";
import { parseInteger } from "../../core/arguments.ts";
import type { Context } from "../../core/context.ts";
import { plural, screenOf } from "../../core/text.ts";
import { SECOND } from "../../core/time.ts";
import type { Account } from "../logins/account.ts";
import { reconcile } from "../logins/reconcile.ts";
import { type Roster, readRoster } from "../logins/roster.ts";
import type { View } from "./board.ts";
import { refreshUsage } from "./refresh.ts";
import { PROBE_INTERVAL } from "./schedule.ts";

export const FRESHNESS_FLAGS = {
  cached: { type: "boolean", description: "Use the figures at hand and ask for none" },
  wait: { type: "string", default: "10", valueHint: "SECONDS", description: "How long to wait for fresh figures" },
} as const;

/** The accounts, after the stale figures of those that `pick` names have been asked for. */
export async function freshRoster(
  ctx: Context,
  flags: { cached?: boolean; wait: string },
  pick = (roster: Roster): Account[] => roster.accounts,
): Promise<Roster> {
  const waitMs = parseInteger("--wait", flags.wait, { min: 0, max: 600 }) * SECOND;
  const roster = await reconcile(ctx);
  if (flags.cached || roster.accounts.length === 0) return roster;
  if (!findClaude(ctx)) {
    await ctx.notice("Claude Code is not on PATH, so usage cannot be brought up to date.");
    return roster;
  }
  const onStart = (count: number): void => {
    if (ctx.isTerminal("stderr")) void ctx.notice(`Checking ${plural(count, "account")}…`);
  };
  const probed = await refreshUsage(ctx, pick(roster), { maxAge: PROBE_INTERVAL, waitMs, onStart });
  return probed ? readRoster(ctx) : roster;
}

export function terminalView(ctx: Context, roster: Roster): View {
  return { ...screenOf(ctx), liveId: roster.live?.id };
}
