// A system scheduler runs one command every minute. Each is controlled through its own command-line tool.

import { join } from "node:path";
import type { Context } from "../core/context.ts";
import { KitError } from "../core/errors.ts";
import { leadsTo } from "../core/files.ts";
import { commandError, findProgram, type RunResult, run } from "../core/subprocess.ts";
import { shellQuote } from "../core/text.ts";
import { SECOND } from "../core/time.ts";

export type Scheduler = {
  name: string;
  isAvailable(ctx: Context): Promise<boolean>;
  /** Each file that must be in place before `register`, by path. */
  files(ctx: Context, command: string[]): Record<string, string>;
  register(ctx: Context, command: string[]): Promise<void>;
  isRegistered(ctx: Context, command: string[]): Promise<boolean>;
  /** Comes before the files are deleted. It does no harm when nothing is registered. */
  unregister(ctx: Context): Promise<void>;
};

const NOT_INSTALLED: RunResult = { code: 127, stdout: "", stderr: "it is not installed", timedOut: false };

export async function runTool(ctx: Context, [name = "", ...args]: string[], stdin?: string): Promise<RunResult> {
  const program = findProgram(ctx, name);
  if (!program) return NOT_INSTALLED;
  // Some answers are told apart only by their English wording.
  return await run(ctx, [program, ...args], { stdin, env: { ...ctx.env, LC_ALL: "C" }, timeoutMs: 20 * SECOND });
}

async function succeeds(ctx: Context, command: string[]): Promise<boolean> {
  return (await runTool(ctx, command)).code === 0;
}

async function runToolOrThrow(ctx: Context, command: string[], stdin?: string): Promise<void> {
  const result = await runTool(ctx, command, stdin);
  if (result.code !== 0) throw commandError(command.join(" "), result);
}

const AGENT_LABEL = "dev.overkit.tick";
const BOOTSTRAP_TRIES = 10;
const LAUNCHD_DOMAIN = `gui/${process.getuid?.()}`;

/** A launch agent. It runs in the user's login session, where the keychain is open. */
export const launchd: Scheduler = {
  name: "launchd",
  isAvailable: (ctx) => succeeds(ctx, ["launchctl", "print", LAUNCHD_DOMAIN]),
  files: (ctx, command) => ({ [agentPath(ctx)]: propertyList(command) }),
  async register(ctx) {
    // launchd refuses a label that it has already loaded.
    await launchd.unregister(ctx);
    const bootstrap = ["launchctl", "bootstrap", LAUNCHD_DOMAIN, agentPath(ctx)];
    // `bootout` returns before the agent has gone, and until it has, `bootstrap` fails.
    for (let tries = BOOTSTRAP_TRIES; tries > 1; tries--) {
      if (await succeeds(ctx, bootstrap)) return;
      await Bun.sleep(SECOND / 2);
    }
    await runToolOrThrow(ctx, bootstrap);
  },
  isRegistered: (ctx) => succeeds(ctx, ["launchctl", "print", `${LAUNCHD_DOMAIN}/${AGENT_LABEL}`]),
  unregister: (ctx) => unloadAgent(ctx, AGENT_LABEL),
};

/** It does no harm when no such agent is loaded. */
export async function unloadAgent(ctx: Context, label: string): Promise<void> {
  await runTool(ctx, ["launchctl", "bootout", `${LAUNCHD_DOMAIN}/${label}`]);
}

export function agentsFolder(ctx: Context): string {
  return join(ctx.paths.home, "Library/LaunchAgents");
}

function agentPath(ctx: Context): string {
  return join(agentsFolder(ctx), `${AGENT_LABEL}.plist`);
}

