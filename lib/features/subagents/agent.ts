import * as v from "valibot";
import { CLIENTS } from "../../accounts/logins/account.ts";
import { AccountRefSchema } from "../../accounts/logins/moves.ts";
import { PERMISSION_MODES } from "../../clients/claude/headless.ts";
import { KitError } from "../../core/errors.ts";
import { oneLine, truncate } from "../../core/text.ts";
import { isLeaderRunning, ProcessGroupSchema } from "../../os/processes.ts";
import { RepoProfileSchema } from "../../services/clone/confine.ts";
import { CloneSchema } from "../../services/clone/workspace.ts";
import { ClientProcessSchema, type JobOutcome, OUTCOMES } from "../../services/runner/job.ts";

/** A session, by its process and by its conversation: `/clear` changes the second, and a resume the first. */
export const CallerSchema = v.object({
  pid: v.number(),
  procStart: v.optional(v.string()),
  sessionId: v.string(),
});
export type Caller = v.InferOutput<typeof CallerSchema>;

/** What a caller may do: its mode, and the flags of its own that bear on permissions. */
export const GrantSchema = v.object({ mode: v.picklist(PERMISSION_MODES), flags: v.array(v.string()) });
export type Grant = v.InferOutput<typeof GrantSchema>;

/** The profile is the repository's at the time of the spawn. */
const IsolationSchema = v.object({ clone: CloneSchema, profile: RepoProfileSchema });
export type Isolation = v.InferOutput<typeof IsolationSchema>;

export const AgentSchema = v.object({
  /** Also the id of its conversation. */
  id: v.string(),
  name: v.string(),
  /** The start of its first task. */
  summary: v.string(),
  /** Absent when it was started from a plain terminal. */
  parent: v.optional(CallerSchema),
  cwd: v.string(),
  isolation: v.optional(IsolationSchema),
  model: v.string(),
  grant: GrantSchema,
  /** The accounts that it may move among. */
  reach: v.object({
    pools: v.array(v.string()),
    only: v.array(v.string()),
    clients: v.optional(v.array(v.picklist(CLIENTS))),
  }),
  account: AccountRefSchema,
  servedBy: v.array(AccountRefSchema),
  createdAt: v.number(),
  updatedAt: v.number(),
  /** Set from the moment it is given work until that has ended. */
  worker: v.optional(ProcessGroupSchema),
  client: v.optional(ClientProcessSchema),
  waitingUntil: v.optional(v.number()),
  outcome: v.optional(v.picklist(OUTCOMES)),
  problem: v.optional(v.string()),
  /** The commands and tool calls that were refused in its last turn. */
  refused: v.optional(v.array(v.string())),
  /** These two cover all its turns. The cost is at API prices, and only Claude Code reports it. */
  workedMs: v.optional(v.number()),
  costUsd: v.optional(v.number()),
  /** How many of its answers `ccherd result` has printed. */
  shownAnswers: v.optional(v.number()),
});
export type Agent = v.InferOutput<typeof AgentSchema>;

type AgentState = "running" | "waiting" | JobOutcome;

export const WORKER_DIED = "Its worker process has died.";

export function stateOf({ worker, waitingUntil, outcome }: Agent): AgentState {
  if (!worker) return outcome ?? "crashed";
  if (!isLeaderRunning(worker)) return "crashed";
  return waitingUntil === undefined ? "running" : "waiting";
}

export function isActive(agent: Agent): boolean {
  return agent.worker !== undefined && isLeaderRunning(agent.worker);
}

export function shortId(agent: Agent): string {
  return agent.id.slice(0, 8);
}

export function isSameCaller(one: Caller | undefined, other: Caller | undefined): boolean {
  if (!one || !other) return one === other;
  return one.sessionId === other.sessionId || (one.pid === other.pid && one.procStart === other.procStart);
}

export function checkName(name: string): void {
  if (/^[\p{L}\p{N}][\p{L}\p{N}._-]{0,47}$/u.test(name)) return;
  const fix = "Use up to 48 letters, digits, dots, dashes and underscores, starting with a letter or digit.";
  throw new KitError("ValidationError", `"${truncate(oneLine(name), 60)}" cannot be a subagent's name.`, fix);
}

/** The subagent of that name or id, in any letter case. The caller's own comes before another session's. */
export function matchAgent(agents: Agent[], typed: string, caller: Caller | undefined): Agent | undefined {
  const word = typed.toLowerCase();
  const named = agents.filter((agent) => agent.name.toLowerCase() === word);
  const own = named.filter((agent) => isSameCaller(agent.parent, caller));
  const byId = word.length >= 8 ? agents.filter((agent) => agent.id.startsWith(word)) : [];
  const [match, ...rivals] = [own, named, byId].find((some) => some.length > 0) ?? [];
  if (!match || rivals.length === 0) return match;
  const ids = [match, ...rivals].map(shortId).join(", ");
  throw new KitError("ValidationError", `Several subagents are named "${oneLine(typed)}".`, `Use an id: ${ids}.`);
}

export function requireAgent(agents: Agent[], typed: string, caller: Caller | undefined): Agent {
  const agent = matchAgent(agents, typed, caller);
  if (agent) return agent;
  throw new KitError("ValidationError", `There is no subagent "${oneLine(typed)}".`, "See: ccherd agents --all");
}
