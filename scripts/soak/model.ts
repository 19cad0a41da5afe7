// The model's side of the soak. All work is a few commands and then a report, so that limits come in mid-task.
import { bash, isSubagent } from "../../test/features/subagents/helpers.ts";
import type { Reply } from "../../test/support/anthropic/reply.ts";
import type { LoggedRequest } from "../../test/support/anthropic/request.ts";
import type { Reply as CodexReply, Turn } from "../../test/support/openai/turn.ts";
import type { Folder } from "./places.ts";

export const REPORT = "Every step is done.";

export const NIGHT_JOB = "Look-into-it-tonight";
/** Every prompt in the team's folder holds this, and no other does. */
export const TEAM_SECRET = "trade-secret";

const STEP = "one-more-step";
const PROMPT = /chore-(\d+)-please/g;

export function numberedPrompt(number: number): string {
  return `chore-${number}-please`;
}

export function promptIn(folder: Folder, words: string): string {
  return folder === "employer" ? `${words} ${TEAM_SECRET}` : words;
}

/** How many prompts had been typed in the conversation, by the number in the last. */
export function promptsIn({ text }: LoggedRequest): number {
  return Math.max(0, ...[...text.matchAll(PROMPT)].map((match) => Number(match[1])));
}

export function isReportDue(request: LoggedRequest): boolean {
  const sinceLastPrompt = request.text.split(PROMPT).at(-1) ?? "";
  return sinceLastPrompt.split(STEP).length - 1 >= (isSubagent(request) ? 4 : 2);
}

export function modelReply(request: LoggedRequest): Reply {
  if (isReportDue(request)) return { text: REPORT };
  // A research job is refused the shell, so the model's own words count its steps.
  return request.text.includes(NIGHT_JOB) ? { text: STEP, ...bash("true") } : bash(`echo ${STEP}`);
}

export function codexReply({ text }: Turn): CodexReply {
  return text.includes(NIGHT_JOB) || text.split(STEP).length > 2 ? REPORT : { shell: `echo ${STEP}` };
}
