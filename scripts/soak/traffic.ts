// What the stand-in service has been sent. Its own log holds whole conversations, so this takes the entries out of it.

import { isSubagent } from "../../test/features/subagents/helpers.ts";
import type { LoggedRequest } from "../../test/support/anthropic/request.ts";
import type { AnthropicService } from "../../test/support/anthropic/service.ts";
import { isReportDue, NIGHT_JOB, promptsIn, TEAM_SECRET } from "./model.ts";

export type Exchange = Pick<LoggedRequest, "at" | "kind" | "account" | "status"> & {
  sessionId?: string;
  prompts: number;
  /** Whether it was answered with the report that ends a task. */
  isReport: boolean;
  /** How many wakes the conversation held. */
  wakes: number;
  isTeamWork: boolean;
  isUnattended: boolean;
  /** The end of the conversation, to show what a stray request was. */
  ending: string;
};

const WAKE = "Continue the interrupted work from where it stopped.";

export class Traffic {
  private readonly answered: Exchange[] = [];

  constructor(private readonly service: AnthropicService) {}

  /** The requests that have been answered, in order of arrival. */
  all(): Exchange[] {
    const { log } = this.service;
    while (log[0]?.status !== undefined) this.answered.push(summarize(log.shift() as LoggedRequest));
    return this.answered;
  }

  turnsOf(sessionId: string): Exchange[] {
    return this.all().filter((one) => one.kind === "turn" && one.sessionId === sessionId);
  }

  rotations(): Exchange[] {
    return this.all().filter(({ kind, status }) => kind === "refresh" && status === 200);
  }

  /** How often a refusal was followed, with no new prompt or wake, by the same turn's next request. */
  resends(sessionId: string): number {
    return this.turnsOf(sessionId).filter((turn, index, turns) => {
      const before = turns[index - 1];
      return before?.status === 429 && before.prompts === turn.prompts && before.wakes === turn.wakes;
    }).length;
  }

  /** When each of the session's wakes first reached the service. */
  wakeTimes(sessionId: string): number[] {
    const times: number[] = [];
    for (const { at, wakes } of this.turnsOf(sessionId)) while (times.length < wakes) times.push(at);
    return times;
  }
}

function summarize(request: LoggedRequest): Exchange {
  const { at, kind, account, status, headers, text } = request;
  const isReport = status === 200 && isReportDue(request);
  const sessionId = headers.get("x-claude-code-session-id") ?? undefined;
  return {
    at,
    kind,
    account,
    status,
    sessionId,
    isReport,
    prompts: promptsIn(request),
    isTeamWork: text.includes(TEAM_SECRET),
    ending: JSON.stringify(text.slice(-200)),
    isUnattended: isSubagent(request) || text.includes(NIGHT_JOB),
    wakes: text.split(WAKE).length - 1,
  };
}
