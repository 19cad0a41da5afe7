import { HOUR } from "../../../lib/core/time.ts";
import type { NightJob } from "../../../lib/features/overnight/job.ts";
import { findJob } from "../../../lib/features/overnight/queue.ts";
import type { Sandbox } from "../../support/sandbox.ts";
import type { Desk } from "../swap/account-sandbox.ts";

export async function add<Name extends string>(desk: Desk<Name>, ...args: string[]) {
  const { job } = JSON.parse(await desk.succeed(["overnight", "add", "--json", ...args]));
  return () => findJob(desk.ctx, job.id);
}

/** A window of four hours whose middle is this many hours from now. */
export function configure(box: Sandbox, rest = "", hoursAway = 0) {
  const [start, end] = [-2, 2].map((hours) =>
    new Date(Date.now() + (hoursAway + hours) * HOUR).toISOString().slice(11, 16),
  );
  box.write(".overnight/config.toml", `[window]\nstart = "${start}"\nend = "${end}"\n${rest}`);
}

export async function trustedRepo(box: Sandbox) {
  const git = (...args: string[]) => box.succeed(["git", ...args]);
  box.write("project/sum.js", "export const sum = (a, b) => a - b;\n");
  box.write("project/.gitignore", "*.log\n");
  await git("init", "--initial-branch=main");
  await git("add", ".");
  await git("-c", "user.name=Ada", "-c", "user.email=ada@example.com", "commit", "-m", "Start");
  await box.succeed(["overnight", "trust"]);
  return git;
}

export function job(id: string, fields: Partial<NightJob> = {}): NightJob {
  return { id, prompt: id, status: "queued", createdAt: 0, sessionId: id, attempts: 0, ...fields };
}

export const bash = (command: string) => ({ name: "Bash", input: { command } });
export const write = (file_path: string, content: string) => ({ name: "Write", input: { file_path, content } });
