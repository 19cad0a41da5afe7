// The driver for Claude Code, which runs a job as `claude -p`.

import { cpSync, existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Account, homeOf } from "../../accounts/logins/account.ts";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { accountById, allProfiles, markRejected, markWorking, readRoster } from "../../accounts/logins/roster.ts";
import { freshenLoan, hadLoan, loanId, readyHome } from "../../accounts/usage/loan.ts";
import { updateUsage } from "../../accounts/usage/record.ts";
import { noteSessionProfile } from "../../accounts/usage/session-profile.ts";
import { withRefusal, withSuccess } from "../../accounts/usage/usage.ts";
import { clientEnvironment, requireClaude } from "../../clients/claude/client.ts";
import { readConversation } from "../../clients/claude/conversation.ts";
import { isTrusted, readGlobalConfig } from "../../clients/claude/global-config.ts";
import { isAccountSwitchRefusal, parseStreamLine } from "../../clients/claude/headless.ts";
import { RUNNER_VARIABLE } from "../../clients/claude/hook-protocol.ts";
import { readInstructions } from "../../clients/claude/instructions.ts";
import { isRenewalClash, refusalFromMessage } from "../../clients/claude/limits.ts";
import { isRenewing } from "../../clients/claude/locks.ts";
import { headlessLoginOverrides, setLoginOverrides } from "../../clients/claude/login-override.ts";
import { defaultProfile, profileAt } from "../../clients/claude/profile.ts";
import { findTranscript } from "../../clients/claude/transcript-files.ts";
import { readUserSettings } from "../../clients/claude/user-settings.ts";
import type { Context, Environment } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readText } from "../../core/files.ts";
import { readSetting } from "../../core/settings.ts";
import { joined, oneLine, shownPath } from "../../core/text.ts";
import { spreadCap } from "../remote/machines.ts";
import { confinedOptions } from "./claude-sandbox.ts";
import type { ClientCommand, Driver, Output, ResumeTarget, RunFailure, RunRecord, RunTarget } from "./driver.ts";
import { hasAnswered, type Job } from "./job.ts";
import { ALLOW_ACCOUNT_SWITCH, ALLOW_SETTINGS_KEY } from "./settings.ts";

const WEB_TOOLS = ["WebSearch", "WebFetch"];

export const claudeDriver: Driver = {
  name: "Claude Code",
  accounts: (ctx, only) => readRoster(ctx).accounts.filter(({ id }) => only?.includes(id) ?? true),
  findAccount: accountById,
  requireInstalled: requireClaude,
  requireTrust,
  ignoredVariables: setLoginOverrides,
  billingProblem,
  prepareHome: readyHome,
  transcript: newestTranscript,
  readConversation,
  copyConversation,
  buildCommand,
  resumeCommand,
  explainFailure,
  renewLogin,
  record,
  // A client that is renewing its login holds the only copy of the account's next token.
  isSafeToStop: (ctx, home) => !isRenewing(profileAt(home), ctx.now()),
};

// Values follow `=`, because a flag that takes a list would swallow the next word.
function buildCommand(
  ctx: Context,
  job: Job,
  { account, sessionId, isResume, model, scratch }: RunTarget,
): ClientCommand {
  const webOnly = job.isWebOnly ? webOnlyOptions(ctx, account) : undefined;
  const inherited = clientEnvironment(ctx, homeOf(account));
  const confined = confinedOptionsFor(ctx, job, { account, scratch });
  const env = { ...(confined?.env ?? inherited), ...webOnly?.env, [RUNNER_VARIABLE]: "1" };
  // The job may run without the hook that tells the spend ledger whose session this is.
  noteSessionProfile(ctx, sessionId, homeOf(account), env);
  const argv = [
    ...[requireClaude(ctx), "-p", "--output-format=stream-json", "--verbose"],
    ...(model ? [`--model=${model}`] : []),
    `--permission-mode=${job.permissionMode}`,
    `${isResume ? "--resume" : "--session-id"}=${sessionId}`,
    ...(isResume && readSetting(ctx, ALLOW_ACCOUNT_SWITCH) ? ["--allow-account-switch"] : []),
    ...(job.isEphemeral ? ["--no-session-persistence"] : []),
    ...(job.name ? [`--name=${job.name}`] : []),
    ...(job.instructions && !confined ? [`--append-system-prompt=${job.instructions}`] : []),
    ...(webOnly?.flags ?? confined?.flags ?? []),
    ...(job.flags ?? []),
  ];
  return { argv, env, readEvents: (line) => [parseStreamLine(line) ?? []].flat() };
}

async function resumeCommand(ctx: Context, job: Job, target: ResumeTarget): Promise<Omit<ClientCommand, "readEvents">> {
  const env = clientEnvironment(ctx, await readyHome(ctx, target.account));
  const argv = [requireClaude(ctx), "--resume", target.sessionId];
  const confined = confinedOptionsFor(ctx, job, target);
  if (!confined) return { argv, env };
  noteSessionProfile(ctx, target.sessionId, homeOf(target.account), confined.env);
  return {
    argv: [...argv, `--permission-mode=${job.permissionMode}`, ...confined.flags],
    // In a terminal the client runs git outside the sandbox, where it would obey a config that the job has planted.
    env: { ...confined.env, GIT_DIR: "/dev/null" },
  };
}

