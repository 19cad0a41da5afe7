// How much of each account's week the night jobs have used.

import type { Context } from "../../core/context.ts";
import { openDatabase } from "../../core/database.ts";
import { MINUTE, WEEK } from "../../core/time.ts";
import { QUEUE } from "./queue.ts";

export function recordQuota(ctx: Context, accountId: string, percent: number): void {
  openDatabase(ctx, QUEUE).run("INSERT INTO quota VALUES (?, ?, ?)", [ctx.now(), accountId, percent]);
  // By count as well as by age, so that a clock that jumps ahead does not hand the week's budget out again.
  openDatabase(ctx, QUEUE).run("DELETE FROM quota WHERE at < ? AND rowid < last_insert_rowid() - 1000", [
    ctx.now() - WEEK,
  ]);
}

/** How far jobs have moved each account's weekly meter in the last seven days, by account id. */
export function quotaUsed(ctx: Context): Map<string, number> {
  const sql = "SELECT account, sum(percent) AS percent FROM quota WHERE at BETWEEN ? AND ? GROUP BY account";
  const query = openDatabase(ctx, QUEUE).query<{ account: string; percent: number }, [number, number]>(sql);
  return new Map(query.all(ctx.now() - WEEK, ctx.now() + MINUTE).map(({ account, percent }) => [account, percent]));
}
