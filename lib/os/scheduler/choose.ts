// Chooses the scheduler to use on this machine.

import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { leadsTo } from "../../core/files.ts";
import { findProgram, run } from "../../core/subprocess.ts";
import { SECOND } from "../../core/time.ts";
import { cron } from "./cron.ts";
import { launchd } from "./launchd.ts";
import type { Scheduler } from "./scheduler.ts";
import { systemd } from "./systemd.ts";

export type SchedulerChoice = { scheduler: Scheduler } | { scheduler?: undefined; whyNone: string };

/** The one that OVERKIT_SCHEDULER names, else the one `inUse`, which an ssh session may not see, else the best here. */
export async function chooseScheduler(ctx: Context, inUse?: string): Promise<SchedulerChoice> {
  const asked = ctx.env.OVERKIT_SCHEDULER;
  if (asked === "none") return { whyNone: "OVERKIT_SCHEDULER is none" };
  if (asked && !schedulerNamed(asked)) {
    throw new KitError("ConfigError", `OVERKIT_SCHEDULER must be launchd, systemd, cron or none, not "${asked}".`);
  }
  if (!(await mayChangeSchedule(ctx))) return { whyNone: "HOME is not your account's own home folder" };
  const settled = schedulerNamed(asked || inUse);
  if (settled) return { scheduler: settled };
  // On macOS a cron job cannot open the keychain.
  const usual = ctx.platform === "darwin" ? [launchd] : [systemd, cron];
  for (const scheduler of usual) if (await scheduler.isAvailable(ctx)) return { scheduler };
  return { whyNone: `there is no ${usual.map(({ name }) => name).join(" or ")} for your account` };
}

export function schedulerNamed(name: string | undefined): Scheduler | undefined {
  return [launchd, systemd, cron].find((scheduler) => scheduler.name === name);
}

/** A schedule belongs to the account and not to HOME, so a trial in another home would replace the real entry. */
export async function mayChangeSchedule(ctx: Context): Promise<boolean> {
  return schedulerNamed(ctx.env.OVERKIT_SCHEDULER) !== undefined || (await isAccountHome(ctx));
}

// os.homedir() and os.userInfo() may answer from $HOME, so the account database is asked directly.
async function isAccountHome(ctx: Context): Promise<boolean> {
  const getent = findProgram(ctx, "getent");
  const lookUp =
    ctx.platform === "darwin" ? ["/usr/bin/id", "-P"] : getent && [getent, "passwd", `${process.getuid?.()}`];
  if (!lookUp) return false;
  const home = (await run(ctx, lookUp, { timeoutMs: 10 * SECOND })).stdout.split(":").at(-2);
  return leadsTo(home ?? "", ctx.paths.home);
}
