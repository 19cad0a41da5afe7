import type { Context } from "../../../core/context.ts";
import { plural } from "../../../core/text.ts";
import { fleetFindings } from "../../../features/fleet/findings.ts";
import type { Diagnosis } from "../../../services/installer/problem.ts";
import { readMachines } from "../../../services/remote/machines.ts";

export default async function examineFleet(ctx: Context): Promise<Diagnosis> {
  const count = readMachines(ctx).length;
  if (count === 0) return { problems: [] };
  const problems = (await fleetFindings(ctx)).map(({ problem, fix, advice }) => ({
    problem,
    fix: advice ?? `Run: ${fix}`,
  }));
  return { summary: `${plural(count, "machine")} answering`, problems };
}
