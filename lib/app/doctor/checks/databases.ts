import type { Context } from "../../../core/context.ts";
import { describeDamage, saveDamage, unacknowledgedDamage } from "../../../core/damage.ts";
import { checkDatabase, hasDatabase } from "../../../core/database.ts";
import type { Diagnosis } from "../../../services/installer/part.ts";
import { DATABASES } from "../../install/data.ts";

export function examineDatabases(ctx: Context): Diagnosis {
  const awaited = unacknowledgedDamage(ctx).map(({ database }) => database);
  const present = DATABASES.filter(({ name }) => awaited.includes(name) || hasDatabase(ctx, name));
  for (const spec of present) checkDatabase(ctx, spec);
  const problems = unacknowledgedDamage(ctx).map((damage) => ({
    problem: describeDamage(ctx, damage),
    fix: "Look over what it held, and then acknowledge this: overkit doctor --fix",
    repair: () => saveDamage(ctx, { ...damage, isAcknowledged: true }),
  }));
  return { summary: "intact", problems };
}
