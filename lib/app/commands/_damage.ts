import type { Context } from "../../core/context.ts";
import { describeDamage, unacknowledgedDamage } from "../../core/damage.ts";
import { wasOpened } from "../../core/database.ts";
import { unlessItFails } from "../../core/errors.ts";
import type { Executable } from "../../core/paths.ts";

// A verb may answer from a cache, without opening the database that it is about.
const OWN_DATABASE: Partial<Record<Executable, string>> = {
  cswap: "state",
  "codex-swap": "state",
  overnight: "overnight",
  ccherd: "herd",
};

/** After a verb, tells of damage to the databases that its answer came from. */
export async function warnOfDamage(ctx: Context, executable: Executable): Promise<void> {
  const reports = (unlessItFails(() => unacknowledgedDamage(ctx)) ?? [])
    .filter(({ database }) => database === OWN_DATABASE[executable] || wasOpened(ctx, database))
    .map((damage) => describeDamage(ctx, damage));
  for (const report of new Set(reports)) await ctx.notice(`⚠ ${report} To acknowledge this: overkit doctor --fix`);
}
