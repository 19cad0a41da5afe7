// What the runner needs from a client. Only a driver knows the client's flags, output and files.

import { statSync } from "node:fs";
import { type Account, type Client, clientOf } from "../../accounts/logins/account.ts";
import type { RunEvent } from "../../clients/claude/headless.ts";
import type { Refusal } from "../../clients/claude/limits.ts";
import type { Context, Environment } from "../../core/context.ts";
import type { Conversation } from "../../core/conversation.ts";
import type { MeteredCall } from "../../core/metered.ts";
import { claudeDriver } from "./claude.ts";
import { codexDriver } from "./codex.ts";
import type { Job, JobOutcome } from "./job.ts";

export type Driver = {
  /** The client's name in messages. */
  name: string;
  /** The accounts that a job may be given. `only` is as in `Failover`. */
  accounts(ctx: Context, only?: string[]): Account[];
  findAccount(ctx: Context, id: string): Account | undefined;
  requireInstalled(ctx: Context): unknown;
  /** Throws if the client would run what a project names, in a folder that the user has not told it to trust. */
  requireTrust(ctx: Context, folder: string): void;
  /** The variables that are left out of a job's environment, because they would replace the account's login. */
  ignoredVariables(env: Environment): string[];
  /** Why something other than the account would pay for a job in this folder, unless the user has agreed to that. */
  billingProblem(ctx: Context, account: Account, cwd: string): string | undefined;
  prepareHome(ctx: Context, account: Account): Promise<unknown>;
  /** The file that holds this client's part of the conversation, if it has one. */
  transcript(ctx: Context, sessionId: string): string | undefined;
  readConversation(transcript: string): Conversation;
  /** For a client that does not report its cost. */
  readCalls?(transcript: string): MeteredCall[];
  /** Gives the account's home the latest state of the conversation. Returns false if it cannot be resumed there. */
  copyConversation(ctx: Context, account: Account, sessionId: string): boolean;
  /** Called once for each process. The command reads the prompt from stdin and prints one event on each line. */
  buildCommand(ctx: Context, job: Job, target: RunTarget): ClientCommand | Promise<ClientCommand>;
  /** The command that opens a job's conversation in a terminal. A confined job stays confined, as it wrote the files there. */
  resumeCommand(ctx: Context, job: Job, target: ResumeTarget): Promise<Omit<ClientCommand, "readEvents">>;
  /** Classifies a process that has ended by itself without an answer. `problem` is its error message. */
  explainFailure(output: Output, problem: string): RunFailure;
  /** After the server has refused the account's token: whether there is a newer one to try. */
  renewLogin(ctx: Context, account: Account): Promise<boolean>;
  /** Stores what a run has shown about the account's login and limits. */
  record(ctx: Context, account: Account, run: RunRecord): Promise<void>;
  /** False while stopping the client that runs in this home could lose its login. */
  isSafeToStop(ctx: Context, home: string): boolean;
};

export type ResumeTarget = Pick<RunTarget, "account" | "sessionId" | "scratch">;

export type RunTarget = {
  account: Account;
  sessionId: string;
  isResume: boolean;
  /** Absent for the client's default. */
  model?: string;
  /** An empty folder that is deleted when the process has ended. */
  scratch: string;
};

export type ClientCommand = {
  argv: string[];
  env: Environment;
  readEvents(line: string): RunEvent[];
  /** Called once the process has ended. */
  cleanUp?(): void;
};

export type RunRecord = RunFailure & { sessionId: string; model?: string; startedAt: number };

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

export const DRIVERS: Record<Client, Driver> = { claude: claudeDriver, codex: codexDriver };

export function driverFor(accountId: string): Driver {
  return DRIVERS[clientOf({ id: accountId })];
}

/** The transcript that the conversation last went on in, on whichever client. */
export function latestTranscript(ctx: Context, sessionId: string): { driver: Driver; path: string } | undefined {
  return Object.values(DRIVERS)
    .flatMap((driver) => {
      const path = driver.transcript(ctx, sessionId);
      return path ? [{ driver, path }] : [];
    })
    .sort((one, other) => statSync(other.path).mtimeMs - statSync(one.path).mtimeMs)[0];
}
