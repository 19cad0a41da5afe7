// What the runner needs from a client. Only a driver knows the client's flags, output and files.

import type { Account } from "../../accounts/logins/account.ts";
import type { RunEvent } from "../../clients/claude/headless.ts";
import type { Refusal } from "../../clients/claude/limits.ts";
import type { Context, Environment } from "../../core/context.ts";
import { claudeDriver } from "./claude.ts";
import type { Job, JobOutcome } from "./job.ts";

export type Driver = {
  /** The client's name in messages. */
  name: string;
  /** The variables that are left out of a job's environment, because they would replace the account's login. */
  ignoredVariables(env: Environment): string[];
  /** Why something other than the account would pay for a job in this folder, unless the user has agreed to that. */
  billingProblem(ctx: Context, account: Account, cwd: string): string | undefined;
  prepareHome(ctx: Context, account: Account): Promise<unknown>;
  hasConversation(ctx: Context, sessionId: string): boolean;
  /** Gives the account's home the latest state of the conversation. Returns false if there is no such conversation. */
  copyConversation(ctx: Context, account: Account, sessionId: string): boolean;
  /** The permission rule for one of `allowedCommands`, as the model knows it. */
  commandRule(command: string): string;
  /** Called once for each process. The command reads the prompt from stdin and prints one event on each line. */
  buildCommand(ctx: Context, job: Job, target: RunTarget): { argv: string[]; env: Environment };
  /** The command that opens a job's conversation in a terminal. */
  resumeCommand(ctx: Context, sessionId: string): string[];
  parseEvent(line: string): RunEvent | undefined;
  /** Classifies a process that has ended by itself without an answer. `problem` is its error message. */
  explainFailure(output: Output, problem: string): RunFailure;
  /** False while stopping the client that runs in this home could lose its login. */
  isSafeToStop(ctx: Context, home: string): boolean;
};

export type RunTarget = { account: Account; sessionId: string; isResume: boolean };

/** What the events of one process add up to. */
export type Output = {
  hasStarted: boolean;
  hasReplied: boolean;
  /** The model's last text in a turn that has not ended. */
  lastText: string;
  /** One for each turn that ended well. A message or a background task can start a turn after the answer. */
  answers: string[];
  deniedTools: string[];
  usedExtraUsage: boolean;
  failure?: Extract<RunEvent, { type: "failure" }>;
  result?: Extract<RunEvent, { type: "result" }>;
};

/** A temporary failure is tried again on the same account. */
export type RunFailure = { outcome: JobOutcome; refusal?: Refusal; isTemporary?: boolean };

/** The driver for an account's jobs. Jobs run on Claude accounts only. */
export function driverFor(_accountId: string): Driver {
  return claudeDriver;
}
