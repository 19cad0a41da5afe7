// A systemd user timer and the service that it starts.
import { join } from "node:path";
import { runTool, runToolOrThrow, type Scheduler, succeeds } from "./scheduler.ts";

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
