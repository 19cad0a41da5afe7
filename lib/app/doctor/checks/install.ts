// Checks that what install wrote is in place and runs: the files, the commands, the hooks and the statusline.

import { realpathSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { version } from "../../../../package.json";
import { defaultProfile } from "../../../clients/claude/profile.ts";
import { readUserSettings, userSettingsPath } from "../../../clients/claude/user-settings.ts";
import type { Context } from "../../../core/context.ts";
import { describeError } from "../../../core/errors.ts";
import { recentFailures } from "../../../core/failures.ts";
import { scratchFolder } from "../../../core/files.ts";
import { acquireMutex } from "../../../core/mutex.ts";
import {
  EXECUTABLES,
  type Executable,
  installedExecutable,
  portableExecutable,
  resolvePaths,
} from "../../../core/paths.ts";
import { findProgram, run } from "../../../core/subprocess.ts";
import { shellQuote } from "../../../core/text.ts";
import { SECOND } from "../../../core/time.ts";
import { applyParts, describePaths, type EditStatus, inspectParts } from "../../../services/installer/engine.ts";
import { isInstalled } from "../../../services/installer/manifest.ts";
import type { Diagnosis, Problem } from "../../../services/installer/part.ts";
import { LAUNCH_MUTEX } from "../../../views/statusline/background.ts";
import { OUR_STATUSLINE, unlinkedPlugins } from "../../install/claude.ts";
import { HOOKS } from "../../install/hooks.ts";
import { PARTS } from "../../install/table.ts";
import { planMigration } from "../../migrate/migration.ts";

const DIFFERENCES: Partial<Record<EditStatus["state"], string>> = {
  missing: "missing",
  different: "changed or out of date",
  unwanted: "left over",
};

/** A file that the user has changed is kept beside the new one. */
const REINSTALL = { fix: "Run: overkit install", repair: (ctx: Context) => applyParts(ctx, PARTS) };

const PLUGIN = "overkit@skills-dir";
const MODEL = "Checkup";

export async function examineInstall(ctx: Context): Promise<Diagnosis> {
  if (!isInstalled(ctx)) {
    const offer = [...ctx.commandFor("overkit"), "install"];
    return { problems: [{ problem: "overkit is not installed.", fix: REINSTALL.fix, offer }] };
  }
  const differing = (await inspectParts(ctx, PARTS)).filter(({ state }) => DIFFERENCES[state]);
  const groups = Map.groupBy(differing, ({ part, state }) => `${part}, ${DIFFERENCES[state]}`);
  const problems = [...groups].map(([label, group]): Problem => {
    const paths = describePaths([...new Set(group.map(({ path }) => path))]);
    return { problem: `${label}: ${paths}`, ...REINSTALL };
  });
  return { summary: `overkit ${version}, with every file in place`, problems };
}

export function examineOldTools(ctx: Context): Diagnosis {
  const names = planMigration(ctx).map(({ name }) => name);
  if (names.length === 0) return { problems: [] };
  const problem = `Not yet taken over, and in overkit's way: ${names.join(", ")}.`;
  return { problems: [{ problem, fix: "Run: overkit migrate", offer: [...ctx.commandFor("overkit"), "migrate"] }] };
}

export function examineCommands(ctx: Context): Diagnosis {
  const { bin } = ctx.paths;
  const putFirst = `export PATH=${shellQuote(bin)}:"$PATH"`;
  if (!ctx.env.PATH?.split(":").some((folder) => resolve(folder) === bin)) {
    return { problems: [{ problem: `${bin} is not on PATH.`, fix: `Open a new terminal, or run: ${putFirst}` }] };
  }
  const problems = EXECUTABLES.flatMap((name): Problem[] => {
    const found = findProgram(ctx, name);
    if (!found || isOverkit(ctx, name, found)) return [];
    const fix =
      dirname(found) === bin
        ? `Run: mv -i ${shellQuote(found)} ${shellQuote(`${found}.other`)} && overkit install`
        : `Uninstall that one, or end your shell's start-up file with: ${putFirst}`;
    return [{ problem: `${name} runs another program, ${found}.`, fix }];
  });
  return { summary: "all on PATH", problems };
}

// Any copy of this build will do, and so will the npm package's. The Install check reports a damaged copy.
function isOverkit(ctx: Context, name: Executable, path: string): boolean {
  const sizes = [ctx.executable, installedExecutable(ctx.paths, name)].map(
    (known) => statSync(known, { throwIfNoEntry: false })?.size,
  );
  return sizes.includes(statSync(path).size) || realpathSync(path).includes("/node_modules/overkit/");
}

export async function examineHooks(ctx: Context): Promise<Diagnosis> {
  const failed: { name: string; failure: string }[] = [];
  for (const { executable, name, event } of HOOKS) {
    const command = [installedExecutable(ctx.paths, executable), "hook", name];
    const { failure } = await runInEmptyHome(ctx, command, { hook_event_name: event });
    if (failure) failed.push({ name, failure });
  }
  const broken = [...Map.groupBy(failed, ({ failure }) => failure)].map(([failure, hooks]) => ({
    problem: `These hooks fail: ${hooks.map(({ name }) => name).join(", ")}. ${failure}`,
    ...REINSTALL,
  }));
  return { summary: `all ${HOOKS.length} ran`, problems: [...switchedOff(ctx), ...unlinkedPlugins(ctx), ...broken] };
}

function switchedOff(ctx: Context): Problem[] {
  const { disableAllHooks, enabledPlugins } = readUserSettings(defaultProfile(ctx));
  const path = userSettingsPath(defaultProfile(ctx));
  const keys = [
    ...(disableAllHooks ? ["disableAllHooks"] : []),
    ...(enabledPlugins?.[PLUGIN] === false ? [PLUGIN] : []),
  ];
  return keys.map((key) => ({
    problem: `The setting "${key}" keeps overkit's hooks from running.`,
    fix: `Remove it from ${path}`,
  }));
}

export async function examineStatusline(ctx: Context): Promise<Diagnosis> {
  const command = readUserSettings(defaultProfile(ctx)).statusLine?.command;
  if (command === undefined) return { problems: [] };
  const ours = installedExecutable(ctx.paths, "statusline");
  if (!OUR_STATUSLINE.test(command) && !command.includes(shellQuote(ours))) {
    return { summary: "your own. To add overkit's rows: overkit install --add-rows", problems: [] };
  }
  if (![shellQuote(ours), portableExecutable("statusline")].some((path) => command.includes(path)))
    return { problems: [{ problem: "The statusline is overkit's, but from another home folder.", ...REINSTALL }] };
  const { stdout, failure } = await runInEmptyHome(ctx, [ours], { model: { display_name: MODEL } });
  if (!failure && stdout.includes(MODEL)) return { summary: "it draws", problems: [] };
  const problem = `The statusline fails. ${failure ?? "It draws nothing."}`;
  return { problems: [{ problem, ...REINSTALL }] };
}

// A real hook or render may load a handoff, move a login or start a usage request, so each runs in an empty home.
async function runInEmptyHome(
  ctx: Context,
  command: string[],
  input: object,
): Promise<{ stdout: string; failure?: string }> {
  using home = scratchFolder(ctx);
  const inside = { ...ctx, paths: resolvePaths(home.path, {}) };
  // A background refresh would outlive the folder.
  using _refresh = await acquireMutex(inside, LAUNCH_MUTEX);
  const env = { HOME: home.path, PATH: ctx.env.PATH };
  const stdin = JSON.stringify({ session_id: "doctor", cwd: home.path, ...input });
  try {
    const { code, stdout, stderr, timedOut } = await run(ctx, command, { env, stdin, timeoutMs: 30 * SECOND });
    if (code === 0) return { stdout, failure: recentFailures(inside, 0)[0]?.message };
    return { stdout, failure: timedOut ? "It gave no answer in 30 s." : stderr.trim() || `Its exit code was ${code}.` };
  } catch (error) {
    return { stdout: "", failure: describeError(error) };
  }
}
