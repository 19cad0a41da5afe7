import type { Context } from "../../core/context.ts";
import { describeDamage, unacknowledgedDamage } from "../../core/damage.ts";
import { wasOpened } from "../../core/database.ts";
import { unlessItFails } from "../../core/errors.ts";
import type { Executable } from "../../core/paths.ts";

// A verb may answer from a cache, without opening the database that it is about.
const OWN_DATABASE: Record<string, string> = {
  cswap: "state",
  "codex-swap": "state",
  overnight: "overnight",
  queue: "overnight",
  ccherd: "herd",
};

// Doctor reports damage itself, and nobody reads the output of the other two.
const SILENT_VERBS = ["doctor", "tick", "complete"];

/** After a verb, tells of damage to the databases that its answer came from. */
export async function warnOfDamage(ctx: Context, executable: Executable, verb = ""): Promise<void> {
  if (executable === "overkit" && SILENT_VERBS.includes(verb)) return;
  const own = executable === "overkit" ? (OWN_DATABASE[verb] ?? "state") : OWN_DATABASE[executable];
  const reports = (unlessItFails(() => unacknowledgedDamage(ctx)) ?? [])
    .filter(({ database }) => database === own || wasOpened(ctx, database))
    .map((damage) => describeDamage(ctx, damage));
  for (const report of new Set(reports)) await ctx.notice(`⚠ ${report} To acknowledge this: overkit doctor --fix`);
}
