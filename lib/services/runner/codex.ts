// The driver for Codex, which runs a job as `codex exec`.

import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  activeAccount,
  type CodexAccount,
  codexAccountAt,
  codexAccountById,
  codexAccounts,
  saveCodexAccount,
} from "../../accounts/codex/accounts.ts";
import { withLogin } from "../../accounts/codex/readings.ts";
import { recordTurn } from "../../accounts/codex/refresh.ts";
import { type Account, accountName, clientOf } from "../../accounts/logins/account.ts";
import { requireSafeCodexRenewal } from "../../accounts/logins/renewal.ts";
import { readUsage } from "../../accounts/usage/record.ts";
import { FRESHNESS, refreshUsage } from "../../accounts/usage/refresh.ts";
import { isCapped } from "../../accounts/usage/usage.ts";
import type { RunEvent } from "../../clients/claude/headless.ts";
import { CODEX_LOGIN_OVERRIDES, codexEnvironment, findCodex, requireCodex } from "../../clients/codex/client.ts";
import { otherProvider } from "../../clients/codex/definitions.ts";
import { configFlags, withoutExtensions, withoutSkillsIn } from "../../clients/codex/exec.ts";
import { ExecOutput, RefusedCommands } from "../../clients/codex/exec-output.ts";
import { type CodexHome, linkCodexHome, loginFile } from "../../clients/codex/homes.ts";
import { findRollout, readCodexConversation, readRolloutTail } from "../../clients/codex/rollout.ts";
import { readRolloutCalls } from "../../clients/codex/rollout-usage.ts";
import { watchPlaceholders } from "../../clients/codex/sandbox.ts";
import type { Context } from "../../core/context.ts";
import { KitError, unlessItFails } from "../../core/errors.ts";
import { fileStamp, realPath } from "../../core/files.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { oneLine } from "../../core/text.ts";
import { permissionsOf } from "./codex-permissions.ts";
import type { ClientCommand, Driver, ResumeTarget, RunRecord, RunTarget } from "./driver.ts";
import type { Job } from "./job.ts";

/** Codex chooses a thread's id itself, so a note maps each job's session id to its thread. */
type RunThread = { id: string; rollout: string; accountId: string };

const THREADS = "codex-thread";

export const codexDriver: Driver = {
  name: "Codex",
  accounts,
  findAccount: (ctx, id) => codexAccounts(ctx).find((account) => account.id === id) ?? codexAccountById(ctx, id),
  requireInstalled: requireCodex,
  // A job loads none of a project's hooks, rules or servers.
  requireTrust: () => {},
  ignoredVariables: (env) => CODEX_LOGIN_OVERRIDES.filter((name) => env[name]),
  billingProblem,
  prepareHome,
  transcript: (ctx, sessionId) => readThread(ctx, sessionId)?.rollout,
  readConversation: readCodexConversation,
  readCalls: readRolloutCalls,
  // OpenAI may refuse one account the encrypted history of another, so a thread stays with its account.
  copyConversation: (ctx, account, sessionId) => readThread(ctx, sessionId)?.accountId === account.id,
  buildCommand,
  resumeCommand,
  explainFailure({ result, failure, hasStarted }, problem) {
    // Codex starts several sandboxes at once to read its instructions, and one may remove a placeholder that another has seen.
    if (!hasStarted && problem.includes("fs sandbox helper failed")) return { outcome: "crashed", isTemporary: true };
    if (result?.isCap) return { outcome: "capped" };
    return { outcome: failure?.isLoggedOut ? "logged-out" : "crashed" };
  },
  // Codex renews a login by itself, and has tried that before it gives up.
  renewLogin: async () => false,
  record,
  // Codex shows no sign of a renewal. `prepareHome` lets a probe do any that is due.
  isSafeToStop: () => true,
};

// Only the user changes Codex accounts, so there is never more than one to choose from.
function accounts(ctx: Context, only: string[] = []): CodexAccount[] {
  if (only.some((id) => clientOf({ id }) === "codex")) return codexAccounts(ctx).filter(({ id }) => only.includes(id));
  const active = findCodex(ctx) && unlessItFails(() => activeAccount(ctx));
  return active && existsSync(active.home) ? [codexAccountAt(ctx, active)] : [];
}

function billingProblem(_ctx: Context, account: Account): string | undefined {
  const provider = otherProvider(codexHomeOf(account));
  return provider && `Codex's config.toml names the model provider "${oneLine(provider)}", so its plan would not pay.`;
}

async function prepareHome(ctx: Context, account: Account): Promise<void> {
  requireCodex(ctx);
  if (!existsSync(account.home)) {
    throw new KitError("CredentialError", `Codex has no home for ${accountName(account)}.`, "Run: codex login");
  }
  await requireSafeCodexRenewal(ctx, codexHomeOf(account));
  await linkCodexHome(ctx, codexHomeOf(account));
  await refreshUsage(ctx, [account], FRESHNESS.keepalive);
}

