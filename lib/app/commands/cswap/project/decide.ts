import { reconcile } from "../../../../accounts/logins/reconcile.ts";
import { FRESHNESS, PROBE_INTERVAL } from "../../../../accounts/usage/refresh.ts";
import { defineCommand, JSON_FLAG, parseInteger } from "../../../../core/command.ts";
import { MINUTE, SECOND } from "../../../../core/time.ts";
import { mappedAccount } from "../../../../features/projects/assign.ts";
import type { ProjectDecision } from "../../../../features/projects/decide.ts";
import {
  currentMapping,
  limitOf,
  PROJECT_ARGUMENTS,
  parseProject,
  recordFailure,
  type TurnFailure,
} from "../../../../features/projects/hosted.ts";
import { learnFigures, place } from "../../../../features/projects/place.ts";
import { answer, type Verdict } from "./_answer.ts";
import { POLICY_FLAGS, policyFrom } from "./_flags.ts";

const LAST_ATTEMPT = 5;
const ANY_COUNT = { min: 0, max: Number.MAX_SAFE_INTEGER };
// The server's clock may be behind, and turns that wait for one reset should not all start together.
const AFTER_RESET = { least: 15 * SECOND, spread: 30 * SECOND };

export default defineCommand({
  summary: "Move a project if its account is out or near its limit, and say when to retry a failed turn",
  examples: [
    "cswap project decide bb:123 --json",
    "cswap project decide bb:123 --failed limit --window five_hour --json",
  ],
  args: {
    ...PROJECT_ARGUMENTS,
    new: { type: "boolean", description: "Give it the best account, if it has none of its own" },
    failed: { type: "enum", options: ["limit", "login"], description: "What has just stopped a turn" },
    window: { type: "string", description: "The limit: five_hour, seven_day or seven_day_<model>" },
    "resets-at": { type: "string", valueHint: "MS", description: "When that limit resets" },
    attempt: { type: "string", default: "1", description: "Which try of the turn failed" },
    "turn-model": { type: "string", description: "The turn's model, which counts in place of --model" },
    "sent-after": { type: "string", default: "0", valueHint: "MS", description: "A time before the turn started" },
    "running-on": { type: "string", valueHint: "ID", description: "The account whose home the host has set" },
    "max-wait": { type: "string", default: "300", valueHint: "MINUTES", description: "The longest wait for a reset" },
    ...POLICY_FLAGS,
    ...JSON_FLAG,
  },
  async run(ctx, { args }) {
    const project = parseProject(args);
    const preferred = policyFrom(ctx, args);
    const maxWait = parseInteger("--max-wait", args["max-wait"], { min: 0, max: 10_080 }) * MINUTE;
    const resetsAt = args["resets-at"] ? parseInteger("--resets-at", args["resets-at"], ANY_COUNT) : undefined;
    const failure: TurnFailure | undefined = args.failed && {
      limit: args.failed === "limit" ? limitOf(args.window, resetsAt) : undefined,
      attempt: parseInteger("--attempt", args.attempt, ANY_COUNT),
      sentAfter: parseInteger("--sent-after", args["sent-after"], ANY_COUNT),
      runningOn: args["running-on"],
    };
    const roster = await reconcile(ctx);
    const mapping = currentMapping(ctx, roster, project);
    if (!mapping) return await answer(ctx, project, { reason: "no registered account is live" }, args.json);
    const account = mappedAccount(roster.accounts, mapping);
    if (failure) await recordFailure(ctx, project, failure);
    else if (account && preferred.switchAt < 100)
      await learnFigures(ctx, [account], { ...FRESHNESS.launch, maxAge: PROBE_INTERVAL });
    const models = [args["turn-model"] || preferred.model, failure?.limit?.model].filter(Boolean);
    const policy = preferred.model === "all" ? preferred : { ...preferred, model: models.join() || undefined };
    const waitsUntil = failure && failure.attempt < LAST_ATTEMPT ? ctx.now() + maxWait : undefined;
    const otherwise = args.new ? { ...mapping, mode: "unplaced" as const } : mapping;
    const decision = await place(ctx, project, { policy, otherwise, waitsUntil });
    await answer(ctx, project, { reason: decision.reason, retry: retryFor(decision, waitsUntil) }, args.json);
  },
});

function retryFor(decision: ProjectDecision, waitsUntil: number | undefined): Verdict["retry"] {
  if (waitsUntil === undefined || decision.action === "stuck") return undefined;
  if (decision.action !== "wait") return "now";
  const delay = AFTER_RESET.least + Math.random() * AFTER_RESET.spread;
  return decision.freesAt <= waitsUntil ? Math.round(decision.freesAt + delay) : undefined;
}
