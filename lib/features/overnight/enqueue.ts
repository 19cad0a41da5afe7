// Checks a request and queues it. Dates, folders and pools are resolved now, because they may mean something else at night.

import * as v from "valibot";
import { namedAccount, reconcile, reconcileQuietly } from "../../accounts/logins/reconcile.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import { poolOf } from "../../accounts/routing/pools.ts";
import { callerProfile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { describeError, KitError } from "../../core/errors.ts";
import { parsePercent } from "../../core/input.ts";
import { checkSetting, readSetting } from "../../core/settings.ts";
import { oneLine } from "../../core/text.ts";
import { tryGit } from "../../os/git.ts";
import { usesKeychain } from "../../os/keychain.ts";
import { commitOf } from "../../services/clone/create.ts";
import { hasOtherClient } from "../../services/runner/clients.ts";
import { DRIVERS } from "../../services/runner/driver.ts";
import { isCodexAccount } from "../../services/runner/typed-choice.ts";
import { claimsOf, requireInPool } from "../projects/boundary.ts";
import { folderAccount, originAccount } from "../projects/origin.ts";
import { formatWindow, parseDay, parsePeriod } from "./calendar.ts";
import { chooseClients, clientsOf, decidingFolder } from "./clients.ts";
import { MODEL_FLAG, readConfig } from "./config.ts";
import { type JobCheckout, type NightJob, newJobId, shortId, slugOf } from "./job.ts";
import { insertJobs } from "./queue.ts";
import { NIGHTS_ENABLED, nightPath } from "./settings.ts";
import { repoAt, requireTrust } from "./trust.ts";

export const JobRequestSchema = v.object({
  prompt: v.string(),
  model: v.optional(v.string()),
  first: v.optional(v.boolean()),
  budget: v.optional(v.string()),
  every: v.optional(v.string()),
  filler: v.optional(v.boolean()),
  after: v.optional(v.string()),
  repo: v.optional(v.string()),
  base: v.optional(v.string()),
  readOnly: v.optional(v.boolean()),
  account: v.optional(v.string()),
  client: v.optional(v.string()),
  review: v.optional(v.boolean()),
});
export type JobRequest = v.InferOutput<typeof JobRequestSchema>;

type JobOrigin = {
  /** Where a relative `repo` counts from. */
  cwd?: string;
  /** The job whose conversation and branch a follow-up carries on. */
  parent?: NightJob;
  /** Given by another machine, in place of this one's. */
  pool?: string;
};

export const LONGEST_PROMPT = 100_000;

export async function enqueue(ctx: Context, request: JobRequest, origin: JobOrigin = {}): Promise<NightJob> {
  const { cwd, parent } = origin;
  const prompt = request.prompt.replaceAll("\r\n", "\n").trim();
  if (prompt === "") throw new KitError("UsageError", "There is nothing to queue.", "Give a question or a task.");
  if (prompt.length > LONGEST_PROMPT) throw new KitError("ValidationError", "A job may have up to 100,000 characters.");
  const id = newJobId(ctx.now());
  const code = repoIn(request) === undefined ? parent?.code : await trustedCheckout(ctx, { id, prompt }, request, cwd);
  const folder = decidingFolder(ctx, parent?.folder ?? cwd ?? ctx.cwd, code?.repo);
  const choice = chooseClients(ctx, request, { folder, parent, code });
  const job: NightJob = {
    id,
    prompt,
    status: "queued",
    createdAt: ctx.now(),
    sessionId: parent?.sessionId ?? crypto.randomUUID(),
    attempts: 0,
    isFirst: request.first,
    isFiller: request.filler,
    budget: request.budget === undefined ? undefined : parsePercent(request.budget, "--budget", 1),
    everyDays: parseOption(request.every, parsePeriod, "--every takes a period such as night, 3d or week"),
    model: request.model === undefined ? parent?.model : checkSetting(MODEL_FLAG, request.model),
    after: resolveDay(request.after, ctx.now()),
    parent: parent?.id,
    code,
    ...choice,
    ...(await payerOf(ctx, isCodexAccount(request.account) ? undefined : request.account, origin, code?.repo)),
  };
  insertJobs(ctx, [job]);
  return job;
}

/** The folder that a coding job names. `--base` and `--read-only` mean the current one. */
export function repoIn({ repo, base, readOnly }: JobRequest): string | undefined {
  return repo ?? (base !== undefined || readOnly ? "." : undefined);
}

/** Also says what would keep the job from running, while there is still time to fix it. */
export function describeQueued(ctx: Context, job: NightJob): string {
  const clients = clientsOf(job);
  const where = hasOtherClient(clients) ? ` on ${clients.map((client) => DRIVERS[client].name).join(" or ")}` : "";
  const queued = `Queued ${shortId(job)}${where}, ${describeKind(job)}${job.wantsReview ? ", with a review by the other vendor" : ""}.`;
  try {
    const when = `It runs ${formatWindow(readConfig(ctx))}${job.after ? `, from ${job.after} on` : ""}`;
    return `${queued} ${when}${readSetting(ctx, NIGHTS_ENABLED) ? "." : ", once you have run: overkit queue install"}`;
  } catch (error) {
    return `${queued} Nothing runs until this is fixed: ${describeError(error)}`;
  }
}

function describeKind({ code }: NightJob): string {
  if (!code) return "a research job, which has the web and none of your files";
  const from = code.from ? ` from ${oneLine(code.from.replace("refs/heads/", ""))}` : "";
  return code.isReadOnly
    ? `a read-only job${from} in ${code.repo}`
    : `a coding job${from}, for the branch ${code.branch}`;
}

export async function trustedCheckout(
  ctx: Context,
  job: Pick<NightJob, "id" | "prompt">,
  { repo: typed = ".", base, readOnly }: Pick<JobRequest, "repo" | "base" | "readOnly">,
  cwd = ctx.cwd,
): Promise<JobCheckout> {
  const repo = await repoAt(ctx, typed, cwd);
  requireTrust(ctx, repo);
  return {
    ...checkoutFor(ctx, job, repo),
    ...(await startingPoint(ctx, repo, base)),
    isReadOnly: readOnly || undefined,
  };
}

export async function startingPoint(
  ctx: Context,
  repo: string,
  base: string | undefined,
): Promise<{ from: string; fromCommit: string }> {
  const fromCommit = await commitOf(ctx, repo, base ?? "HEAD");
  if (!fromCommit) throw new KitError("ValidationError", `${repo} has no branch or commit "${oneLine(base ?? "")}".`);
  // A branch is followed until the job starts. Anything else, such as HEAD~2, means the commit that it names now.
  const name = (await tryGit(ctx, repo, ["rev-parse", "--symbolic-full-name", base ?? "HEAD"])).stdout.trim();
  const from = /^refs\/(heads|remotes)\//.test(name) ? name : fromCommit;
  return { from, fromCommit };
}

export function checkoutFor(ctx: Context, job: Pick<NightJob, "id" | "prompt">, repo: string): JobCheckout {
  return {
    repo,
    branch: `overnight/${slugOf(job.prompt, 30)}-${shortId(job)}`,
    worktree: nightPath(ctx, "clones", job.id),
  };
}

export function resolveDay(typed: string | undefined, now: number): string | undefined {
  const wanted = "--after takes a day such as 2027-01-31, tomorrow, friday or 3d";
  return parseOption(typed, (text) => parseDay(text, now), wanted);
}

function parseOption<T>(typed: string | undefined, parse: (text: string) => T, wanted: string): T | undefined {
  const value = typed === undefined ? undefined : parse(typed);
  if (value || typed === undefined) return value;
  throw new KitError("UsageError", `${wanted}, not "${oneLine(typed)}".`);
}

/** The pool that the repository is mapped to, or else the caller's. There is none before the first account is registered. */
export async function ownPool(ctx: Context, repo?: string, cwd?: string): Promise<string | undefined> {
  // `reconcileQuietly` does not read the keychain, which may hold a new login.
  const roster = await (usesKeychain(ctx) ? reconcile : reconcileQuietly)(ctx);
  const entrypoint = ctx.env.CLAUDE_CODE_ENTRYPOINT;
  const session = entrypoint ? { profile: callerProfile(ctx), entrypoint, cwd } : undefined;
  const origin = (repo && folderAccount(ctx, roster, repo)) || originAccount(ctx, roster, session);
  if (origin && origin.kind !== "apiKey") return poolOf(origin);
  if (roster.accounts.length === 0) return undefined;
  const message = "This login is not a registered subscription, so there is no telling which accounts may run the job.";
  throw new KitError("ValidationError", message, "Pass --account, or register it with: cswap add");
}

async function payerOf(
  ctx: Context,
  named: string | undefined,
  { parent, pool, cwd }: JobOrigin,
  repo: string | undefined,
): Promise<Pick<NightJob, "pool" | "accountId">> {
  if (named !== undefined) {
    const account = await namedAccount(ctx, named);
    requireInPool(ctx, claimsOf(ctx, [repo, cwd ?? ctx.cwd]), account);
    if (account.kind !== "apiKey") return { pool: poolOf(account), accountId: account.id };
    throw new KitError("ValidationError", "Night jobs run on subscriptions, and that account is an API key.");
  }
  if (parent) return { pool: parent.pool, accountId: parent.accountId };
  if (pool === undefined) return { pool: await ownPool(ctx, repo, cwd) };
  if (readRoster(ctx).accounts.some((account) => poolOf(account) === pool)) return { pool };
  const message = "No account there is in the pool that you are queueing from.";
  throw new KitError("ValidationError", message, "Name one of its accounts with --account.");
}
