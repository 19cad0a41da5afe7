// Questions to Codex 0.177.4's app server, which speaks JSON lines on its stdin and stdout. No model is called.

import { join } from "node:path";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { errorCode, KitError } from "../../core/errors.ts";
import { listFolder } from "../../core/files.ts";
import { lenient, maybeFlag, maybeNumber, maybeText, parseJson } from "../../core/json.ts";
import { streamLines } from "../../core/lines.ts";
import { spawn } from "../../core/subprocess.ts";
import { MINUTE, SECOND } from "../../core/time.ts";
import { within } from "../../core/wait.ts";
import { tryFileLocks } from "../../os/flock.ts";
import { codexEnvironment, requireCodex } from "./client.ts";
import type { CodexHome } from "./homes.ts";
import { type Bucket, PLAN_BUCKET, windowOf } from "./limits.ts";

export type CodexLogin =
  | { state: "signed-out" | "rejected" }
  | { state: "ok"; kind: string; email?: string; plan?: string; workspace?: string };

/** A part is absent when Codex could not tell. `isRefused` is the server's own word that the plan is used up. */
export type AccountStatus = { login?: CodexLogin; buckets?: Bucket[]; isRefused?: boolean; savedResets?: SavedResets };

/** Resets of the limits that the user may redeem in Codex. The server may date fewer of them than it counts. */
export type SavedResets = { count: number; expireAt: number[] };

type RpcCall = { method: string; params: object };
type Answer = v.InferOutput<typeof AnswerSchema>;

const TIMEOUT = 2 * MINUTE;
// A server that can see the login renews it as it starts, whatever it is asked.
const WITHOUT_LOGIN = ["-c", 'cli_auth_credentials_store="ephemeral"'];

const AnswerSchema = v.object({
  id: v.number(),
  method: v.optional(v.never()),
  result: v.optional(v.unknown()),
  error: lenient(v.object({ message: v.string() })),
});
const Window = lenient(v.object({ usedPercent: v.number(), windowDurationMins: maybeNumber, resetsAt: maybeNumber }));
const BucketSchema = v.object({ limitId: maybeText, limitName: maybeText, primary: Window, secondary: Window });
const Limits = v.object({
  ordinaryUsageAllowed: maybeFlag,
  rateLimits: BucketSchema,
  rateLimitsByLimitId: lenient(v.record(v.string(), BucketSchema)),
  rateLimitResetCredits: lenient(
    v.object({
      availableCount: v.number(),
      credits: lenient(v.array(v.object({ status: v.string(), expiresAt: maybeNumber }))),
    }),
  ),
});
const Identity = v.object({
  account: v.nullable(v.object({ type: v.string(), email: maybeText, planType: maybeText, workspaceName: maybeText })),
});
const Hooks = v.object({
  hooks: v.array(v.object({ command: maybeText, enabled: v.boolean(), trustStatus: v.string() })),
  warnings: v.array(v.string()),
  errors: v.optional(v.array(v.object({ message: v.string() })), []),
});

/** Who is signed in and how much they have used. Codex renews the login itself if it has to. */
export async function askAccountStatus(ctx: Context, account: CodexHome): Promise<AccountStatus> {
  const readAt = ctx.now();
  // Limits first: only after a request has failed does Codex know that a login is dead.
  const [limits, identity] = await ask(ctx, account, [
    { method: "account/rateLimits/read", params: {} },
    { method: "account/read", params: {} },
  ]);
  const login = loginOf(identity, limits);
  const parsed = v.parse(lenient(Limits), limits?.result);
  if (!parsed) return { login };
  const { rateLimits, rateLimitsByLimitId, ordinaryUsageAllowed, rateLimitResetCredits: saved } = parsed;
  const named = Object.entries({ [rateLimits.limitId ?? PLAN_BUCKET]: rateLimits, ...rateLimitsByLimitId });
  const buckets = named.map(([id, { limitName: name, primary, secondary }]): Bucket => {
    const windows = [primary, secondary].map((one) =>
      windowOf(one?.usedPercent, one?.windowDurationMins, one?.resetsAt),
    );
    return { id, name, readAt, windows: windows.flat() };
  });
  const expireAt = (saved?.credits ?? []).flatMap(({ status, expiresAt }) =>
    status === "available" && expiresAt ? [expiresAt * SECOND] : [],
  );
  const savedResets = saved && { count: saved.availableCount, expireAt };
  return { login, buckets, isRefused: ordinaryUsageAllowed === false, savedResets };
}

/** The hooks that Codex finds in a home. A bad hooks file shows among the warnings, and a bad config among the errors. */
export async function askHooks(ctx: Context, account: CodexHome): Promise<v.InferOutput<typeof Hooks>> {
  const [answer] = await ask(ctx, account, [{ method: "hooks/list", params: { cwds: [account.home] } }], WITHOUT_LOGIN);
  const hooks = v.parse(lenient(v.object({ data: v.array(Hooks) })), answer?.result)?.data[0];
  if (hooks) return hooks;
  throw new KitError("ProcessError", `Codex did not list the hooks of ${account.home}.`, answer?.error?.message);
}

function loginOf(identity: Answer | undefined, limits: Answer | undefined): CodexLogin | undefined {
  const account = v.parse(lenient(Identity), identity?.result)?.account;
  if (!account && /\b401\b/.test(limits?.error?.message ?? "")) return { state: "rejected" };
  if (!account) return account === null ? { state: "signed-out" } : undefined;
  const { type: kind, email, planType: plan, workspaceName: workspace } = account;
  return { state: "ok", kind, email, plan, workspace };
}

async function ask(ctx: Context, account: CodexHome, calls: RpcCall[], flags: string[] = []): Promise<Answer[]> {
  const server = spawn(ctx, [requireCodex(ctx), "app-server", ...flags], {
    env: codexEnvironment(ctx, account),
    cwd: account.home,
    stdio: ["pipe", "pipe", "ignore"],
  });
  const script = [{ method: "initialize", params: { clientInfo: { name: "overkit", version: "1" } } }, ...calls];
  const answers: Answer[] = [];
  const send = (message: object): unknown => server.stdin.write(`${JSON.stringify(message)}\n`);
  const converse = async (): Promise<void> => {
    await send({ id: 0, ...script[0] });
    for await (const line of streamLines(server.stdout)) {
      const answer = parseJson(AnswerSchema, line);
      if (answer?.id !== answers.length) continue;
      if (answers.push(answer) === 1) await send({ method: "initialized" });
      if (answers.length < script.length) await send({ id: answers.length, ...script[answers.length] });
      else await server.stdin.end();
    }
  };
  // The server may be saving a renewed login, so its stdin is closed first and it is killed only after a long wait.
  await within(converse().catch(unlessGone), TIMEOUT);
  await Promise.try(() => server.stdin.end()).catch(unlessGone);
  if ((await within(server.exited, TIMEOUT)) === undefined) server.kill();
  return answers.slice(1);
}

// A server that ends early has simply not answered.
function unlessGone(error: unknown): void {
  if (errorCode(error) !== "EPIPE") throw error;
}

/** A server, whether in a session or in the background, holds a lock on one file for each conversation that it has open. */
export function countOpenThreads({ home }: CodexHome): number {
  const folder = join(home, "thread-writer-locks");
  return listFolder(folder).filter((name) => {
    using lock = name.startsWith(".") ? new DisposableStack() : tryFileLocks([join(folder, name)]);
    return lock === undefined;
  }).length;
}
