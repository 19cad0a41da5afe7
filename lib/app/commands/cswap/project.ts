import {
  accountName,
  loginState,
  needsRelogin,
  reloginCommand,
  resolveAccount,
} from "../../../accounts/logins/account.ts";
import { planName } from "../../../accounts/logins/plans.ts";
import { reconcile } from "../../../accounts/logins/reconcile.ts";
import { readIdentity, readRoster } from "../../../accounts/logins/roster.ts";
import { requireWorkingLogin } from "../../../accounts/logins/switch.ts";
import { headroom, obstacleOf } from "../../../accounts/routing/choose.ts";
import { readyHome } from "../../../accounts/usage/loan.ts";
import { runsOutEarly } from "../../../accounts/usage/pace.ts";
import { type Metered, withUsage } from "../../../accounts/usage/record.ts";
import { FRESHNESS, FRESHNESS_FLAGS, freshRoster, PROBE_INTERVAL } from "../../../accounts/usage/refresh.ts";
import { currentWindows, usageAge, windowLabel } from "../../../accounts/usage/usage.ts";
import { type CommandGroup, defineCommand, JSON_FLAG, parseInteger, verbsOf } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { type JsonObject, printJson } from "../../../core/json.ts";
import { checkSetting } from "../../../core/settings.ts";
import { oneLine, table } from "../../../core/text.ts";
import { MINUTE, SECOND } from "../../../core/time.ts";
import {
  assign,
  assignAuto,
  mappedAccount,
  mappedName,
  mappingTo,
  meansFloating,
  type Project,
  projectName,
  release,
} from "../../../features/projects/assign.ts";
import { claimsOf, requireInPool } from "../../../features/projects/boundary.ts";
import { bestAccount, type ProjectDecision, type ProjectPolicy } from "../../../features/projects/decide.ts";
import {
  currentMapping,
  followFolder,
  limitOf,
  PROJECT_ARGUMENTS,
  parseProject,
  recordFailure,
  type TurnFailure,
} from "../../../features/projects/hosted.ts";
import { isFolder, type Mapping, readMappings, remotePattern } from "../../../features/projects/mappings.ts";
import { place, refreshForChoice, situationOf } from "../../../features/projects/place.ts";
import { PROJECT_SWITCH_AT, readPolicy } from "../../../features/projects/settings.ts";

const POLICY_FLAGS = {
  model: { type: "string", description: "In place of the setting projects.model" },
  "switch-at": { type: "string", valueHint: "PERCENT", description: "In place of the setting projects.switchAt" },
} as const;

function policyFrom(ctx: Context, flags: { model?: string; "switch-at"?: string }): ProjectPolicy {
  const typed = flags["switch-at"];
  return readPolicy(ctx, { model: flags.model, switchAt: typed ? checkSetting(PROJECT_SWITCH_AT, typed) : undefined });
}

type HostAnswer = {
  reason: string;
  /** "now", a time, or nothing when there is no point in trying again. */
  retry?: "now" | number;
};

type Home =
  { kind: "live" } | { kind: "removed"; name: string } | { kind: "account"; id: string; name: string; dir: string };

/** Tells the host where the project's sessions are to run from now on, with that home made ready. */
async function answer(ctx: Context, project: Project, verdict: HostAnswer, asJson = false): Promise<void> {
  const home = await homeFor(ctx, project);
  if (asJson) return await printJson(ctx, { home, reason: verdict.reason, retry: verdict.retry ?? null });
  const where = home.kind === "live" ? "the live account" : home.name;
  await ctx.print(`${projectName(ctx, project)} runs on ${where}: ${verdict.reason}.`);
}

async function homeFor(ctx: Context, { key }: Project): Promise<Home> {
  const mapping = readMappings(ctx)[key];
  if (!mapping) return { kind: "live" };
  const { accounts } = readRoster(ctx);
  const account = mappedAccount(accounts, mapping);
  if (!account) return { kind: "removed", name: mappedName(accounts, mapping) };
  return { kind: "account", id: account.id, name: accountName(account), dir: (await readyHome(ctx, account)).dir };
}

const list = defineCommand({
  summary: "List other programs' projects; with --json, also every account with its limits and forecast",
  examples: ["cswap project list --cached --json"],
  args: {
    only: { type: "string", valueHint: "ID", description: "Ask for no other account's figures" },
    ...FRESHNESS_FLAGS,
    ...POLICY_FLAGS,
    ...JSON_FLAG,
  },
  async run(ctx, { args }) {
    const policy = policyFrom(ctx, args);
    const { accounts, live } = await freshRoster(ctx, { ...args, cached: args.cached || !args.json }, (roster) =>
      roster.accounts.filter(({ id }) => id === (args.only ?? id)),
    );
    const hosted = Object.entries(readMappings(ctx)).filter(([key]) => !isFolder(key) && !remotePattern(key));
    if (!args.json) {
      const rows = hosted.map(([key, one]) => [
        oneLine(key),
        mappedName(accounts, one),
        one.mode === "fixed" ? "fixed" : "floating",
      ]);
      return await ctx.print(table(rows, ctx.columns()) || "No other program has a project here.");
    }
    const placed = (mapping: Mapping): JsonObject => ({
      accountId: mapping.account.id,
      accountName: mappedName(accounts, mapping),
      fixed: mapping.mode === "fixed",
      bestId: bestAccount(situationOf(ctx, mapping), policy).account?.id ?? null,
    });
    await printJson(ctx, {
      accounts: withUsage(ctx, accounts).map((one) => accountRow(ctx, one, policy.model)),
      projects: Object.fromEntries(hosted.map(([key, mapping]) => [key, placed(mapping)])),
      unmapped: live ? placed(mappingTo(live, "auto", 0)) : null,
    });
  },
});

