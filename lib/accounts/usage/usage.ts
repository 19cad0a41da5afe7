// What is known of one account's limits, and how new readings change it.

import * as v from "valibot";
import { coversModel, type ExtraUsage, isSameLimit, type Limit, type Refusal } from "../../clients/claude/limits.ts";
import { lenient } from "../../core/json.ts";
import { isPossiblePercent, oneLine } from "../../core/text.ts";
import { DAY, HOUR, isAhead, MINUTE, SECOND, WEEK } from "../../core/time.ts";

const WindowSchema = v.object({
  kind: v.picklist(["five_hour", "weekly", "model"]),
  model: lenient(v.string()),
  percent: v.number(),
  resetsAt: lenient(v.number()),
  /** The length of a Codex window, or 0 if Codex did not give it. For Claude the length follows from the kind. */
  minutes: lenient(v.number()),
  readAt: v.number(),
});

/** A refusal by the server. It outranks any meter. "credits" and "other" stop every model. */
const BlockSchema = v.object({
  kind: v.picklist(["five_hour", "weekly", "model", "credits", "other"]),
  model: lenient(v.string()),
  at: v.number(),
  /** Without one, the block lasts until a request succeeds or the user clears it. */
  until: lenient(v.number()),
  /** Nothing has confirmed the limit, which may be a slowdown. `until` is then only when to try again. */
  isGuess: lenient(v.boolean()),
});

export const UsageSchema = v.object({
  /** A window that is not listed is unknown, which is not the same as unused. */
  windows: v.array(WindowSchema),
  blocks: v.array(BlockSchema),
  extra: lenient(
    v.object({ enabled: v.boolean(), used: lenient(v.number()), limit: lenient(v.number()), currency: v.string() }),
  ),
  /** Codex's saved resets, and when those that have a date expire. */
  savedResets: v.optional(v.object({ count: v.number(), expireAt: v.array(v.number()) })),
  probe: v.optional(
    v.object({
      startedAt: v.number(),
      failures: v.number(),
      succeededAt: lenient(v.number()),
      wasRenewal: lenient(v.boolean()),
    }),
  ),
});

export type Window = v.InferOutput<typeof WindowSchema>;
export type Block = v.InferOutput<typeof BlockSchema>;
export type Usage = v.InferOutput<typeof UsageSchema>;

/** The saved resets that have not expired, and when the first of them will. */
export function savedResetsOf({ savedResets }: Usage, now: number): { count: number; firstExpiresAt?: number } {
  const { count = 0, expireAt = [] } = savedResets ?? {};
  const ahead = expireAt.filter((at) => at > now).sort((one, other) => one - other);
  return { count: count - (expireAt.length - ahead.length), firstExpiresAt: ahead[0] };
}

/** A refusal, or a window that is full. Only a window has a `percent`. */
export type Cap = Omit<Block, "at"> & { percent?: number };

/** The work for which an account may be capped. */
export type Workload = {
  now: number;
  /** The model that the work runs on, as `appliesTo` takes it. Other models' limits do not count. */
  model?: string;
  /** A window at or above its percentage here counts as full. Default: 100. */
  ceilings?: Partial<Record<Window["kind"], number>>;
  /** Let an account serve past its limits or outside its plan, if it has paid extra usage enabled. */
  allowExtraUsage?: boolean;
};

export const NO_USAGE: Usage = { windows: [], blocks: [] };

/** Figures older than this are shown with their age. */
export const STALE_AFTER = 15 * MINUTE;

// The server's reset times wobble by fractions of a second, and its headers round them.
const SAME_RESET_WITHIN = 2 * MINUTE;
const UNKNOWN_RESET = HOUR;
const OVERDUE_RESET = 5 * MINUTE;
// A slow refusal can arrive after the reset that it names. The account is then tried again soon.
const LATE_REFUSAL = { withinMs: 30 * SECOND, blockMs: 3 * SECOND };

/** Adds the figures from a session's last reply. That reply may be old, so they never lower a window. */
export function withSessionReading(usage: Usage, limits: Limit[], at: number): Usage {
  let { windows } = usage;
  for (const limit of limits) {
    const known = windows.find((window) => isSameLimit(window, limit));
    if (!isPossiblePercent(limit.percent) || (known && !isNew(known, limit, at))) continue;
    windows = [...windows.filter((window) => window !== known), keepingReset(known, limit, at)];
  }
  return windows === usage.windows ? usage : { ...usage, windows };
}