async function buildCommand(ctx: Context, job: Job, target: RunTarget): Promise<ClientCommand> {
  const { account, sessionId, isResume, scratch } = target;
  const schemaFile = join(scratch, "schema.json");
  if (job.answerSchema) writeFileSync(schemaFile, JSON.stringify(job.answerSchema));
  const thread = isResume ? readThread(ctx, sessionId) : undefined;
  const { flags, env, paths } = await permissionsOf(ctx, job, codexEnvironment(ctx, codexHomeOf(account)), scratch);
  const argv = [
    ...[requireCodex(ctx), "exec", "--json", "--skip-git-repo-check", "--ignore-rules"],
    ...(await withoutExtensions(ctx, codexHomeOf(account), job.cwd, { isUntrusted: job.confinement !== undefined })),
    ...withoutSkillsIn(job.material ?? ""),
    ...flags,
    ...(target.model ? [`--model=${target.model}`] : []),
    ...(job.answerSchema ? [`--output-schema=${schemaFile}`] : []),
    ...(job.isEphemeral ? ["--ephemeral"] : []),
    ...(thread ? ["resume", thread.id] : []),
    "-",
  ];
  const cleanUp = watchPlaceholders(ctx, realPath(job.cwd), Object.keys(paths));
  return { argv, env, readEvents: eventReader(ctx, job, target, thread), cleanUp };
}

async function resumeCommand(ctx: Context, job: Job, target: ResumeTarget): Promise<Omit<ClientCommand, "readEvents">> {
  const [home, cwd] = [codexHomeOf(target.account), realPath(job.cwd)];
  const resume = [requireCodex(ctx), "resume", readThread(ctx, target.sessionId)?.id ?? target.sessionId];
  const usual = codexEnvironment(ctx, home);
  // The thread names a permission profile that only its run had, so Codex has to be given another.
  if (!job.confinement) return { argv: [...resume, ...configFlags({ default_permissions: ":workspace" })], env: usual };
  const { flags, env, paths } = await permissionsOf(ctx, job, usual, target.scratch);
  const argv = [...resume, ...(await withoutExtensions(ctx, home, cwd, { isUntrusted: true })), ...flags];
  return { argv, env, cleanUp: watchPlaceholders(ctx, cwd, Object.keys(paths)) };
}

// The output has no usage figures. They are in the thread's rollout, which Codex creates once the turn has begun.
function eventReader(
  ctx: Context,
  job: Job,
  { account, sessionId }: RunTarget,
  resumed?: RunThread,
): ClientCommand["readEvents"] {
  const output = new ExecOutput();
  let thread = resumed;
  let refused = resumed && new RefusedCommands(resumed.rollout, false);
  let readAt = ctx.now();
  return (line) => {
    const events = output.read(line);
    const { threadId: id } = output;
    if (!id || job.isEphemeral) return events;
    const rollout = thread?.rollout ?? findRollout(codexHomeOf(account), id, ctx.now());
    if (!rollout) return events;
    if (!thread || events[0]?.type === "started") {
      thread = { id, rollout, accountId: account.id };
      writeNote(ctx, THREADS, sessionId, thread);
    }
    refused ??= new RefusedCommands(rollout, true);
    events.unshift(...refused.read().flatMap(({ command, output: text }) => output.refusal(command, text)));
    const { bucket } = readRolloutTail(rollout);
    if (!bucket || bucket.readAt <= readAt) return events;
    readAt = bucket.readAt;
    const { windows: limits } = recordTurn(ctx, codexHomeOf(account), { bucket }, job.isNightJob);
    const isFull = bucket.windows.some(({ percent }) => percent >= 100);
    const reading: RunEvent = { type: "reading", limits, isUsingExtra: isFull && bucket.hasCredits === true };
    return [...events, reading];
  };
}

async function record(ctx: Context, account: Account, { outcome, sessionId }: RunRecord): Promise<void> {
  const home = codexHomeOf(account);
  const thread = readThread(ctx, sessionId);
  if (thread?.accountId === account.id) recordTurn(ctx, home, readRolloutTail(thread.rollout));
  if (outcome === "logged-out") {
    saveCodexAccount(ctx, withLogin(codexAccountAt(ctx, home), { state: "rejected" }, fileStamp(loginFile(home))));
  }
  if (outcome === "capped" && !isCapped(readUsage(ctx, account.id), { now: ctx.now() })) {
    await refreshUsage(ctx, [account], FRESHNESS.unattended);
  }
}

function readThread(ctx: Context, sessionId: string): RunThread | undefined {
  const thread = readNote<RunThread>(ctx, THREADS, sessionId);
  return thread && existsSync(thread.rollout) ? thread : undefined;
}

function codexHomeOf({ alias = "", home }: Account): CodexHome {
  return { name: alias, home };
}