// AbandonProcessGroup lets a worker that a tick starts, which may be renewing a login, outlive the tick.
// With any other ProcessType, launchd throttles the CPU and disk use of night jobs.
function propertyList(command: string[]): string {
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>
  <string>${AGENT_LABEL}</string>
  <key>ProgramArguments</key>
  <array>
${command.map((word) => `    <string>${Bun.escapeHTML(word)}</string>`).join("\n")}
  </array>
  <key>StartInterval</key>
  <integer>60</integer>
  <key>ProcessType</key>
  <string>Interactive</string>
  <key>AbandonProcessGroup</key>
  <true/>
</dict>
</plist>
`;
}

const SYSTEMCTL = ["systemctl", "--user"];
const TIMER = "overkit-tick.timer";

const TIMER_UNIT = `[Unit]
Description=overkit's background tasks, every minute

[Timer]
OnCalendar=minutely
AccuracySec=10s

[Install]
WantedBy=timers.target
`;

/** A systemd user timer and the service that it starts. */
export const systemd: Scheduler = {
  name: "systemd",
  // Containers and WSL often have systemctl with no user manager behind it.
  isAvailable: (ctx) => succeeds(ctx, [...SYSTEMCTL, "show-environment"]),
  files: (ctx, command) => ({
    [join(ctx.paths.userConfig, "systemd/user/overkit-tick.service")]: serviceUnit(command),
    [join(ctx.paths.userConfig, "systemd/user", TIMER)]: TIMER_UNIT,
  }),
  async register(ctx) {
    await runToolOrThrow(ctx, [...SYSTEMCTL, "daemon-reload"]);
    await runToolOrThrow(ctx, [...SYSTEMCTL, "enable", "--now", TIMER]);
  },
  isRegistered: (ctx) => succeeds(ctx, [...SYSTEMCTL, "is-active", TIMER]),
  async unregister(ctx) {
    // `disable --now` would not stop a timer whose file has gone.
    for (const verb of ["stop", "disable"]) await runTool(ctx, [...SYSTEMCTL, verb, TIMER]);
  },
};

function serviceUnit(command: string[]): string {
  // systemd refuses a program whose own path holds a quote, but takes any argument.
  const words = ["-c", 'exec "$0" "$@"', ...command].map(unitQuote);
  return `[Unit]
Description=overkit's background tasks

[Service]
Type=oneshot
ExecStart=/bin/sh ${words.join(" ")}
# A worker that a tick starts may be renewing a login, and must outlive the tick.
KillMode=process
StandardOutput=null
LogLevelMax=notice
`;
}

function unitQuote(word: string): string {
  return `"${word.replace(/["\\]/g, "\\$&").replace(/[%$]/g, "$&$&")}"`;
}

const CRON_MARK = "# overkit tick";
const OWN_LINES = new RegExp(`^[^#\\n].* ${CRON_MARK}[ \\t\\r]*(\\n|$)`, "gm");

/** One line in the user's crontab. Every other line is kept as it is. */
export const cron: Scheduler = {
  name: "cron",
  isAvailable: async (ctx) => findProgram(ctx, "crontab") !== undefined,
  files: () => ({}),
  async register(ctx, command) {
    const others = (await readCrontab(ctx)).replace(OWN_LINES, "");
    await runToolOrThrow(ctx, ["crontab", "-"], `${others}${/[^\n]$/.test(others) ? "\n" : ""}${cronLine(command)}\n`);
  },
  isRegistered: async (ctx, command) => (await readCrontab(ctx)).split(/\r?\n/).includes(cronLine(command)),
  async unregister(ctx) {
    const table = findProgram(ctx, "crontab") ? await readCrontab(ctx) : "";
    const others = table.replace(OWN_LINES, "");
    if (others !== table) await runToolOrThrow(ctx, ["crontab", others === "" ? "-r" : "-"], others);
  },
};

export function cronLine(command: string[]): string {
  // cron ends the command at a bare %. Outside quotes, \% also suits the crons that leave the backslash in.
  const words = command.map((word) => word.split("%").map(shellQuote).join("\\%"));
  return `* * * * * ${words.join(" ")} >/dev/null 2>&1 ${CRON_MARK}`;
}

// A table that could not be read must never be taken for an empty one, and then written over.
async function readCrontab(ctx: Context): Promise<string> {
  const command = ["crontab", "-l"];
  const result = await runTool(ctx, command);
  if (result.code !== 0 && !/no crontab for|can't open .*No such file/.test(result.stderr)) {
    throw commandError(command.join(" "), result);
  }
  if (!result.stdout.includes("\uFFFD")) return result.stdout;
  throw new KitError("ConfigError", "Your crontab is not UTF-8, so it was left alone.", "Fix it with: crontab -e");
}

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
