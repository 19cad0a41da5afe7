// What claude-overnight 0.7 keeps on disk.
import { join } from "node:path";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { realPath } from "../../core/files.ts";
import { lenient, parseJson } from "../../core/json.ts";
import { expandPath } from "../../core/paths.ts";
import { agentsFolder } from "../../os/scheduler-launchd.ts";
import { parseDay } from "./calendar.ts";
import { workplaceOf } from "./enqueue.ts";
import type { NightJob, Status } from "./job.ts";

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

const STATUSES: Record<v.InferOutput<typeof OldJob>["status"], Status> = {
  pending: "queued",
  running: "queued",
  done: "done",
  failed: "failed",
  skipped: "failed",
};

export function parseOldJob(ctx: Context, json: string | undefined): NightJob | undefined {
  const old = parseJson(OldJob, json);
  if (!old) return undefined;
  const { id, prompt, extra, created_at: createdAt = ctx.now() } = old;
  const status = STATUSES[old.status];
  const repo = extra?.repo ?? old.repo;
  const isPlaced = repo !== undefined && /^~?\//.test(repo);
  const code =
    repo === undefined
      ? undefined
      : workplaceOf(ctx, old, isPlaced ? realPath(expandPath(repo, ctx.paths.home, "/")) : repo);
  const job: NightJob = {
    id,
    prompt,
    status,
    createdAt,
    sessionId: extra?.session_id ?? extra?.resume_session ?? crypto.randomUUID(),
    // It counted a run that met a limit, which could leave a waiting job with no attempts.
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
  // It took both of these unchecked.
  const [flaw] = [
    code && !isPlaced && `The folder "${repo}" is unknown. Run: overnight retry ${id} --repo <folder>`,
    old.not_before && !job.after && `"${old.not_before}" is not a day. To queue it now, run: overnight retry ${id}`,
  ].filter(Boolean);
  return flaw && status === "queued" ? { ...job, status: "failed", problem: flaw, endedAt: ctx.now() } : job;
}

export const OLD_LAUNCHD_LABEL = "com.claude-overnight.runner";
export const OLD_TIMER = "claude-overnight.timer";

export function oldSchedule(ctx: Context): { agent: string; timer: string; service: string } {
  // It does not follow XDG_CONFIG_HOME.
  const units = join(ctx.paths.home, ".config/systemd/user");
  const agent = join(agentsFolder(ctx), `${OLD_LAUNCHD_LABEL}.plist`);
  return { agent, timer: join(units, OLD_TIMER), service: join(units, "claude-overnight.service") };
}

/** A file of one of these names is the old tool's only if it runs that tool. */
export const OLD_COMMANDS = {
  names: ["queue.md", "followup.md", "status.md"],
  sign: /claude-overnight|Bash\(overnight /,
};