/** Replaces the figures with the server's own, apart from those that a session has seen since. */
export function withProbeReading(usage: Usage, report: { limits: Limit[]; extra?: ExtraUsage }, at: number): Usage {
  const windows = report.limits.flatMap((limit) => {
    const known = usage.windows.find((window) => isSameLimit(window, limit));
    if (!isPossiblePercent(limit.percent)) return known ?? [];
    return known && known.readAt > at && known.readAt - at < STALE_AFTER ? known : keepingReset(known, limit, at);
  });
  // The figures confirm an earlier guess and give its end, or disprove it.
  const blocks = usage.blocks.flatMap(({ isGuess, ...block }): Block[] => {
    if (!isGuess) return [block];
    if (block.at > at) return [{ ...block, isGuess }];
    const full = windows.find((window) => window.percent >= 100 && coversModel(window.model ?? "", block.model ?? ""));
    return full ? [{ ...block, until: full.resetsAt ?? block.until }] : [];
  });
  return { ...usage, windows, blocks, extra: report.extra };
}

export function withBlock(usage: Usage, block: Block): Usage {
  const others = usage.blocks.filter((other) => lastsPast(other, block.at) && !isSameLimit(other, block));
  return { ...usage, blocks: [...others, block] };
}

/** After a request on `model` has succeeded: drops the earlier refusals that would have stopped it. */
export function withSuccess(usage: Usage, model: string | undefined, sentAt: number): Usage {
  const blocks = usage.blocks.filter((block) => block.at >= sentAt || !appliesTo(block, model));
  return blocks.length === usage.blocks.length ? usage : { ...usage, blocks };
}

/** The refusals in force. One dated in the future was recorded by a clock that was ahead, and is ignored. */
export function activeBlocks(usage: Usage, now: number): Block[] {
  return usage.blocks.filter((block) => lastsPast(block, now) && !isAhead(block.at, now));
}

/** A refusal that belongs to no window, and so shows on no meter. */
export function isUnmetered<T extends Cap>(block: T): block is T & { kind: "credits" | "other" } {
  return block.kind === "credits" || block.kind === "other";
}

export function isRefused(usage: Usage, model: string | undefined, now: number): boolean {
  return activeBlocks(usage, now).some((block) => appliesTo(block, model));
}

/** What stops the work on this account, refusals first. A refusal counts whatever the meters show. */
export function capsOf(usage: Usage, { now, model, ceilings, allowExtraUsage }: Workload): Cap[] {
  // Without the blocks, because a window may stay full after the refusal that names it has ended.
  const meters = allowExtraUsage && usage.extra?.enabled ? [] : windowsFor({ ...usage, blocks: [] }, model, now);
  return [
    ...activeBlocks(usage, now)
      .filter((block) => appliesTo(block, model))
      .map((block) => (block.isGuess ? { ...block, until: undefined } : block)),
    ...meters
      .filter(({ kind, percent }) => percent >= (ceilings?.[kind] ?? 100))
      .map((window) => ({ ...window, until: window.resetsAt })),
  ];
}

export function isCapped(usage: Usage, work: Workload): boolean {
  return capsOf(usage, work).length > 0;
}

/** When the last of these caps ends, if each has a known end. */
export function endOfCaps(caps: Cap[]): number | undefined {
  const end = Math.max(...caps.map(({ until }) => until ?? Infinity));
  return Number.isFinite(end) ? end : undefined;
}

/** The windows as they stand now: one whose reset has passed is empty, and one that refused a request is full. */
export function currentWindows(usage: Usage, now: number): Window[] {
  const windows = usage.windows.map((window) =>
    window.resetsAt !== undefined && window.resetsAt <= now ? { ...window, percent: 0, resetsAt: undefined } : window,
  );
  const refused = activeBlocks(usage, now).flatMap(({ kind, model, at, until, isGuess }): Window[] =>
    kind === "credits" || kind === "other"
      ? []
      : [{ kind, model, percent: 100, resetsAt: isGuess ? undefined : until, readAt: at }],
  );
  const rank = (window: Window): number => ["five_hour", "weekly", "model"].indexOf(window.kind);
  return [...windows.filter((window) => !refused.some((full) => isSameLimit(full, window))), ...refused].sort(
    (one, other) => rank(one) - rank(other),
  );
}