function accountRow(ctx: Context, metered: Metered, model: string | undefined): JsonObject {
  const { account, usage } = metered;
  const now = ctx.now();
  const age = usageAge(usage, now);
  return {
    id: account.id,
    uuid: readIdentity(ctx, account.id)?.accountUuid ?? null,
    name: accountName(account),
    email: account.email,
    plan: planName(account),
    loginState: loginState(account, now),
    mendWith: needsRelogin(account, now) ? reloginCommand(account) : null,
    obstacle: obstacleOf(metered, { now, model, allowApiKeys: true })?.reason ?? null,
    percentLeft: headroom(metered, { now, model }) ?? null,
    observedAt: age === undefined ? null : Math.round(now - age),
    windows: currentWindows(usage, now).map((window) => {
      const forecast = runsOutEarly(window);
      const runsOutAt = forecast === undefined ? null : Math.round(forecast);
      const { kind, percent, resetsAt = null } = window;
      return { kind, label: windowLabel(window), percent, resetsAt, runsOutAt };
    }),
  };
}

const use = defineCommand({
  summary: "Put a project on an account",
  examples: ["cswap project use bb:123 work --fixed", "cswap project use bb:123 floating --json"],
  args: {
    ...PROJECT_ARGUMENTS,
    account: { type: "positional", required: true, description: "An account, `floating` for the best, or `default`" },
    fixed: { type: "boolean", description: "Never move it from that account" },
    ...POLICY_FLAGS,
    ...JSON_FLAG,
  },
  async run(ctx, { args }) {
    const project = parseProject(args);
    const policy = policyFrom(ctx, args);
    const { accounts } = await reconcile(ctx);
    const word = args.account.toLowerCase();
    let reason = "chosen by hand";
    if (word === "default") {
      release(ctx, project);
      followFolder(ctx, project, args.folder);
    } else if (meansFloating(word)) {
      followFolder(ctx, project, args.folder);
      const otherwise = mappingTo(assignAuto(ctx, project), "unplaced", ctx.now());
      reason = (await place(ctx, project, { policy, otherwise })).reason;
    } else {
      const account = accounts.find(({ id }) => id === args.account) ?? resolveAccount(accounts, args.account);
      requireInPool(ctx, claimsOf(ctx, [args.folder]), account);
      requireWorkingLogin(account, ctx.now());
      assign(ctx, project, account, args.fixed ? "fixed" : "auto", { trigger: "manual", reason });
    }
    await answer(ctx, project, { reason }, args.json);
  },
});

const LAST_ATTEMPT = 5;
const ANY_COUNT = { min: 0, max: Number.MAX_SAFE_INTEGER };
// The server's clock may be behind, and turns that wait for one reset should not all start together.
const AFTER_RESET = { least: 15 * SECOND, spread: 30 * SECOND };

const decide = defineCommand({
  summary: "Move a project if its account is out or near its limit, and say when to retry a failed turn",
  examples: [
    "cswap project decide bb:123 --json",
    "cswap project decide bb:123 --failed limit --window five_hour --json",
  ],
  args: {
    ...PROJECT_ARGUMENTS,
    new: { type: "boolean", description: "Give it the best account, if it has none of its own" },
    stay: { type: "boolean", description: "Move it only as its folder's mapping requires" },
    failed: { type: "enum", options: ["limit", "login"], description: "What has just stopped a turn" },
    window: { type: "string", description: "The limit: five_hour, seven_day or seven_day_<model>" },
    "resets-at": { type: "string", valueHint: "MS", description: "When that limit resets" },
    attempt: { type: "string", default: "1", description: "Which try of the turn failed" },
    "turn-model": { type: "string", description: "The turn's model, which counts in place of --model" },
    "other-models": {
      type: "string",
      description: "Its other sessions' models, which a move must not bill to credits",
    },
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
    followFolder(ctx, project, args.folder);
    if (args.stay) return await answer(ctx, project, { reason: "no move was asked for" }, args.json);
    const mapping = currentMapping(ctx, roster, project);
    if (!mapping) return await answer(ctx, project, { reason: "no registered account is live" }, args.json);
    const account = mappedAccount(roster.accounts, mapping);
    if (failure) await recordFailure(ctx, project, failure);
    else if (account && preferred.switchAt < 100)
      await refreshForChoice(ctx, [account], { ...FRESHNESS.launch, maxAge: PROBE_INTERVAL });
    const models = [args["turn-model"] || preferred.model, failure?.limit?.model].filter(Boolean);
    const model = preferred.model === "all" ? "all" : models.join() || undefined;
    const policy = { ...preferred, model, otherModels: args["other-models"]?.split(",") };
    const waitsUntil = failure && failure.attempt < LAST_ATTEMPT ? ctx.now() + maxWait : undefined;
    const otherwise = args.new ? { ...mapping, mode: "unplaced" as const } : mapping;
    const decision = await place(ctx, project, { policy, otherwise, waitsUntil });
    await answer(ctx, project, { reason: decision.reason, retry: retryFor(decision, waitsUntil) }, args.json);
  },
});

function retryFor(decision: ProjectDecision, waitsUntil: number | undefined): HostAnswer["retry"] {
  if (waitsUntil === undefined || decision.action === "stuck") return undefined;
  if (decision.action !== "wait") return "now";
  const delay = AFTER_RESET.least + Math.random() * AFTER_RESET.spread;
  return decision.freesAt <= waitsUntil ? Math.round(decision.freesAt + delay) : undefined;
}

export default {
  summary: "Choose accounts for the projects of a program that starts Claude Code itself, such as bb",
  examples: ["cswap project list", "cswap project use bb:123 work --json"],
  verbs: verbsOf({ list, use, decide }),
} satisfies CommandGroup;
