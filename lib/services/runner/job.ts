// What a caller asks of the headless runner, and what it gets back.
import type { Account } from "../../accounts/logins/account.ts";
import type { Need } from "../../accounts/routing/choose.ts";
import type { Invocation, StreamEvent } from "../../clients/claude/headless.ts";
import type { Limit } from "../../clients/claude/limits.ts";
import type { Environment } from "../../core/context.ts";
import type { ProcessGroup } from "../../os/process-group.ts";

export type Job = Invocation & {
  prompt: string;
  cwd: string;
  /** Where it starts. */
  account: Account;
  /** The conversation to continue, or with no transcript yet, to begin. Default: a new one. */
  sessionId?: string;
  /** Laid over the caller's environment, from which every key and token has been dropped. */
  env?: Environment;
  /** How long the client may take to start a turn. Default: two minutes. */
  startupMs?: number;
  /** For the whole run, leaving out waits for a reset. Default: no limit. */
  timeoutMs?: number;
  /** Without this, a run is stopped as capped once the server starts to bill it. */
  allowExtraUsage?: boolean;
  /** Where to go on after a cap or a dead login. Without it the run returns. */
  onward?: Onward;
  signal?: AbortSignal;
  /** Each time a client starts. Store it, for `stopClient` to end what a killed caller has left running. */
  onStart?(client: Client): void;
  /** After each reading is recorded. A reason stops the run at its next tool call; a final answer is kept. */
  onReading?(reading: Reading): string | undefined;
  onReply?(reply: Extract<StreamEvent, { type: "reply" }>): void;
  /** A sentence for the user, such as that the run has moved to another account. */
  onNews?(news: string): void;
  onWait?(until: number): void;
};

export type Onward = Pick<Need, "ceilings"> & {
  /** What `cswap history` calls the run when it moves. */
  subject?: string;
  pools: string[];
  /** The ids of the only accounts to use. Default: any in the pools. */
  only?: string[];
  /** The longest that the run waits, in all, for an account to free up. Default: not at all. */
  maxWaitMs?: number;
  /** An account's id once for each other run on it, so that runs spread out. */
  busy?(): string[];
};

export type Client = { group: ProcessGroup; accountId: string; home: string; sessionId: string };

export type Reading = { account: Account; limits: Limit[]; isUsingExtra: boolean };

/**
 * - denied: it ended its turn, with an answer, but was refused a tool on the way
 * - refused: the client would not continue the conversation under this account
 * - hung: it missed the start-up deadline; timed-out: the overall one
 * - stopped: by the signal or by `onReading`
 * - blocked: nothing was sent, for a cause that the user must mend
 */
export type Outcome =
  "done" | "denied" | "capped" | "logged-out" | "refused" | "hung" | "timed-out" | "crashed" | "stopped" | "blocked";

export type RunResult = {
  outcome: Outcome;
  /** The final answer, or the last thing that the model said before the run ended. */
  answer: string;
  /** Why it is not done, in a sentence or two. */
  problem?: string;
  sessionId: string;
  /** The accounts whose model replied, in order of first use. */
  servedBy: Account[];
  /** The last account tried. */
  account: Account;
  deniedTools: string[];
  /** When a capped run could go on, if that is known. */
  freesAt?: number;
  usedExtraUsage: boolean;
  /** The whole conversation's cost at API prices, as the client counts it. */
  costUsd?: number;
};

/** Whether the model has ended its turn itself. */
export function hasAnswered(outcome: Outcome | "running" | "waiting"): boolean {
  return outcome === "done" || outcome === "denied";
}
