import { defineCommand } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { describeError } from "../../../core/errors.ts";
import { redactSecrets } from "../../../core/failures.ts";
import { versionedJson } from "../../../core/json.ts";
import type { Setting } from "../../../core/settings.ts";
import { onSignals } from "../../../core/subprocess.ts";
import { formatTime, isoSeconds, MINUTE, SECOND } from "../../../core/time.ts";
import { within } from "../../../core/wait.ts";
import { check } from "../../../features/swap/auto/check.ts";
import type { AutoDecision } from "../../../features/swap/auto/decide.ts";
import { type AutoEvent, errorEvent, sleepEvent } from "../../../features/swap/auto/events.ts";
import {
  type AutoPolicy,
  COOLDOWN,
  INCLUDE_API_KEYS,
  INTERVAL,
  MODEL,
  readOverridden,
  readPolicy,
  STRATEGY,
  THRESHOLD,
} from "../../../features/swap/auto/settings.ts";

const EXIT = { switched: 0, error: 1, nothingToDo: 2, noTarget: 3, interrupted: 130 };
// Quota sometimes comes back before its stated time.
const LONGEST_SLEEP = 10 * MINUTE;

type AutoRun = { policy: AutoPolicy; dryRun?: boolean; json?: boolean };

export default defineCommand({
  summary: "Run auto-swap in the foreground: switch before the live account reaches a limit",
  examples: ["cswap auto", "cswap auto --once --dry-run", "cswap auto --threshold 80 --model Fable --json"],
  args: {
    once: { type: "boolean", description: "Check once. Exit 0 switched, 1 error, 2 nothing to do, 3 nowhere to go" },
    "dry-run": { type: "boolean", description: "Say what would be done, and do not switch" },
    json: { type: "boolean", description: "Print one JSON event on each line" },
    interval: { type: "string", description: INTERVAL.description },
    threshold: { type: "string", description: THRESHOLD.description },
    cooldown: { type: "string", description: COOLDOWN.description },
    model: { type: "string", description: MODEL.description },
    strategy: { type: "string", description: STRATEGY.range },
    "include-api-key-accounts": { type: "boolean", description: INCLUDE_API_KEYS.description },
    debug: { type: "boolean", description: "Accepted for claude-swap's scripts; every decision is always printed" },
  },
  async run(ctx, { args }) {
    const overrides = new Map<Setting, unknown>([
      [INTERVAL, args.interval],
      [THRESHOLD, args.threshold],
      [COOLDOWN, args.cooldown],
      [MODEL, args.model],
      [STRATEGY, args.strategy],
      [INCLUDE_API_KEYS, args["include-api-key-accounts"]],
    ]);
    const run = { policy: readPolicy(ctx, overrides), dryRun: args["dry-run"], json: args.json };
    const interval = readOverridden(ctx, INTERVAL, overrides) * SECOND;
    return args.once ? exitCode(await checkAndReport(ctx, run)) : await watch(ctx, run, interval);
  },
});

// A signal is honoured between checks, so that it never cuts a switch short.
async function watch(ctx: Context, run: AutoRun, interval: number): Promise<number> {
  const { promise: stopped, resolve: stop } = Promise.withResolvers<NodeJS.Signals>();
  using _signals = onSignals(["SIGINT", "SIGTERM"], stop);
  for (;;) {
    const decision = await checkAndReport(ctx, run);
    const untilRoom = decision?.action === "exhausted" ? decision.freesAt - ctx.now() : 0;
    const pause = Math.max(interval, Math.min(untilRoom, LONGEST_SLEEP));
    if (pause > interval) await emit(ctx, run, sleepEvent(pause, ctx.now()));
    const signal = await within(stopped, pause);
    if (signal) return signal === "SIGINT" ? EXIT.interrupted : 0;
  }
}

async function checkAndReport(ctx: Context, run: AutoRun): Promise<AutoDecision | undefined> {
  try {
    const { decision, events } = await check(ctx, run.policy, run.dryRun);
    for (const event of events) await emit(ctx, run, event);
    return decision;
  } catch (error) {
    await emit(ctx, run, errorEvent(redactSecrets(describeError(error))));
    return undefined;
  }
}

function exitCode(decision: AutoDecision | undefined): number {
  if (!decision) return EXIT.error;
  if (decision.action === "switch") return EXIT.switched;
  return decision.action === "stay" && !decision.isBlocked ? EXIT.nothingToDo : EXIT.noTarget;
}

function emit(ctx: Context, { json }: AutoRun, { event, fields, text }: AutoEvent): Promise<void> {
  const now = ctx.now();
  return ctx.print(json ? versionedJson({ event, ts: isoSeconds(now), ...fields }, 0) : `${formatTime(now)}  ${text}`);
}
