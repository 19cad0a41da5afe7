// Judges what a coding job has left when its model stops: runs the check, then commits with the repository's hooks.

import type { Context } from "../../core/context.ts";
import { commitStaged, runCheck, stage } from "../../services/clone/commit.ts";
import type { ScriptOptions, Workspace } from "../../services/clone/workspace.ts";
import { type NightJob, titleOf } from "./job.ts";
import { asksQuestion, commitMessageIn } from "./prompt.ts";

/** With `feedback`, the work was turned down, and the model may try again. */
export type Judgement = Pick<NightJob, "verdict" | "check" | "commit" | "diffstat" | "problem" | "feedback"> & {
  warnings: string[];
  /** The same for two rounds in which the model has changed nothing. */
  fingerprint: string;
};

export async function judge(
  ctx: Context,
  workspace: Workspace,
  { job, answer, command }: { job: NightJob; answer: string; command: string | undefined },
  options: ScriptOptions,
): Promise<Judgement> {
  // Staging comes first, so that what the check writes is not committed.
  const { tree, diffstat, leftOut, edited } = await stage(ctx, workspace);
  const message = commitMessageIn(answer) ?? titleOf(job, 60);
  const found = {
    diffstat: diffstat || "No changes.",
    warnings: leftOut.map((path) => `The changes inside ${path} are not on the branch. They stay in the clone.`),
    fingerprint: `${tree} ${message}`,
    check: undefined,
    commit: undefined,
    feedback: undefined,
    problem: undefined,
  };
  if (asksQuestion(answer)) return { ...found, verdict: "needs your answer" };
  if (edited.length > 0) {
    const problem = `It edited the submodule ${edited.join(", ")}, and a branch of this repository cannot hold that.`;
    const feedback = `${problem} Undo those edits and do without them, or ask the owner if the job needs them.`;
    return { ...found, warnings: [], verdict: "checks fail", problem, feedback };
  }
  const check = command ? await runCheck(ctx, workspace, command, options) : undefined;
  if (check && !check.hasPassed) {
    const feedback = `The check failed.\n\n$ ${command}\n${check.output}`;
    return { ...found, check, verdict: "checks fail", problem: `The check failed: ${command}`, feedback };
  }
  if (!diffstat) return { ...found, check, verdict: "no changes" };
  const committed = await commitStaged(ctx, workspace, message, options);
  if ("commit" in committed) return { ...found, check, ...committed, verdict: check ? "checks pass" : "unchecked" };
  const feedback = `A hook refused the commit.\n\n${committed.refusal}`;
  const problem = `A hook refused the commit: ${committed.refusal.slice(-600)}`;
  return { ...found, check, verdict: "checks fail", problem, feedback };
}
