import { HOUR } from "../../../lib/core/time.ts";
import type { NightJob } from "../../../lib/features/overnight/job.ts";
import { findJob } from "../../../lib/features/overnight/queue.ts";
import type { Sandbox } from "../../support/sandbox.ts";
import type { AccountSandbox } from "../swap/account-sandbox.ts";

export async function add<Name extends string>(box: AccountSandbox<Name>, ...args: string[]) {
  const { job } = JSON.parse(await box.succeed(["overnight", "add", "--json", ...args]));
  return () => findJob(box.ctx, job.id);
}

/** A window of four hours whose middle is this many hours from now. */
export function configure(box: Sandbox, rest = "", hoursAway = 0) {
  const [start, end] = [-2, 2].map((hours) =>
    new Date(Date.now() + (hoursAway + hours) * HOUR).toISOString().slice(11, 16),
  );
  box.write(".overnight/config.toml", `[window]\nstart = "${start}"\nend = "${end}"\n${rest}`);
}

export async function trustedRepo(box: Sandbox, ...flags: string[]) {
  const git = (...args: string[]) => box.succeed(["git", ...args]);
  box.write("project/sum.js", "export const sum = (a, b) => a - b;\n");
  box.write("project/.gitignore", "*.log\n");
  await git("init", "--initial-branch=main");
  await git("add", ".");
  await git("-c", "user.name=Ada", "-c", "user.email=ada@example.com", "commit", "-m", "Start");
  await box.succeed(["overnight", "trust", ...flags]);
  return git;
}

export function job(id: string, fields: Partial<NightJob> = {}): NightJob {
  return { id, prompt: id, status: "queued", createdAt: 0, sessionId: id, attempts: 0, ...fields };
}

/** The model's next replies: a text ends a turn, and anything else is a tool call. The last one repeats. */
export function play(box: Sandbox, ...replies: (string | { name: string; input: object })[]) {
  box.service.script = () => {
    const reply = (replies.length > 1 ? replies.shift() : replies[0]) ?? "";
    return typeof reply === "string" ? reply : { tools: [reply] };
  };
}

/** Becomes the proxy for plain HTTP, so it stands in for every host. It serves these paths and notes each request. */
export function startRegistry(box: Sandbox, files: Record<string, string | Blob>) {
  const requested: string[] = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch({ url }) {
      requested.push(url);
      const { pathname } = new URL(url);
      const headers = { "content-type": pathname.endsWith("/") ? "text/html" : "application/json" };
      return new Response(files[pathname] ?? "", { status: pathname in files ? 200 : 404, headers });
    },
  });
  box.own({ [Symbol.asyncDispose]: () => server.stop(true) });
  for (const name of ["HTTP_PROXY", "http_proxy"]) box.env[name] = `http://127.0.0.1:${server.port}`;
  return { requested };
}

export const bash = (command: string) => ({ name: "Bash", input: { command } });
export const write = (file_path: string, content: string) => ({ name: "Write", input: { file_path, content } });
