// /swap plan. It has a file of its own, because the other reports load far more code than it needs.

import type { Context } from "../../core/context.ts";
import { answerColumns, type TypedReply } from "../../core/typed-command.ts";
import { describePlan } from "../../features/plan/describe.ts";
import { readWeekPlan } from "../../features/plan/week.ts";

export async function plan(ctx: Context): Promise<TypedReply> {
  return { answer: describePlan(readWeekPlan(ctx), answerColumns(ctx)) };
}