function confinedOptionsFor(
  ctx: Context,
  { confinement, cwd, instructions }: Job,
  { account, scratch }: Pick<RunTarget, "account" | "scratch">,
): { flags: string[]; env: Environment } | undefined {
  if (!confinement) return undefined;
  const owner = account.adopted ? homeOf(account) : defaultProfile(ctx);
  // Without the user's settings, the client does not load their CLAUDE.md either.
  const { files } = readInstructions(join(owner.dir, "CLAUDE.md"), ctx.paths.home);
  const own = files.map(({ path }) => `The user's instructions for every project, from ${path}:\n\n${readText(path)}`);
  return confinedOptions(confinement, owner, {
    cwd: realpathSync(cwd),
    inherited: clientEnvironment(ctx, homeOf(account)),
    scratch,
    program: realpathSync(requireClaude(ctx)),
    instructions: joined("\n\n", [...own, instructions]),
  });
}

/**
 * Loads no settings, so that a web page cannot talk the model into using a hook, a plugin or an MCP server. The user's
 * proxy, opt-outs and barred sites are passed on separately.
 */
function webOnlyOptions(ctx: Context, account: Account): { flags: string[]; env: Environment } {
  const { env: { CLAUDE_CONFIG_DIR, ...env } = {}, permissions: { deny = [], ask = [] } = {} } = readUserSettings(
    account.adopted ? homeOf(account) : defaultProfile(ctx),
  );
  // By starting the job the user has allowed the web in general, but not a site that has an `ask` rule of its own.
  const rules = [...deny, ...ask.filter((rule) => !WEB_TOOLS.includes(rule))];
  const barred = rules.filter((rule) => WEB_TOOLS.some((tool) => rule.startsWith(tool)));
  const flags = [
    `--tools=${WEB_TOOLS.join(",")}`,
    ...WEB_TOOLS.map((tool) => `--allowedTools=${tool}`),
    ...barred.map((rule) => `--disallowedTools=${rule}`),
    ...["--strict-mcp-config", "--setting-sources=", "--disable-slash-commands"],
  ];
  return { flags, env };
}

function explainFailure({ result, failure, hasReplied }: Output, problem: string): RunFailure {
  if (result?.isCap) {
    return { outcome: "capped", refusal: failure?.refusal ?? refusalFromMessage(problem) ?? { kind: "other" } };
  }
  if (isRenewalClash(problem)) return { outcome: "crashed", isTemporary: true };
  if (!hasReplied && isAccountSwitchRefusal(problem)) return { outcome: "refused" };
  return { outcome: result && failure?.isLoggedOut ? "logged-out" : "crashed" };
}

async function renewLogin(ctx: Context, account: Account): Promise<boolean> {
  if (!hadLoan(ctx, await reconcile(ctx), account)) return false;
  const lender = await freshenLoan(ctx, current(ctx, account), loanId(account));
  return lender !== undefined && loanId(lender) !== loanId(account);
}

async function record(
  ctx: Context,
  account: Account,
  { outcome, refusal, model, startedAt }: RunRecord,
): Promise<void> {
  await reconcile(ctx);
  if (refusal) {
    updateUsage(ctx, account.id, (usage) => withRefusal(usage, refusal, ctx.now()));
    spreadCap(ctx, account, refusal.model);
  }
  if (outcome === "logged-out") markRejected(ctx, current(ctx, account));
  if (!hasAnswered(outcome)) return;
  updateUsage(ctx, account.id, (usage) => withSuccess(usage, model, startedAt));
  markWorking(ctx, current(ctx, account));
}

function current(ctx: Context, account: Account): Account {
  return accountById(ctx, account.id) ?? account;
}

// A headless client skips the question, and would run whatever hooks and servers a downloaded project names.
function requireTrust(ctx: Context, folder: string): void {
  if (allProfiles(ctx, readRoster(ctx)).some((profile) => isTrusted(readGlobalConfig(profile), folder))) return;
  const message = `Claude Code has not been told to trust ${oneLine(folder)}.`;
  throw new KitError("ValidationError", message, "Start claude there once, and answer its question.");
}

function billingProblem(ctx: Context, account: Account, cwd: string): string | undefined {
  const [found] = headlessLoginOverrides(ctx, homeOf(account), cwd);
  if (!found || readSetting(ctx, ALLOW_SETTINGS_KEY)) return undefined;
  const file = shownPath(ctx, realpathSync(found.path));
  const fix = `Remove it, or run: overkit config set ${ALLOW_SETTINGS_KEY.key} true`;
  return `${found.key} in ${file} outranks the account's login, and may bill by the token. ${fix}`;
}

export function newestTranscript(ctx: Context, sessionId: string): string | undefined {
  return allProfiles(ctx, readRoster(ctx))
    .flatMap((profile) => findTranscript(profile, sessionId) ?? [])
    .sort((one, other) => statSync(other).size - statSync(one).size)[0];
}

// Most homes share one `projects` folder. Only an adopted home with its own needs a copy.
function copyConversation(ctx: Context, account: Account, sessionId: string): boolean {
  const newest = newestTranscript(ctx, sessionId);
  if (!newest) return false;
  const own = findTranscript(homeOf(account), sessionId);
  if (own && statSync(own).size >= statSync(newest).size) return true;
  const target = own ?? join(account.home, "projects", basename(dirname(newest)), basename(newest));
  cpSync(newest, target);
  const sidecar = (transcript: string): string => transcript.replace(/\.jsonl$/, "");
  if (existsSync(sidecar(newest))) cpSync(sidecar(newest), sidecar(target), { recursive: true });
  return true;
}
