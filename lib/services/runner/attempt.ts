// One client process on one account, from start to end.

import { addAbortListener } from "node:events";
import { type Account, runAccountName } from "../../accounts/logins/account.ts";
import { reserveObstacle } from "../../accounts/routing/choose.ts";
import { readMetered, updateUsage } from "../../accounts/usage/record.ts";
import { withSessionReading } from "../../accounts/usage/usage.ts";
import type { RunEvent } from "../../clients/claude/headless.ts";
import type { Context } from "../../core/context.ts";
import { redactSecrets } from "../../core/failures.ts";
import { scratchFolder } from "../../core/files.ts";
import { streamLines } from "../../core/lines.ts";
import { readSetting } from "../../core/settings.ts";
import { spawn } from "../../core/subprocess.ts";
import { MINUTE, SECOND } from "../../core/time.ts";
import { pollUntil, within } from "../../core/wait.ts";
import { endProcessGroup, groupLedBy, isLeaderRunning, resumeLeader } from "../../os/processes.ts";
import { watchCommands } from "./commands.ts";
import { driverFor, type Output, type RunFailure, type RunTarget } from "./driver.ts";
import type { ClientProcess, Job } from "./job.ts";
import { hasFreeRoom } from "./placement.ts";
import { ALLOW_SETTINGS_KEY } from "./settings.ts";

type Attempt = Omit<RunTarget, "scratch"> & { prompt: string; timeLeftMs: number };

type Ending = RunFailure & { problem?: string };

export type AttemptResult = Ending & { seen: Output };

const STARTUP_MS = 2 * MINUTE;
const LAST_OUTPUT_MS = 5 * SECOND;
const KEPT_STDERR = 2000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export async function attempt(ctx: Context, job: Job, plan: Attempt): Promise<AttemptResult> {
  const { account, sessionId } = plan;
  const driver = driverFor(account.id);
  const mayUseKey = account.kind === "apiKey" || readSetting(ctx, ALLOW_SETTINGS_KEY);
  using scratch = scratchFolder(ctx);
  const { argv, env, readEvents, cleanUp } = await driver.buildCommand(ctx, job, { ...plan, scratch: scratch.path });
  const child = spawn(ctx, argv, {
    cwd: job.cwd,
    env,
    stdin: "pipe",
    stdout: "pipe",
    stderr: "pipe",
    detached: true,
  });
  const client: ClientProcess = { group: groupLedBy(child.pid), accountId: account.id, home: account.home, sessionId };
  const { promise: interrupted, resolve: interrupt } = Promise.withResolvers<Ending>();
  let seen: Output = {
    hasStarted: false,
    hasReplied: false,
    lastText: "",
    answers: [],
    deniedTools: [],
    usedExtraUsage: false,
  };
  let stderr = "";
  let pending: Ending | undefined;
  let isWorking = false;

  using commands = watchCommands(job);
  const take = (event: RunEvent): void => {
    commands.take(event);
    seen = observe(seen, event);
    if (event.type === "started" && event.usesApiKey && !mayUseKey) {
      interrupt({ outcome: "blocked", problem: `${driver.name} chose an API key over the account's login.` });
    }
    if (event.type === "reply") {
      isWorking = event.calls.length > 0;
      job.onReply?.(event);
    }
    if (event.type === "reading") pending = takeReading(ctx, job, account, event) ?? pending;
    // A refused run ends by itself, and stopping it first would lose the refusal's reset time.
    if (event.type === "reading" && event.isRefused && event.limits.some(({ percent }) => percent >= 100))
      isWorking = false;
    // A reply with no tool call is the last, so stopping there would only lose the answer.
    if (pending && isWorking) interrupt(pending);
  };
  const readOutput = async (): Promise<void> => {
    for await (const line of streamLines(child.stdout)) readEvents(line).forEach(take);
  };
  const readErrors = async (): Promise<void> => {
    for await (const line of streamLines(child.stderr))
      stderr = `${stderr}${redactSecrets(line)}
`.slice(-KEPT_STDERR);
  };
  const output = Promise.all([readOutput(), readErrors()]);

  let interruption: Ending | undefined;
  try {
    using _deadlines = watchDeadlines(job, plan, { hasStarted: () => seen.hasStarted, interrupt });
    job.onStart?.(client);
    // The prompt goes after `onStart` has stored the client. If this process is killed, the client can then be found.
    void sendPrompt(child.stdin, plan.prompt);
    const exited = child.exited.then(() => undefined);
    interruption = await Promise.race([interrupted, exited, output.then(() => exited)]);
  } finally {
    await stopClient(ctx, client);
  }
  const code = await child.exited;
  // A process that has left the group may still hold the pipes open.
  await within(output, LAST_OUTPUT_MS);
  cleanUp?.();
  // An answer that was complete before the interruption still counts.
  if (seen.result && !seen.result.isError) {
    if (seen.deniedTools.length === 0) return { outcome: "done", seen };
    return { outcome: "denied", problem: `Permission was refused for ${seen.deniedTools.join(", ")}.`, seen };
  }
  if (interruption) return { ...interruption, seen };
  const problem = seen.result?.text || stderr.trim() || `${driver.name} ended with code ${code} and no result.`;
  return { ...driver.explainFailure(seen, problem), problem, seen };
}

