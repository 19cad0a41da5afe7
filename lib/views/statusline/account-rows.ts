// The rows about the accounts that the session is not on.
import { accountName, needsRelogin } from "../../accounts/logins/account.ts";
import { excludedModel, quotaLeft } from "../../accounts/usage/quota.ts";
import type { Metered } from "../../accounts/usage/record.ts";
import { currentWindows, isRefused, windowLabel } from "../../accounts/usage/usage.ts";
import { fit, joined } from "../../core/fit.ts";
import { truncate } from "../../core/text.ts";
import { type Canvas, outlook, percentage, staleness, warning, weeklyReset } from "./phrases.ts";

type Graded = Metered & { grade: (typeof GRADES)[number]; room: number };

const GRADES = ["with room", "unknown", "full", "without this model", "⚠ relogin", "disabled"] as const;

/** A row for each account if there are that many `rows`. If not, those with most room for `model`, and a tally. */
export function accountRows(
  canvas: Canvas,
  accounts: Metered[],
  { rows, model }: { rows: number; model?: string },
): string[] {
  if (accounts.length <= rows) return accounts.map((one) => accountRow(canvas, one));
  const ranked = accounts
    .map((one) => graded(one, model, canvas.now))
    .sort((one, other) => GRADES.indexOf(one.grade) - GRADES.indexOf(other.grade) || other.room - one.room);
  return [...ranked.slice(0, rows - 1).map((one) => accountRow(canvas, one)), tallyRow(canvas, ranked.slice(rows - 1))];
}

function accountRow(canvas: Canvas, { account, usage }: Metered): string {
  const { paint, width, now } = canvas;
  const windows = needsRelogin(account, now) ? [] : currentWindows(usage, now);
  const alert = warning(canvas, account, usage);
  const nothingKnown = account.kind === "apiKey" ? "API key" : "usage unknown";
  return fit(width, ["date", "outlook", "reset", "freeing", "longName", "models"], (shows) => {
    const figures = windows
      .filter(({ kind }) => kind !== "model" || shows("models"))
      .map((window) =>
        joined(" ", [
          windowLabel(window),
          percentage(canvas, window.percent),
          shows(window.percent >= 100 ? "freeing" : "outlook") && outlook(canvas, window),
        ]),
      );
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

function tallyRow({ paint, width }: Canvas, rest: Graded[]): string {
  return fit(width, ["disabled", "without this model", "unknown", "full", "with room", "⚠ relogin"], (shows) => {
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
