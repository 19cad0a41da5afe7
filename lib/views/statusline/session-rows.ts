// The two rows about the session itself.
import { basename } from "node:path";
import { accountName } from "../../accounts/logins/account.ts";
import { contextPercent } from "../../accounts/usage/gauge.ts";
import { hasFiveHourLimit } from "../../accounts/usage/quota.ts";
import { appliesTo, currentWindows, NO_USAGE, type Window, windowLabel } from "../../accounts/usage/usage.ts";
import type { StatuslineInput } from "../../clients/claude/statusline-input.ts";
import { fit, joined } from "../../core/fit.ts";
import { bar, inThousands, oneLine, plural, pressureStyle, truncate } from "../../core/text.ts";
import type { Checkout } from "./checkout.ts";
import type { Standing } from "./observe.ts";
import { type Canvas, outlook, percentage, staleness, warning, weeklyReset } from "./phrases.ts";

export type Scene = { input: StatuslineInput; standing?: Standing; checkout?: Checkout; sessions: number };

const SHORT_NAME = 16;

export function headRow(canvas: Canvas, { input, standing, checkout, sessions }: Scene): string {
  const { paint, width, now } = canvas;
  const windows = currentWindows(standing?.usage ?? NO_USAGE, now);
  const details = ["date", "sessions", "longNames", "effort", "reset", "folder", "model", "branch"] as const;
  return fit(width, details, (shows) => {
    const name = (text: string): string => truncate(oneLine(text).trim(), shows("longNames") ? 60 : SHORT_NAME);
    const { modelName, effort, cwd } = input;
    const mark = checkout?.inspection?.isDirty ? paint("yellow", "*") : "";
    return joined(paint("dim", " | "), [
      shows("model") &&
        joined(" ", [modelName && paint("bold", name(modelName)), shows("effort") && effort && `(${name(effort)})`]),
      joined(" ", [
        shows("folder") && cwd && paint("cyan", name(basename(cwd) || cwd)),
        shows("branch") && checkout?.head && `(${name(checkout.head)}${mark})`,
      ]),
      shows("sessions") && sessions > 0 && plural(sessions, "session"),
      !standing && paint("yellow", "⚠ overkit doctor"),
      standing &&
        joined(" ", [
          payerLabel(canvas, standing, name),
          shows("reset") && weeklyReset(canvas, windows, shows("date")),
        ]),
    ]);
  });
}

export function meterRow(canvas: Canvas, { input, standing }: Scene): string {
  const { paint, width, now } = canvas;
  const usage = standing?.usage ?? NO_USAGE;
  const windows = currentWindows(usage, now);
  const account = standing?.payer.account;
  const hasLimits = account ? account.kind !== "apiKey" : windows.length > 0;
  const hasFiveHours = account
    ? hasLimits && hasFiveHourLimit({ account, usage })
    : windows.some(({ kind }) => kind === "five_hour");
  const details = ["longBars", "bars", "otherModels", "outlook", "freeing", "models"] as const;
  return fit(width, details, (shows) => {
    const meter = (label: string, percent: number | undefined): string => {
      if (percent === undefined) return `${label} ${paint("dim", "?")}`;
      const cells = paint(pressureStyle(Math.round(percent)), bar(percent, shows("longBars") ? 10 : 5));
      return `${label} ${shows("bars") ? `[${cells}] ` : ""}${percentage(canvas, percent)}`;
    };
    const limit = (kind: Window["kind"], window = windows.find((one) => one.kind === kind)): string =>
      joined(" ", [
        meter(windowLabel(window ?? { kind }), window?.percent),
        window && shows(window.percent >= 100 ? "freeing" : "outlook") && outlook(canvas, window),
      ]);
    const models = windows.filter(
      (window) => window.kind === "model" && shows(appliesTo(window, input.modelId) ? "models" : "otherModels"),
    );
    const percent = contextPercent(input);
    return joined(paint("dim", " | "), [
      percent === undefined && input.tokens ? `ctx ${inThousands(input.tokens)}` : meter("ctx", percent),
      hasFiveHours && limit("five_hour"),
      hasLimits && limit("weekly"),
      ...models.map((window) => limit("model", window)),
      staleness(canvas, usage),
    ]);
  });
}

function payerLabel(canvas: Canvas, { payer, usage, accounts }: Standing, name: (text: string) => string): string {
  const { account, stranger, source } = payer;
  if (!account) return stranger ? `👤 ${name(stranger)}` : "";
  const place = account.number <= accounts.length ? `${account.number}/${accounts.length}` : account.number;
  return joined(" ", [
    `👤 ${canvas.paint("bold", name(accountName(account)))} [${place}]`,
    source !== "live" && canvas.paint("dim", "pinned"),
    warning(canvas, account, usage),
  ]);
}
