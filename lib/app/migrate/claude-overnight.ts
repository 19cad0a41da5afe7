// Takes over from claude-overnight 0.7.

import { existsSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { reconcile } from "../../accounts/logins/reconcile.ts";
import { poolOf } from "../../accounts/routing/pools.ts";
import { defaultProfile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { unlessCode } from "../../core/errors.ts";
import { listFolder, modifiedAt, readText, realPath } from "../../core/files.ts";
import { lenient, parseJson } from "../../core/json.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { expandPath } from "../../core/paths.ts";
import { saveSetting } from "../../core/save-setting.ts";
import { plural } from "../../core/text.ts";
import { DAY, SECOND } from "../../core/time.ts";
import { parseDay } from "../../features/overnight/calendar.ts";
import { checkoutFor } from "../../features/overnight/enqueue.ts";
import type { JobStatus, NightJob } from "../../features/overnight/job.ts";
import { insertJobs } from "../../features/overnight/queue.ts";
import { NIGHTS_ENABLED, nightPath } from "../../features/overnight/settings.ts";
import { isRunning } from "../../os/processes.ts";
import { agentsFolder, mayChangeSchedule, runTool } from "../../os/schedulers.ts";
import { type MigrationStep, type ReplacedTool, retireAgent, retireFiles, retirePythonCommand } from "./steps.ts";

const OLD_LAUNCHD_LABEL = "com.claude-overnight.runner";
const OLD_TIMER = "claude-overnight.timer";

/** A file of one of these names is the old tool's only if it runs that tool. */
const OLD_COMMANDS = ["queue.md", "followup.md", "status.md"];
const COMMAND_SIGNATURE = /claude-overnight|Bash\(overnight /;

export const claudeOvernight: ReplacedTool = {
  name: "claude-overnight",
  plan: (ctx) => [...takeOverNights(ctx), ...retirePythonCommand(ctx, "overnight", "overnight")],
};

/** The steps that replace its schedule with overkit's, retire its slash commands and take its queue. */
export function takeOverNights(ctx: Context): MigrationStep[] {
  const agent = join(agentsFolder(ctx), `${OLD_LAUNCHD_LABEL}.plist`);
  // claude-overnight does not follow XDG_CONFIG_HOME.
  const timer = join(ctx.paths.home, ".config/systemd/user", OLD_TIMER);
  const commands = OLD_COMMANDS.map((name) => join(defaultProfile(ctx).dir, "commands", name));
  const schedule = [existsSync(agent) && retireAgent(ctx, agent), existsSync(timer) && retireTimer(ctx, timer)];
  const enable = async (): Promise<void> => void (await saveSetting(ctx, NIGHTS_ENABLED, true));
  return [
    schedule.some(Boolean) && { what: "Run night jobs on overkit's schedule", run: enable },
    ...schedule,
    ...retireFiles(ctx, commands, COMMAND_SIGNATURE),
    hasOldJobs(ctx) && { what: "Take its queue", run: () => takeOverQueue(ctx) },
  ].filter((step) => step !== false);
}

function retireTimer(ctx: Context, timer: string): MigrationStep {
  return {
    what: `Stop the background job ${OLD_TIMER}`,
    async run(backup) {
      const mayControl = await mayChangeSchedule(ctx);
      if (mayControl) await runTool(ctx, ["systemctl", "--user", "disable", "--now", OLD_TIMER]);
      for (const path of [timer.replace(/timer$/, "service"), timer]) backup.take(path);
      if (mayControl) await runTool(ctx, ["systemctl", "--user", "daemon-reload"]);
    },
  };
}

const MOVING = "queue.importing";

const text = lenient(v.pipe(v.string(), v.nonEmpty()));
const time = lenient(v.pipe(v.string(), v.transform(Date.parse), v.number()));
const session = lenient(v.pipe(v.string(), v.uuid()));
const OldJob = v.object({
  id: v.pipe(v.string(), v.regex(/^[\w-]+$/), v.toLowerCase()),
  prompt: v.string(),
  status: v.optional(v.picklist(["pending", "running", "done", "failed", "skipped"]), "pending"),
  created_at: time,
  finished_at: time,
  attempts: lenient(v.number()),
  priority: lenient(v.number()),
  error: text,
  result_path: text,
  repo: text,
  model: text,
  not_before: text,
  parent: text,
  extra: lenient(v.object({ session_id: session, resume_session: session, branch: text, repo: text })),
});

const STATUSES: Record<v.InferOutput<typeof OldJob>["status"], JobStatus> = {
  pending: "queued",
  running: "queued",
  done: "done",
  failed: "failed",
  skipped: "failed",
};

/** Returns what to tell the user. The folder is renamed before its jobs are imported, so no job is in both queues. */
async function takeOverQueue(ctx: Context): Promise<string[]> {
  using lock = await acquireMutex(ctx, "overnight-takeover", 30 * SECOND);
  if (!lock) return [];
  const lines = await importMoved(ctx);
  if (!hasOldJobs(ctx)) return lines;
  using oldLock = takeOldLock(ctx);
  if (!oldLock) return [...lines, "claude-overnight is running a batch. When that has ended, run: overkit migrate"];
  renameSync(nightPath(ctx, "queue"), nightPath(ctx, MOVING));
  return [...lines, ...(await importMoved(ctx))];
}

function hasOldJobs(ctx: Context): boolean {
  return existsSync(nightPath(ctx, MOVING)) || jobFiles(nightPath(ctx, "queue")).length > 0;
}

async function importMoved(ctx: Context): Promise<string[]> {
  const folder = nightPath(ctx, MOVING);
  if (!existsSync(folder)) return [];
  const { live } = await reconcile(ctx);
  const files = jobFiles(folder).map((name) => ({ name, job: parseOldJob(ctx, readText(join(folder, name))) }));
  const jobs = files.flatMap(({ job }) => (job ? { ...job, pool: live && poolOf(live) } : []));
  insertJobs(ctx, jobs);
  const kept = nightPath(ctx, `queue.imported-${ctx.now()}-${crypto.randomUUID().slice(0, 4)}`);
  renameSync(folder, kept);
  const unread = files.flatMap(({ name, job }) => (job ? [] : `${join(kept, name)} could not be read as a job.`));
  return [`Took over ${plural(jobs.length, "job")} from claude-overnight. Its files are kept in ${kept}.`, ...unread];
}

// Its runner holds this file, with its process id, for a whole batch, and works from a list that it read before.
function takeOldLock(ctx: Context): Disposable | undefined {
  const path = nightPath(ctx, "runner.lock");
  const age = ctx.now() - (modifiedAt(path) ?? ctx.now());
  const holder = readText(path)?.trim();
  if (age > DAY || (holder && !isRunning(Number(holder)))) rmSync(path, { force: true });
  return unlessCode(["EEXIST"], () => {
    writeFileSync(path, String(ctx.pid), { flag: "wx" });
    return { [Symbol.dispose]: () => rmSync(path, { force: true }) };
  });
}

function jobFiles(folder: string): string[] {
  return listFolder(folder)
    .filter((name) => name.endsWith(".json"))
    .sort();
}

function parseOldJob(ctx: Context, json: string | undefined): NightJob | undefined {
  const old = parseJson(OldJob, json);
  if (!old) return undefined;
  const { id, prompt, extra, created_at: createdAt = ctx.now() } = old;
  const status = STATUSES[old.status];
  const repo = extra?.repo ?? old.repo;
  const isAbsolute = repo !== undefined && /^~?\//.test(repo);
  const folder = isAbsolute ? realPath(expandPath(repo, ctx.paths.home, "/")) : repo;
  const code = folder === undefined ? undefined : checkoutFor(ctx, old, folder);
  const job: NightJob = {
    id,
    prompt,
    status,
    createdAt,
    sessionId: extra?.session_id ?? extra?.resume_session ?? crypto.randomUUID(),
    // claude-overnight counted a rate-limited run as an attempt, which could leave a queued job with none left.
    attempts: status === "queued" ? 0 : (old.attempts ?? 0),
    isFirst: Boolean(old.priority),
    model: old.model,
    after: old.not_before && parseDay(old.not_before, createdAt),
    parent: old.parent,
    code: code && { ...code, branch: extra?.branch ?? code.branch },
    problem: old.error,
    endedAt: status === "queued" ? undefined : (old.finished_at ?? createdAt),
    report: old.result_path,
  };
  // claude-overnight accepted a relative folder and an invalid date.
  const [problem] = [
    code && !isAbsolute && `The folder "${repo}" is unknown. Run: overnight retry ${id} --repo <folder>`,
    old.not_before && !job.after && `"${old.not_before}" is not a day. To queue it now, run: overnight retry ${id}`,
  ].filter(Boolean);
  return problem && status === "queued" ? { ...job, status: "failed", problem, endedAt: ctx.now() } : job;
}
