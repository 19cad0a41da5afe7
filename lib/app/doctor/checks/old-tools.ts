import type { Context } from "../../../core/context.ts";
import type { Diagnosis } from "../../../services/installer/problem.ts";
import { planMove } from "../../migrate/move-in.ts";

export default async function examineOldTools(ctx: Context): Promise<Diagnosis> {
  const names = (await planMove(ctx)).map(({ name }) => name);
  if (names.length === 0) return { problems: [] };
  const problem = `Not yet taken over, and in overkit's way: ${names.join(", ")}.`;
  return { problems: [{ problem, fix: "Run: overkit migrate", offer: [...ctx.kitCommand("overkit"), "migrate"] }] };
}
