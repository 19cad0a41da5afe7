// The model's side of the soak. All work is a few commands and then a report, so that limits come in mid-task.
import { bash, isSubagent } from "../../test/features/subagents/helpers.ts";
import type { Reply } from "../../test/support/anthropic/reply.ts";
import type { LoggedRequest } from "../../test/support/anthropic/request.ts";

export const REPORT = "Every step is done.";

const STEP = "one-more-step";
const PROMPT = /chore-(\d+)-please/g;

export function numberedPrompt(number: number): string {
  return `chore-${number}-please`;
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
  return isReportDue(request) ? { text: REPORT } : bash(`echo ${STEP}`);
}
