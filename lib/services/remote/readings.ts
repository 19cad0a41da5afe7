// Machines share their usage readings, because the server limits an account's probes across all machines together.
import * as v from "valibot";
import { readRoster } from "../../accounts/logins/roster.ts";
import { updateUsage, withUsage } from "../../accounts/usage/record.ts";
import { needsRenewal } from "../../accounts/usage/refresh.ts";
import {
  activeBlocks,
  type Usage,
  withBlock,
  withProbeReading,
  withSessionReading,
} from "../../accounts/usage/usage.ts";
import { isSameLimit } from "../../clients/claude/limits.ts";
import type { Context } from "../../core/context.ts";
import { MINUTE } from "../../core/time.ts";
import { Amount, Time } from "./protocol.ts";

const WINDOW_KINDS = ["five_hour", "weekly", "model"] as const;

const Name = v.pipe(v.string(), v.maxLength(100));
const Window = v.object({
  kind: v.picklist(WINDOW_KINDS),
  model: v.optional(Name),
  percent: Amount,
  resetsAt: v.optional(Time),
  readAt: Time,
});
const Block = v.object({
  kind: v.picklist([...WINDOW_KINDS, "credits", "other"]),
  model: v.optional(Name),
  at: Time,
  until: v.optional(Time),
});
const Extra = v.object({ enabled: v.boolean(), used: v.optional(Amount), limit: v.optional(Amount), currency: Name });
const SharedReading = v.object({
  accountId: v.string(),
  windows: v.pipe(v.array(Window), v.maxLength(50)),
  blocks: v.pipe(v.array(Block), v.maxLength(50)),
  extra: v.optional(Extra),
  probedAt: v.optional(Time),
});

export const Readings = v.pipe(v.array(SharedReading), v.maxLength(1000));

export type SharedReading = v.InferOutput<typeof SharedReading>;

/** Refusals are sent only with a swap. Otherwise one that the user had cleared would come back from another machine. */
export function ownReadings(ctx: Context, include: { refusals: boolean }): SharedReading[] {
  return withUsage(ctx, readRoster(ctx).accounts).map(({ account, usage }) => ({
    accountId: account.id,
    windows: usage.windows,
    blocks: include.refusals ? activeBlocks(usage, ctx.now()) : [],
    extra: usage.extra,
    probedAt: usage.probe?.succeededAt,
  }));
}

export function takeReadings(ctx: Context, readings: SharedReading[]): void {
  const now = ctx.now();
  for (const account of readRoster(ctx).accounts) {
    const reading = readings.find(({ accountId }) => accountId === account.id);
    if (!reading) continue;
    // A probe is also how this machine renews its own token and learns that a login has died.
    const probedAt = needsRenewal(account, now) ? undefined : reading.probedAt;
    updateUsage(ctx, account.id, (usage) => withSharedReading(usage, { ...reading, probedAt }, now));
  }
}

/** Takes only newer figures, so that a figure that comes back from another machine changes nothing. */
export function withSharedReading(
  own: Usage,
  { windows, blocks, extra, probedAt = 0 }: SharedReading,
  now: number,
): Usage {
  let usage = own;
  // A time well ahead is from a wrong clock, and would stay the newest until that time came.
  const isSinceProbe = (at: number): boolean => at > (usage.probe?.succeededAt ?? 0) && at <= now + MINUTE;
  if (isSinceProbe(probedAt)) {
    const probe = { startedAt: 0, failures: 0, ...own.probe, succeededAt: probedAt };
    usage = { ...withProbeReading(usage, { limits: windows, extra }, probedAt), probe };
  }
  for (const window of [...own.windows, ...windows].filter(({ readAt }) => isSinceProbe(readAt))) {
    usage = withSessionReading(usage, [window], window.readAt);
  }
  for (const block of activeBlocks({ windows, blocks }, now)) {
    const isKnown = usage.blocks.some((known) => isSameLimit(known, block) && known.at >= block.at);
    if (!isKnown) usage = withBlock(usage, { ...block, at: Math.min(block.at, now) });
  }
  return usage;
}
