// Every worker, and the entry that `startWorker` reaches through `<executable> --worker <name> <arguments>`.
import type { Context } from "../../core/context.ts";
import { quietly } from "../../core/failures.ts";

const WORKERS = {
  probe: async () => (await import("../../accounts/probe.ts")).probeAccounts,
  spend: async () => (await import("../../features/spend/report.ts")).refreshSpend,
  "follow-up": async () => (await import("../../features/swap/follow-up.ts")).followUp,
  "move-ahead": async () => (await import("../../features/swap/move-ahead.ts")).moveAhead,
  "last-refusal": async () => (await import("../../features/swap/on-failure.ts")).onRateLimit,
  "finish-session": async () => (await import("../../features/handoff/leave.ts")).finishSession,
  subagent: async () => (await import("../../features/subagents/worker.ts")).work,
  "collect-jobs": async () => (await import("../../features/overnight/digest.ts")).collectAndPublish,
  "report-limit": async () => (await import("../../features/fleet/swap.ts")).reportLimit,
  statusline: async () => (await import("../tasks/statusline.ts")).refreshStatusline,
  "own-statusline": async () => (await import("../../views/statusline/own.ts")).runOwnStatusline,
  dashboard: async () => (await import("../tasks/dashboard.ts")).refreshDashboard,
  sandbox: async () => (await import("../../services/clone/sandbox-worker.ts")).runInSandbox,
  "sign-in": async () => (await import("../slash/sign-in.ts")).completeSignIn,
};

type Workers = typeof WORKERS;
type ArgumentsOf<Load> = Load extends () => Promise<(ctx: Context, ...args: infer Args) => unknown> ? Args : never;
type ArgumentsByName = { [Name in keyof Workers]: ArgumentsOf<Workers[Name]> };

// This has the compiler check the name and the arguments in each call of `startWorker`.
declare module "../../core/workers.ts" {
  interface WorkerArguments extends ArgumentsByName {}
}

/** Nobody reads a worker's output or exit code, so a failure is logged for doctor. */
export async function runWorker(ctx: Context, name = "", json = "[]"): Promise<number> {
  await quietly(ctx, `worker ${name}`, async () => {
    if (!Object.hasOwn(WORKERS, name)) throw new Error("There is no such worker.");
    const work = await WORKERS[name as keyof Workers]();
    // JSON writes an undefined element of an array as null.
    const args = (JSON.parse(json) as unknown[]).map((value) => value ?? undefined);
    await Reflect.apply(work, undefined, [ctx, ...args]);
  });
  return 0;
}
