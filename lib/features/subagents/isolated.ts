// A subagent that works in a confined clone. What it leaves after each message becomes a commit on a branch of its own.

import type { Context } from "../../core/context.ts";
import { describeError, KitError } from "../../core/errors.ts";
import { quietly } from "../../core/failures.ts";
import { joined, oneLine, truncate } from "../../core/text.ts";
import { closeClone, openClone, setUpClone } from "../../services/clone/clone.ts";
import { commitStaged, deliver, runCheck, stage } from "../../services/clone/commit.ts";
import type { Workspace } from "../../services/clone/workspace.ts";
import { hasAnswered, type Job, type JobResult } from "../../services/runner/job.ts";
import { runHeadless } from "../../services/runner/run.ts";
import type { Grant, Isolation } from "./agent.ts";

const ROLE =
  "You are in a sandbox, in a clone of your own. Do not commit, push or change branch: your edits are committed for " +
  "you. Begin your report with one line that serves as the commit's subject, in the style of the project's log.";
const DENYING = /^--disallowed(Tools|-tools)=/;
// A confinement sets the tools and the settings itself, and the client cannot apply both its and the caller's.
const CLASHING = /^--(tools|restricted|settings|agent)(=|$)/;

/** Throws unless a confined clone keeps within the grant. Returns the flags that it still needs. */
export function confinedFlags({ flags }: Grant): string[] {
  const clash = flags.find((flag) => CLASHING.test(flag))?.replace(/=.*/s, "");
  if (!clash) return flags.filter((flag) => DENYING.test(flag));
  throw new KitError(
    "ValidationError",
    `An isolated subagent cannot follow its caller's ${clash}.`,
    "Leave out --isolated.",
  );
}

export async function runIsolated(ctx: Context, { clone, profile }: Isolation, job: Job): Promise<JobResult> {
  const flags = confinedFlags({ mode: job.permissionMode, flags: job.flags ?? [] });
  const workspace = await openClone(ctx, clone, profile);
  const { confinement, redact } = workspace;
  if (!confinement?.isSandboxed)
    throw new KitError("ProcessError", "The sandbox does not start.", "See: overkit doctor");
  const isReadOnly = job.permissionMode === "plan";
  if (profile.setup && !isReadOnly) await setUpClone(ctx, workspace, profile.setup, { signal: job.signal });
  const result = await runHeadless(ctx, {
    ...job,
    flags,
    cwd: clone.worktree,
    confinement: isReadOnly ? { ...confinement, readOnly: confinement.writable.slice(0, 1) } : confinement,
    permissionMode: isReadOnly ? "dontAsk" : "acceptEdits",
    instructions: `${job.instructions} ${ROLE}`,
  });
  const answer = redact(result.answer);
  if (!hasAnswered(result.outcome)) return { ...result, answer };
  // The report is kept even if the work cannot be delivered.
  const ending = isReadOnly
    ? ""
    : await handOver(ctx, workspace, { ...job, answer, check: profile.check }).catch(describeError);
  await quietly(ctx, "subagent clone", () => closeClone(ctx, clone, profile));
  return { ...result, answer: joined("\n\n", [answer, ...workspace.warnings, ending]) };
}

/** Checks and commits the work, and says where it is. */
async function handOver(
  ctx: Context,
  workspace: Workspace,
  { answer, check, signal }: { answer: string; check?: string; signal?: AbortSignal },
): Promise<string> {
  const { branch, repo, worktree } = workspace.clone;
  const { diffstat, leftOut, edited } = await stage(ctx, workspace);
  const apart =
    leftOut.length > 0 && `No commit can carry the changes in ${leftOut.join(", ")}. They stay in ${worktree}.`;
  if (!diffstat) return apart || "It changed nothing.";
  const kept = `The work stays in ${worktree}, and a message can have it fixed.`;
  if (edited.length > 0) return `No branch can hold its edits inside the submodule ${edited.join(", ")}. ${kept}`;
  const checked = check ? await runCheck(ctx, workspace, check, { signal }) : undefined;
  if (checked && !checked.hasPassed) return `The check failed (${check}). ${kept}\n${checked.output}`;
  const subject = truncate(oneLine(answer.trim().split("\n")[0] ?? "").replace(/^[#*\s]+|[*\s]+$/g, ""), 100);
  const committed = await commitStaged(ctx, workspace, subject || branch, { signal });
  if ("refusal" in committed) return `A hook refused the commit. ${kept}\n${committed.refusal}`;
  const name = await deliver(ctx, workspace, committed.commit);
  const verdict = checked ? "has passed the check" : "is unchecked";
  return joined("\n", [`The work ${verdict}, and is on the branch ${name} in ${repo}.`, diffstat, apart]);
}
