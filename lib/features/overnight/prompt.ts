// What a job is told, and what it may do.

import type { Job } from "../../services/runner/job.ts";
import type { NightConfig } from "./config.ts";
import type { NightJob } from "./job.ts";

export type Exchange = { request: string; answer?: string };

type JobPermissions = Pick<Job, "permissionMode" | "isWebOnly" | "allowedCommands">;

const UNATTENDED = `This job runs while its owner sleeps, so nobody can answer a question or approve anything. Where the \
request leaves room, decide for yourself, and list what you assumed under the heading "Assumptions".`;

const RESEARCH = `Web search and web fetch are your only tools. Your last message is saved as the report, so it must be \
complete by itself: write it in Markdown, lead with the answer in a few sentences, and end with links to your sources.`;

const CODING = `You are in a git worktree of your own, which starts without ignored files such as installed \
dependencies. Edit files here only, and run the project's tests if you are allowed to. Do not commit, push or change \
branch: your edits are committed for you. Your last message is saved as the report, so say in Markdown what you \
changed, how you tested it and what is left.`;

const INTERRUPTED = `Your earlier work on this job was cut short. Carry on from it without repeating what is done, and \
end with the whole report.`;

export function promptFor(job: NightJob, rules: string[] | undefined, earlier?: Exchange): string {
  const recap = earlier && `The last job:\n${earlier.request}\n\nIts report:\n${earlier.answer ?? "There is none."}`;
  const request = `${job.parent ? "A follow-up to the last job" : "The job"}:\n${job.prompt}`;
  const role = job.code ? [CODING, rules && `These commands are allowed: ${rules.join(", ")}`] : [RESEARCH];
  return [job.servedBy && INTERRUPTED, UNATTENDED, ...role, recap, request].filter(Boolean).join("\n\n");
}

export function permissionsFor(job: NightJob, config: NightConfig, mayBypass: boolean): JobPermissions {
  if (!job.code) return { permissionMode: "dontAsk", isWebOnly: true };
  if (mayBypass) return { permissionMode: "bypassPermissions" };
  return { permissionMode: "acceptEdits", allowedCommands: config.repoCommands };
}
