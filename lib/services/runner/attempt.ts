// One client process on one account, from start to end.
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { type Account, accountName, homeOf } from "../../accounts/logins/account.ts";
import { updateUsage } from "../../accounts/usage/record.ts";
import { withSessionReading } from "../../accounts/usage/usage.ts";
import { clientEnvironment, requireClaude } from "../../clients/claude/client.ts";
import { headlessFlags, parseStreamLine, type StreamEvent } from "../../clients/claude/headless.ts";
import { RUNNER_VARIABLE } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { redactSecrets } from "../../core/failures.ts";
import { readSetting } from "../../core/settings.ts";
import { spawn } from "../../core/subprocess.ts";
import { MINUTE, SECOND } from "../../core/time.ts";
import { within } from "../../core/wait.ts";
import { noteSessionProfile } from "../../features/spend/session-profile.ts";
import { groupLedBy } from "../../os/process-group.ts";
import type { Client, Job } from "./job.ts";
import { hasFreeRoom } from "./placement.ts";
import { ALLOW_ACCOUNT_SWITCH, ALLOW_SETTINGS_KEY } from "./settings.ts";
import { stopClient } from "./stop.ts";
import { type Ending, judge, NOTHING_OBSERVED, type Observed, observe, type Verdict } from "./verdict.ts";

export type Attempt = { account: Account; prompt: string; sessionId: string; isResume: boolean; timeLeftMs: number };

const STARTUP_MS = 2 * MINUTE;
const LAST_OUTPUT_MS = 5 * SECOND;
const KEPT_STDERR = 2000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export async function attempt(ctx: Context, job: Job, plan: Attempt): Promise<Verdict & { seen: Observed }> {
  const { account, sessionId } = plan;
  const session = { id: sessionId, exists: plan.isResume, allowAccountSwitch: readSetting(ctx, ALLOW_ACCOUNT_SWITCH) };
  const mayUseKey = account.kind === "apiKey" || readSetting(ctx, ALLOW_SETTINGS_KEY);
  const env = { ...clientEnvironment(ctx, homeOf(account)), ...job.env, [RUNNER_VARIABLE]: "1" };
  // The caller may have turned off the hook that tells the spend ledger whose session this is.
  noteSessionProfile(ctx, sessionId, homeOf(account), env);
  const child = spawn(ctx, [requireClaude(ctx), ...headlessFlags(job, session)], {
    cwd: job.cwd,
    env,
    stdin: "pipe",
    stdout: "pipe",
    stderr: "pipe",
    detached: true,
  });
  const client: Client = { group: groupLedBy(child.pid), accountId: account.id, home: account.home, sessionId };
  const { promise: interrupted, resolve: interrupt } = Promise.withResolvers<Ending>();
  let seen = NOTHING_OBSERVED;
  let stderr = "";
  let pending: Ending | undefined;
  let isWorking = false;

  const take = (event: StreamEvent): void => {
    seen = observe(seen, event);
    if (event.type === "started" && event.usesApiKey && !mayUseKey) {
      interrupt({ outcome: "blocked", problem: "Claude Code chose an API key over the account's login." });
    }
    if (event.type === "reply") {
      isWorking = event.calls.length > 0;
      job.onReply?.(event);
    }
    if (event.type === "reading") pending = takeReading(ctx, job, account, event) ?? pending;
    // A reply with no tool call is the last, so stopping there would save nothing and lose the answer.
    if (pending && isWorking) interrupt(pending);
  };
  const output = Promise.all([
    eachLine(child.stdout, (line) => {
      const event = parseStreamLine(line);
      if (event) take(event);
    }),
    eachLine(child.stderr, (line) => {
      stderr = `${stderr}${redactSecrets(line)}\n`.slice(-KEPT_STDERR);
    }),
  ]);

  let interruption: Ending | undefined;
  try {
    using _deadlines = watchDeadlines(job, plan, { hasStarted: () => seen.hasStarted, interrupt });
    job.onStart?.(client);
    // Only now, so that if this process is killed, no client that is not on record goes on working.
    void sendPrompt(child.stdin, plan.prompt);
    const exited = child.exited.then(() => undefined);
    interruption = await Promise.race([interrupted, exited, output.then(() => exited)]);
  } finally {
    await stopClient(ctx, client);
  }
  const code = await child.exited;
  // Something that has left the group may still hold the pipes.
  await within(output, LAST_OUTPUT_MS);
  return { ...judge(seen, { code, stderr }, interruption), seen };
}

async function sendPrompt(input: Bun.FileSink, prompt: string): Promise<void> {
  try {
    await input.write(prompt);
    await input.end();
  } catch {
    // The client has ended without reading it, and its own output says why.
  }
}

function takeReading(
  ctx: Context,
  job: Job,
  account: Account,
  { limits, isUsingExtra }: Extract<StreamEvent, { type: "reading" }>,
): Ending | undefined {
  updateUsage(ctx, account.id, (usage) => withSessionReading(usage, limits, ctx.now()));
  const reason = job.onReading?.({ account, limits, isUsingExtra });
  if (isUsingExtra && (!job.allowExtraUsage || hasFreeRoom(ctx, job))) {
    return { outcome: "capped", problem: `${accountName(account)} is past its plan and would bill extra usage.` };
  }
  return reason === undefined ? undefined : { outcome: "stopped", problem: reason };
}

function watchDeadlines(
  job: Job,
  plan: Attempt,
  { hasStarted, interrupt }: { hasStarted(): boolean; interrupt(ending: Ending): void },
): Disposable {
  const stack = new DisposableStack();
  const startupMs = job.startupMs ?? STARTUP_MS;
  const hung: Ending = { outcome: "hung", problem: `Claude Code did not start within ${startupMs / SECOND} s.` };
  stack.use(setTimeout(() => hasStarted() || interrupt(hung), startupMs));
  const late: Ending = { outcome: "timed-out", problem: "It ran out of time." };
  stack.use(setTimeout(() => interrupt(late), Math.min(plan.timeLeftMs, LONGEST_TIMER_MS)));
  const stop = (): void => interrupt({ outcome: "stopped", problem: "It was stopped." });
  if (job.signal?.aborted) stop();
  job.signal?.addEventListener("abort", stop);
  stack.defer(() => job.signal?.removeEventListener("abort", stop));
  return stack;
}

async function eachLine(stream: ReadableStream<Uint8Array>, take: (line: string) => void): Promise<void> {
  for await (const line of createInterface({ input: Readable.from(stream) })) take(line);
}