/** Ends a job's client and whatever it has started. Any process may call it, even long after the client has gone. */
export async function stopClient(ctx: Context, { group, accountId, home }: ClientProcess): Promise<void> {
  // A suspended client could never finish a renewal.
  resumeLeader(group);
  await pollUntil(() => !isLeaderRunning(group) || driverFor(accountId).isSafeToStop(ctx, home), MINUTE);
  await endProcessGroup(ctx, group);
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
  { limits, isUsingExtra }: Extract<RunEvent, { type: "reading" }>,
): Ending | undefined {
  updateUsage(ctx, account.id, (usage) => withSessionReading(usage, limits, ctx.now()), job.isNightJob);
  const reason = job.onReading?.(limits);
  if (isUsingExtra && (!job.allowExtraUsage || hasFreeRoom(ctx, job))) {
    return { outcome: "capped", problem: `${runAccountName(account)} is past its plan and would bill extra usage.` };
  }
  if (reason !== undefined) return { outcome: "stopped", problem: reason };
  // The account is read again, because the user may have reserved it since the job began.
  const metered = readMetered(ctx, driverFor(account.id).findAccount(ctx, account.id) ?? account);
  const reserved = reserveObstacle(metered, { now: ctx.now(), model: job.model });
  return reserved && { outcome: "capped", problem: `It stopped at a limit: ${reserved.reason}.` };
}

function watchDeadlines(
  job: Job,
  plan: Attempt,
  { hasStarted, interrupt }: { hasStarted(): boolean; interrupt(ending: Ending): void },
): Disposable {
  const stack = new DisposableStack();
  const startupMs = job.startupMs ?? STARTUP_MS;
  const hung: Ending = {
    outcome: "hung",
    problem: `${driverFor(plan.account.id).name} did not start within ${startupMs / SECOND} s.`,
  };
  stack.use(setTimeout(() => hasStarted() || interrupt(hung), startupMs));
  const late: Ending = { outcome: "timed-out", problem: "It ran out of time." };
  stack.use(setTimeout(() => interrupt(late), Math.min(plan.timeLeftMs, LONGEST_TIMER_MS)));
  const stop = (): void => interrupt({ outcome: "stopped", problem: "It was stopped." });
  if (job.signal) stack.use(addAbortListener(job.signal, stop));
  return stack;
}

function observe(seen: Output, event: RunEvent): Output {
  switch (event.type) {
    case "started":
      // Background work can start a further turn, which will have its own result.
      return { ...seen, hasStarted: true, result: undefined };
    case "reply":
      return { ...seen, hasReplied: true, lastText: (!event.isSubagent && event.text) || seen.lastText };
    case "reading":
      return { ...seen, usedExtraUsage: seen.usedExtraUsage || event.isUsingExtra };
    case "toolResults":
      return seen;
    case "failure":
      return { ...seen, failure: event };
    case "result":
      return {
        ...seen,
        result: event,
        deniedTools: [...new Set([...seen.deniedTools, ...event.deniedTools])],
        ...(!event.isError && { answers: [...seen.answers, event.text], lastText: "" }),
      };
  }
}
