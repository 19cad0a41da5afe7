// What a job is told, what it may do, and what overkit reads out of its answer.

import type { Context } from "../../core/context.ts";
import { makePrivateFolder } from "../../core/files.ts";
import type { RepoProfile } from "../../services/clone/confine.ts";
import type { Workspace } from "../../services/clone/workspace.ts";
import type { Confinement } from "../../services/runner/confinement.ts";
import type { Job } from "../../services/runner/job.ts";
import type { NightConfig } from "./config.ts";
import type { NightJob } from "./job.ts";
import { nightPath } from "./settings.ts";

export type Exchange = { request: string; answer?: string };

export type JobPlace = Pick<Job, "cwd" | "permissionMode" | "isWebOnly" | "confinement">;

const QUESTION_MARKER = "NEEDS YOUR ANSWER:";

const UNATTENDED = `This job runs while its owner sleeps, so nobody can answer a question or approve anything. Where the \
request leaves room, decide for yourself, and list what you assumed under the heading "Assumptions". Only if no useful \
work is possible without the owner, start your last message with "${QUESTION_MARKER}" and your question.`;

const RESEARCH = `Web search and web fetch are your only tools. Your last message is saved as the report, so it must be \
complete by itself: write it in Markdown, lead with the answer in a few sentences, and end with links to your sources.`;

const INSTRUCTIONS = "First read the project's CLAUDE.md or AGENTS.md, if it has one, and follow it.";

const READING = `You are in a read-only copy of a repository, to answer a question about it. ${INSTRUCTIONS} Your last \
message is saved as the report: write it in Markdown, lead with the answer, and name the files and lines behind it.`;

const CODING = `You are in a clone of your own. ${INSTRUCTIONS} Edit files here only. Do not commit, push or change \
branch: your edits are committed for you. Your last message is saved as the report, so say in Markdown what you \
changed, how you tested it and what is left. End it with a commit message in the style of the project's log, inside a \
fenced block whose language is "commit".`;

const SANDBOXED = `Your commands run in a sandbox, which reaches package registries and little else. If it refuses \
something, do not look for a way around: say in the report what you needed.`;

const INTERRUPTED = `Your earlier work on this job was cut short. Carry on from it without repeating what is done, and \
end with the whole report.`;

const TRY_AGAIN = `Fix the cause, without weakening any test, check or hook. Then end with the whole report and the \
commit message again.`;

type Surroundings = { earlier?: Exchange; profile?: RepoProfile; confinement?: Confinement };

export function promptFor(job: NightJob, { earlier, profile, confinement }: Surroundings): string {
  const { isSandboxed } = confinement ?? {};
  const recap = earlier && `The last job:\n${earlier.request}\n\nIts report:\n${earlier.answer ?? "There is none."}`;
  const request = `${job.parent ? "A follow-up to the last job" : "The job"}:\n${job.prompt}`;
  const coding = [
    CODING,
    profile?.setup ? `It has been set up with: ${profile.setup}` : "It starts without installed dependencies.",
    profile?.check && `When you stop, this check is run and has to pass: ${profile.check}`,
    confinement &&
      !isSandboxed &&
      `You may run only ${["commands that read", ...commandRules(confinement)].join(", ")}.`,
  ];
  const role = job.code ? [...(job.code.isReadOnly ? [READING] : coding), isSandboxed && SANDBOXED] : [RESEARCH];
  const opening = job.servedBy && !job.feedback && INTERRUPTED;
  const feedback = job.feedback && `${job.feedback}\n\n${TRY_AGAIN}`;
  return [opening, UNATTENDED, ...role, recap, request, feedback].filter(Boolean).join("\n\n");
}

/** Where a job works, and what it may do there. A research job has no clone. */
export function placeFor(ctx: Context, config: NightConfig, workspace: Workspace | undefined): JobPlace {
  const cwd = workspace?.clone.worktree ?? nightPath(ctx, "scratch");
  if (!workspace) {
    makePrivateFolder(cwd);
    return { cwd, permissionMode: "dontAsk", isWebOnly: true };
  }
  const { confinement, clone } = workspace;
  if (!confinement) return { cwd, permissionMode: "bypassPermissions" };
  if (clone.isReadOnly) return { cwd, permissionMode: "dontAsk", confinement };
  const listed = confinement.isSandboxed ? [] : config.repoCommands.map((command) => `Bash(${command} *)`);
  const tools = [...confinement.tools, ...listed];
  return { cwd, permissionMode: "acceptEdits", confinement: { ...confinement, tools } };
}

/** The rules by which the user lets a job run commands without a sandbox. */
export function commandRules(confinement: Confinement | undefined): string[] {
  return confinement?.tools.filter((rule) => /^Bash\b/.test(rule)) ?? [];
}

export function asksQuestion(answer: string): boolean {
  return new RegExp(`^[#*_ ]*${QUESTION_MARKER}`, "m").test(answer);
}

export function commitMessageIn(answer: string): string | undefined {
  const blocks = [...answer.matchAll(/^(`{3,})commit[ \t]*\r?\n(.*?)^\1[ \t]*\r?$/gms)];
  // A command line has a size limit, and cannot hold a NUL.
  return blocks.at(-1)?.[2]?.replaceAll("\0", "").trim().slice(0, 10_000) || undefined;
}