/** Those of the current windows that work on `model` would use. */
export function windowsFor(usage: Usage, model: string | undefined, now: number): Window[] {
  return currentWindows(usage, now).filter((window) => appliesTo(window, model));
}

/** Whether a window or block can stop a request on `model`: an id, an alias, a comma-separated list, or "all". */
export function appliesTo(limit: { kind: string; model?: string }, model: string | undefined): boolean {
  if (limit.kind !== "model") return true;
  return model !== undefined && (model.toLowerCase() === "all" || coversModel(limit.model ?? "", model));
}

/** The age of the oldest figure, or nothing when there is none. One dated in the future is not fresh either. */
export function usageAge(usage: { windows: { readAt: number }[] }, now: number): number | undefined {
  if (usage.windows.length === 0) return undefined;
  return Math.max(0, ...usage.windows.map(({ readAt }) => (isAhead(readAt, now) ? readAt - now : now - readAt)));
}

/** The age of figures that are too old to show without it, or nothing for those that are not. */
export function staleAge(usage: { windows: { readAt: number }[] }, now: number): number | undefined {
  const age = usageAge(usage, now) ?? 0;
  return age > STALE_AFTER ? age : undefined;
}

export function isWeekLong({ kind, minutes }: Window): boolean {
  return minutes === undefined ? kind !== "five_hour" : minutes * MINUTE === WEEK;
}

export function windowLabel(limit: { kind: string; model?: string; minutes?: number }): string {
  if (limit.minutes !== undefined) return `${oneLine(limit.model ?? "")} ${lengthLabel(limit.minutes * MINUTE)}`.trim();
  return oneLine(limit.model ?? "") || { five_hour: "5h", weekly: "week" }[limit.kind] || "usage";
}

/** The same in a sentence: "its 5-hour limit". */
export function limitName(limit: { kind: string; model?: string }): string {
  return oneLine(limit.model ?? "") || { five_hour: "5-hour", weekly: "weekly" }[limit.kind] || "usage";
}

export function isSameReset(one: number | undefined, other: number | undefined): boolean {
  return one !== undefined && other !== undefined && Math.abs(one - other) <= SAME_RESET_WITHIN;
}

export function isSameOrNoReset(one: number | undefined, other: number | undefined): boolean {
  return one === other || isSameReset(one, other);
}

function lengthLabel(length: number): string {
  if (length === 0) return "usage";
  if (length === WEEK) return "week";
  if (length % DAY === 0) return `${length / DAY}d`;
  return length % HOUR === 0 ? `${length / HOUR}h` : `${length / MINUTE}m`;
}

function lastsPast({ until }: Block, time: number): boolean {
  return until === undefined || until > time;
}

function isNew(known: Window, limit: Limit, at: number): boolean {
  if (isSameReset(known.resetsAt, limit.resetsAt) || limit.resetsAt === undefined) return limit.percent > known.percent;
  return limit.resetsAt > (known.resetsAt ?? at);
}

// The first reset time seen is kept, so that it identifies the window until the window ends.
function keepingReset(known: Window | undefined, limit: Limit, readAt: number): Window {
  return {
    ...limit,
    resetsAt: isSameReset(known?.resetsAt, limit.resetsAt) ? known?.resetsAt : limit.resetsAt,
    readAt,
  };
}

/** Blocks the account until the reset: the one the server named, else the one already known, else a guess. */
export function withRefusal(usage: Usage, { kind, model, resetsAt }: Refusal, at: number): Usage {
  const block = { kind, model, at };
  if (kind === "credits") return withBlock(usage, block);
  if (resetsAt !== undefined) {
    const overdueMs = at - resetsAt < LATE_REFUSAL.withinMs ? LATE_REFUSAL.blockMs : OVERDUE_RESET;
    return withBlock(usage, { ...block, until: resetsAt > at ? resetsAt : at + overdueMs });
  }
  if (activeBlocks(usage, at).some((known) => !known.isGuess && isSameLimit(known, block))) return usage;
  const metered = usage.windows.find((window) => isSameLimit(window, block))?.resetsAt ?? 0;
  return withBlock(usage, { ...block, until: metered > at ? metered : at + UNKNOWN_RESET });
}
