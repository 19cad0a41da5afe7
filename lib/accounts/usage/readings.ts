// The history of every meter: one row for each change. The forecast and the spend reports learn from it.

import type { Context } from "../../core/context.ts";
import { withDatabase } from "../../core/database.ts";
import { isPossiblePercent } from "../../core/text.ts";
import { DAY, WEEK } from "../../core/time.ts";
import { inTransaction, STATE } from "../logins/state.ts";
import { isSameOrNoReset, type Window } from "./usage.ts";

export type Meter = Pick<Window, "kind" | "model">;

/** `isUnattended` marks a change that a night job saw first. */
export type Reading = { at: number; percent: number; resetsAt?: number; isUnattended?: boolean };

/** A meter went up by `points` at some time between `from` and `at`. */
export type Rise = { from: number; at: number; points: number; isUnattended?: boolean };

type Row = [at: number, percent: number, resetsAt: number | null, isUnattended: number];

export const WEEKLY: Meter = { kind: "weekly" };

const DAYS_KEPT = 26 * 7;

/** Oldest first. The last reading before `since` is included, because the meter still stood there. */
export function readReadings(ctx: Context, id: string, meter: Meter, since = 0): Reading[] {
  const sql = `SELECT at, percent, resets_at, is_unattended FROM readings WHERE account = ?1 AND meter = ?2
    AND at >= coalesce((SELECT max(at) FROM readings WHERE account = ?1 AND meter = ?2 AND at <= ?3), 0) ORDER BY at`;
  const rows = withDatabase(ctx, STATE, (database) => database.query(sql).values(id, keyOf(meter), since)) as Row[];
  return rows.map(([at, percent, resetsAt, flag]) => ({
    at,
    percent,
    resetsAt: resetsAt ?? undefined,
    isUnattended: flag === 1,
  }));
}

/** Adds the reading, unless the meter already stood there. */
export function addReading(ctx: Context, id: string, meter: Meter, reading: Reading): void {
  const { at, percent, resetsAt, isUnattended } = reading;
  if (!isPossiblePercent(percent)) return;
  const [last] = readReadings(ctx, id, meter, at);
  if (last && last.at <= at && last.percent === percent && isSameOrNoReset(last.resetsAt, resetsAt)) return;
  const row = [id, keyOf(meter), at, percent, resetsAt ?? null, isUnattended ? 1 : 0];
  withDatabase(ctx, STATE, (database) => database.run("REPLACE INTO readings VALUES (?, ?, ?, ?, ?, ?)", row));
}

/** Only days that have a reading are counted, so a clock that jumps ahead deletes nothing. */
export function pruneReadings(ctx: Context): void {
  const oldestKept = `SELECT DISTINCT CAST(at / ${DAY} AS INT) AS day FROM readings ORDER BY day DESC LIMIT 1 OFFSET ${DAYS_KEPT}`;
  inTransaction(ctx, (database) => database.run(`DELETE FROM readings WHERE at < (${oldestKept}) * ${DAY}`));
}

/** What was used between readings of a meter whose windows last `length`. The first counts from its window's start. */
export function risesOf(readings: Reading[], length = WEEK): Rise[] {
  const rises: Rise[] = [];
  let last: Reading | undefined;
  let level = 0;
  for (const reading of readings) {
    const { at, percent, resetsAt, isUnattended } = reading;
    const opened = Math.min(at, resetsAt === undefined ? at : resetsAt - length);
    if (!last) level = resetsAt === undefined ? percent : 0;
    // Two sources can disagree by a point, so only a larger fall shows a reset that came early.
    else if (at >= (last.resetsAt ?? Infinity) || percent < level - 2) level = 0;
    const from = last && (level > 0 || resetsAt === undefined) ? last.at : Math.max(last?.at ?? 0, opened);
    if (percent > level) rises.push({ from, at, points: percent - level, isUnattended });
    level = Math.max(level, percent);
    last = reading;
  }
  return rises;
}

function keyOf({ kind, model }: Meter): string {
  return model ? `${kind}:${model.toLowerCase()}` : kind;
}
