// The rows about the accounts that the session is not on.

import { accountName, needsRelogin } from "../../accounts/logins/account.ts";
import { excludedModel, quotaLeft } from "../../accounts/usage/quota.ts";
import type { Metered } from "../../accounts/usage/record.ts";
import { currentWindows, isRefused, windowLabel } from "../../accounts/usage/usage.ts";
import { joined, truncate } from "../../core/text.ts";
import { type Canvas, fitRow, outlook, percentage, staleness, warning, weeklyReset } from "./figures.ts";

type Graded = Metered & { grade: (typeof GRADES)[number]; room: number };

const GRADES = ["with room", "unknown", "full", "without this model", "⚠ relogin", "disabled"] as const;

/** One row for each account. With too few `rows`, it shows those with most room for `model` and counts the rest. */
export function accountRows(
  canvas: Canvas,
  accounts: Metered[],
  { rows, model }: { rows: number; model?: string },
): string[] {
  if (accounts.length <= rows) return accounts.map((one) => accountRow(canvas, one));
  const ranked = accounts
    .map((one) => graded(one, model, canvas.now))
    .sort((one, other) => GRADES.indexOf(one.grade) - GRADES.indexOf(other.grade) || other.room - one.room);
  return [...ranked.slice(0, rows - 1).map((one) => accountRow(canvas, one)), countRow(canvas, ranked.slice(rows - 1))];
}

function accountRow(canvas: Canvas, { account, usage }: Metered): string {
  const { paint, now } = canvas;
  const windows = needsRelogin(account, now) ? [] : currentWindows(usage, now);
  const alert = warning(canvas, account, usage);
  const nothingKnown = account.kind === "apiKey" ? "API key" : "usage unknown";
  return fitRow(canvas, ["date", "outlook", "reset", "minutes", "fiveHourReset", "longName", "models"], (shows) => {
    const figures = windows
      .filter(({ kind }) => kind !== "model" || shows("models"))
      .map((one) => joined(" ", [windowLabel(one), percentage(paint, one.percent), outlook(canvas, one, shows)]));
    return joined(" ", [
      `${paint("dim", "↳")} ${truncate(accountName(account), shows("longName") ? 60 : 12)} [${account.number}]`,
      account.disabled && paint("dim", "disabled"),
      alert,
      figures.join(paint("dim", " · ")) || (!alert && paint("dim", nothingKnown)),
      shows("reset") && weeklyReset(canvas, windows, shows("date")),
      windows.length > 0 && staleness(canvas, usage),
    ]);
  });
}

function countRow(canvas: Canvas, rest: Graded[]): string {
  const { paint } = canvas;
  return fitRow(canvas, ["disabled", "without this model", "unknown", "full", "with room", "⚠ relogin"], (shows) => {
    const counts = GRADES.filter(shows).map((grade) => {
      const count = rest.filter((one) => one.grade === grade).length;
      return count > 0 && paint(grade === "⚠ relogin" ? "red" : "dim", `${count} ${grade}`);
    });
    return joined(paint("dim", " · "), [`${paint("dim", "↳")} ${rest.length} more`, ...counts]);
  });
}

function graded(metered: Metered, model: string | undefined, now: number): Graded {
  const { account, usage } = metered;
  const room = isRefused(usage, model, now) ? 0 : quotaLeft(metered, { model, now })?.untilLimit;
  const grade =
    (account.disabled && "disabled") ||
    (needsRelogin(account, now) && "⚠ relogin") ||
    (excludedModel(metered, model) && "without this model") ||
    (room === 0 && "full") ||
    (room === undefined ? "unknown" : "with room");
  return { account, usage, grade, room: room ?? 0 };
}
