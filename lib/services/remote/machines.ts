// The machines that the user has added, each by the name that ssh knows it by.
import { realpathSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Account } from "../../accounts/logins/account.ts";
import { INSTANT_SWAP } from "../../accounts/routing/settings.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { readText, writeAtomic } from "../../core/files.ts";
import { formatJson, parseJson } from "../../core/json.ts";
import { requireMutex } from "../../core/mutex.ts";
import { abbreviatePath } from "../../core/paths.ts";
import { numberSetting, readSetting, switchSetting } from "../../core/settings.ts";
import { oneLine, truncate } from "../../core/text.ts";
import { SECOND } from "../../core/time.ts";
import { startWorker } from "../../core/workers.ts";
export const HOST_ARGUMENT = {
  host: { type: "positional", required: true, description: "A machine that `fleet` lists" },
} as const;

export const NO_MACHINES = "No machines have been added. Add one with: fleet add <host>";

export const DEADLINE_SECONDS = numberSetting({
  key: "fleet.deadlineSeconds",
  description: "How long to wait for another machine's answer",
  default: 8,
  min: 1,
  max: 120,
});

export const SPREAD_CAPS = switchSetting({
  key: "fleet.spreadCaps",
  description: "When an account reaches a limit here, move the other machines off it too",
  default: true,
});

const Machines = v.object({ hosts: v.array(v.string()) });

export function readMachines(ctx: Context): string[] {
  const text = readText(machinesPath(ctx));
  const hosts = text === undefined ? [] : parseJson(Machines, text)?.hosts;
  if (hosts) return hosts;
  throw new KitError("ConfigError", `${machinesPath(ctx)} is damaged.`, "Delete it, and run: fleet add <host>");
}

export function requireMachines(ctx: Context): string[] {
  const hosts = readMachines(ctx);
  if (hosts.length > 0) return hosts;
  throw new KitError("ValidationError", NO_MACHINES);
}

export async function changeMachines(ctx: Context, change: (hosts: string[]) => string[]): Promise<void> {
  using _lock = await requireMutex(ctx, "machines", 10 * SECOND, "Another command is changing the list of machines.");
  writeAtomic(machinesPath(ctx), formatJson({ hosts: change(readMachines(ctx)) }));
}

/** Finds an added machine by its whole name or its short one, in any letter case. */
export function resolveMachine(ctx: Context, typed: string): string {
  const hosts = readMachines(ctx);
  const [match, ...others] = matchMachines(hosts, typed);
  if (match && others.length === 0) return match;
  const name = truncate(oneLine(typed), 80);
  if (match) throw new KitError("ValidationError", `"${name}" fits ${[match, ...others].join(" and ")}.`, "Say which.");
  const fix = hosts.length > 0 ? `Choose from: ${hosts.join(", ")}.` : "Add it with: fleet add <host>";
  throw new KitError("ValidationError", `There is no machine "${name}".`, fix);
}

export function matchMachines(hosts: string[], typed: string): string[] {
  const word = typed.toLowerCase();
  const whole = hosts.filter((host) => host.toLowerCase() === word);
  return whole.length > 0 ? whole : hosts.filter((host) => shortName(host).toLowerCase() === word);
}

/** "mini" for me@mini.example.net. An address stays whole. */
export function shortName(host: string): string {
  const name = host.slice(host.indexOf("@") + 1);
  return /^[\d.]+$/.test(name) ? name : (name.split(".")[0] ?? name);
}

function machinesPath(ctx: Context): string {
  return join(ctx.paths.data, "machines.json");
}

/** A folder in the home is the same one relative to the other machine's home. Any other path stays as it is. */
export function folderOnOtherMachine({ paths: { home } }: Context, folder: string): string {
  return abbreviatePath(abbreviatePath(folder, home), realpathSync(home));
}

/** Tells the other machines of a rate limit, in the background. Call it after the refusal has been recorded. */
export function spreadCap(ctx: Context, account: Account, model: string | undefined): void {
  if (readMachines(ctx).length === 0 || !readSetting(ctx, SPREAD_CAPS) || !readSetting(ctx, INSTANT_SWAP)) return;
  startWorker(ctx, "fleet", "report-limit", [account.id, model]);
}
