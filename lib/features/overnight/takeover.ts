// Takes over claude-overnight's queue. Its files are moved out of its sight before they become jobs here, so no job
// is ever in both queues.
import { existsSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../core/context.ts";
import { errorCode } from "../../core/errors.ts";
import { listFolder, readText } from "../../core/files.ts";
import { plural } from "../../core/text.ts";
import { DAY, SECOND } from "../../core/time.ts";
import { nightPath } from "./places.ts";

const MOVING = "queue.importing";

/** Returns what to tell the user, which is nothing when there is no old queue. */
export async function takeOverQueue(ctx: Context): Promise<string[]> {
  if (!hasOldJobs(ctx)) return [];
  using turn = await (await import("../../core/mutex.ts")).acquireMutex(ctx, "overnight-takeover", 30 * SECOND);
  if (!turn) return [];
  const lines = await importMoved(ctx);
  if (!hasOldJobs(ctx)) return lines;
  using oldLock = await takeOldLock(ctx);
  if (!oldLock) return [...lines, "claude-overnight is running a batch. Its queue is taken over once that has ended."];
  renameSync(nightPath(ctx, "queue"), nightPath(ctx, MOVING));
  return [...lines, ...(await importMoved(ctx))];
}

/** For a verb that runs nothing: while the old tool is still scheduled, its jobs stay with it. */
export async function noticeOldQueue(ctx: Context): Promise<void> {
  if (!hasOldJobs(ctx)) return;
  const isScheduled = Object.values((await import("./old-tool.ts")).oldSchedule(ctx)).some(existsSync);
  const advice =
    "claude-overnight is still scheduled, and has jobs of its own. To take them over, run: overnight install";
  for (const line of isScheduled ? [advice] : await takeOverQueue(ctx)) await ctx.notice(line);
}

export function hasOldJobs(ctx: Context): boolean {
  return existsSync(nightPath(ctx, MOVING)) || jobFiles(nightPath(ctx, "queue")).length > 0;
}

async function importMoved(ctx: Context): Promise<string[]> {
  const folder = nightPath(ctx, MOVING);
  if (!existsSync(folder)) return [];
  const [{ parseOldJob }, { insertJobs }, { reconcile }, { poolOf }] = await Promise.all([
    import("./old-tool.ts"),
    import("./queue.ts"),
    import("../../accounts/logins/reconcile.ts"),
    import("../../accounts/routing/pools.ts"),
  ]);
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
async function takeOldLock(ctx: Context): Promise<Disposable | undefined> {
  const { isRunning } = await import("../../os/processes.ts");
  const path = nightPath(ctx, "runner.lock");
  const age = ctx.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? ctx.now());
  const holder = readText(path)?.trim();
  if (age > DAY || (holder && !isRunning(Number(holder)))) rmSync(path, { force: true });
  try {
    writeFileSync(path, String(ctx.pid), { flag: "wx" });
  } catch (error) {
    if (errorCode(error) === "EEXIST") return undefined;
    throw error;
  }
  return { [Symbol.dispose]: () => rmSync(path, { force: true }) };
}

function jobFiles(folder: string): string[] {
  return listFolder(folder)
    .filter((name) => name.endsWith(".json"))
    .sort();
}
