// What a caller asks of the headless runner, and what it gets back.

import * as v from "valibot";
import type { Account } from "../../accounts/logins/account.ts";
import type { Need } from "../../accounts/routing/choose.ts";
import type { ModelReply, PermissionMode } from "../../clients/claude/headless.ts";
import type { Limit } from "../../clients/claude/limits.ts";
import type { Conversation } from "../../core/conversation.ts";
import type { MeteredCall } from "../../core/metered.ts";
import { ProcessGroupSchema } from "../../os/processes.ts";
import type { Confinement } from "./confinement.ts";

export type Job = {
  prompt: string;
  /** What the prompt is about, such as a diff. Nothing in it is taken for a command to the client. */
  material?: string;
  cwd: string;
  /** A client that does not have this model runs its own default. */
  model?: string;
  permissionMode: PermissionMode;
  /** What the client calls the conversation. */
  name?: string;
  /** Added to the client's system prompt. */
  instructions?: string;
  /** Offer only web search and web fetch, and load none of the user's extensions. */
  isWebOnly?: boolean;
  /** It may read outside its folder, whatever its mode. */
  readsAnywhere?: boolean;
  /** Keep no conversation. */
  isEphemeral?: boolean;
  /** A JSON Schema for the answer, which the client may or may not enforce. */
  answerSchema?: object;
  /** Keep the job in the client's sandbox, with none of the user's allow rules, hooks or servers. */
  confinement?: Confinement;
  /** Flags that the user or the calling session gave for Claude Code. Another client obeys those that narrow. */
  flags?: string[];
  /** The account that it starts on. */
  account: Account;
  /** The conversation to continue, or to begin if it does not exist. Default: a new one. */
  sessionId?: string;
  /** How long the client may take to start a turn. Default: two minutes. */
  startupMs?: number;
  /** For the whole run, leaving out waits for a reset. Default: no limit. */
  timeoutMs?: number;
  /** Without this, a run is stopped as capped once the server starts to bill it. */
  allowExtraUsage?: boolean;
  /** Run even if the client's settings name a key or a provider that pays instead of the account. */
  allowSettingsKey?: boolean;
  /** Sums up a conversation for a client or an account that cannot resume it. Without this, that one starts afresh. */
  handoff?(conversation: Conversation): string;
  /** Prices the calls of a client that does not report its cost. */
  costOf?(calls: MeteredCall[]): number | undefined;
  /** The accounts to move to after a rate limit or a dead login. Without this, the job ends there. */
  failover?: Failover;
  /** The forecast does not count a night job's use as the user's own work. */
  isNightJob?: boolean;
  signal?: AbortSignal;
  /** Each time a client starts. Store it, for `stopClient` to end what a killed caller has left running. */
  onStart?(client: ClientProcess): void;
  /** After each reading is recorded. A reason stops the run at its next tool call; a final answer is kept. */
  onReading?(limits: Limit[]): string | undefined;
  /** Each shell command as it ends, and each call of another tool that is refused. */
  onCommand?(command: CommandRecord): void;
  onReply?(reply: ModelReply): void;
  /** A sentence for the user, such as that the run has moved to another account. */
  onNotice?(news: string): void;
  onWait?(until: number): void;
};

export type Failover = Pick<Need, "ceilings" | "clients"> & {
  /** What `cswap history` calls the run when it moves. */
  subject?: string;
  pools: string[];
  /** The ids of the only accounts to use. Default: any in the pools. Unless one is Codex's, Codex uses its active one. */
  only?: string[];
  /** The longest that the run waits, in all, for an account to free up. Default: not at all. */
  maxWaitMs?: number;
  /** An account's id once for each other run on it, so that runs spread out. */
  busy?(): string[];
};

export const CommandRecordSchema = v.object({
  text: v.string(),
  outcome: v.picklist(["ran", "failed", "refused"]),
  /** The line of its output that says why it failed or was refused. */
  detail: v.optional(v.string()),
});
export type CommandRecord = v.InferOutput<typeof CommandRecordSchema>;

export const ClientProcessSchema = v.object({
  group: ProcessGroupSchema,
  accountId: v.string(),
  home: v.string(),
  sessionId: v.string(),
});
export type ClientProcess = v.InferOutput<typeof ClientProcessSchema>;

/**
 * - denied: it ended its turn, with an answer, but was refused a tool on the way
 * - refused: the client would not continue the conversation under this account
 * - hung: it missed the start-up deadline; timed-out: the overall one
 * - stopped: by the signal or by `onReading`
 * - blocked: nothing was sent, for a cause that the user must fix
 */
export const OUTCOMES = [
  "done",
  "denied",
  "capped",
  "logged-out",
  "refused",
  "hung",
  "timed-out",
  "crashed",
  "stopped",
  "blocked",
] as const;
export type JobOutcome = (typeof OUTCOMES)[number];

export type JobResult = {
  outcome: JobOutcome;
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
  /** What the whole conversation would have cost at API prices, on all its clients, if that is known. */
  costUsd?: number;
  /** When a capped run could go on, if that is known. */
  freesAt?: number;
  usedExtraUsage: boolean;
};

/** Whether the model has ended its turn itself. */
export function hasAnswered(outcome: JobOutcome | "running" | "waiting"): boolean {
  return outcome === "done" || outcome === "denied";
}
