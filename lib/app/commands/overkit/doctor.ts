import { defineCommand } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { canPrompt, confirm } from "../../../core/input.ts";
import { runAttached } from "../../../core/subprocess.ts";
import { oneLine, paintFor } from "../../../core/text.ts";
import type { DoctorCheck } from "../../../services/installer/part.ts";
import { type Checkup, checkAgain, checkUp, checkupJson, describeCheckup, problemsIn } from "../../doctor/checkup.ts";
import { CHECKS } from "../../doctor/table.ts";

export default defineCommand({
  summary: "Check the whole set-up, and name the fix for each problem",
  examples: ["overkit doctor", "overkit doctor --fix", "overkit doctor --json"],
  args: {
    fix: { type: "boolean", description: "Fix what is safe to fix, offer the rest, and check again" },
    json: { type: "boolean", description: "Print JSON that is safe to paste in a bug report" },
  },
  async run(ctx, { args }) {
    return problemsIn((await runDoctor(ctx, "overkit", CHECKS, args)).results).length > 0 ? 1 : 0;
  },
});

/** Runs the checks and prints the report. `ccherd doctor` does the same with fewer checks. */
export async function runDoctor(
  ctx: Context,
  program: string,
  checks: DoctorCheck[],
  { fix, json }: { fix?: boolean; json?: boolean },
): Promise<Checkup> {
  let checkup = await checkUp(ctx, checks, fix);
  if (fix && !json && canPrompt(ctx)) checkup = await offerFixes(ctx, checkup, checks);
  await ctx.print(
    json ? checkupJson(ctx, checkup) : describeCheckup(checkup, paintFor(ctx), `${program} doctor --fix`),
  );
  return checkup;
}

async function offerFixes(ctx: Context, checkup: Checkup, checks: DoctorCheck[]): Promise<Checkup> {
  let hasRun = false;
  for (const { problem, fix, offer } of problemsIn(checkup.results)) {
    if (!offer || !(await confirm(ctx, oneLine(`${problem} ${fix}?`), "--fix"))) continue;
    await runAttached(ctx, offer);
    hasRun = true;
  }
  return hasRun ? await checkAgain(ctx, checkup, checks) : checkup;
}
