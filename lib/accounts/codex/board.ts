// An account and its limits, for people and as JSON.
import type { CodexHome } from "../../clients/codex/homes.ts";
import { oneLine, shellQuote, truncate } from "../../core/text.ts";
import { formatAge, formatUpcoming, isoSeconds, MINUTE, WEEK } from "../../core/time.ts";
import type { View } from "../usage/cards.ts";
import { fitMeters, type Gauge, meterLine, remarkLines } from "../usage/cards.ts";
import { runsOutEarly } from "../usage/forecast.ts";
import { STALE_AFTER } from "../usage/usage.ts";
import { isCapped, isSignedIn, type Meter, shownWindows } from "./meter.ts";

export type Card = { account: CodexHome; meter: Meter; isActive: boolean };

export function renderAccount({ account, meter, isActive }: Card, view: View): string {
  const { now, columns, paint } = view;
  const login = meter.login?.state === "ok" ? meter.login : undefined;
  const identity = [login?.email, login?.kind === "apiKey" ? "API key" : login?.plan].filter(Boolean).join(" · ");
  const heading = [
    `${isActive ? paint("green", "●") : paint("dim", "○")} ${paint("bold", oneLine(account.name))}`,
    isActive && paint("green", "active"),
    identity && paint("dim", oneLine(identity)),
  ];
  const gauges = codexGauges(meter, now);
  const layout = view.meters ?? fitMeters(gauges, view);
  const rows = gauges.map((gauge) => truncate(meterLine(gauge, layout, view), columns));
  const trouble = describeTrouble(account, meter, now);
  const nothingKnown = login?.kind === "apiKey" ? "billed by the token" : "usage unknown";
  const remark = trouble ? paint("red", `⚠ ${trouble}`) : rows.length === 0 && paint("dim", nothingKnown);
  const title = truncate(heading.filter(Boolean).join("  "), columns);
  return [title, ...rows, ...(remark ? remarkLines(remark, view) : [])].join("\n");
}

/** One for each line of bars on the card. Rounded down, so that 100% means that the limit has been reached. */
export function codexGauges(meter: Meter, now: number): Gauge[] {
  return shownWindows(meter, now).map(({ label, minutes = 0, percent, resetsAt, readAt }) => ({
    label,
    percent: Math.floor(percent),
    resetsAt,
    runsOutAt: minutes * MINUTE === WEEK ? runsOutEarly({ kind: "weekly", percent, resetsAt, readAt }) : undefined,
    note: now - readAt > STALE_AFTER ? `as of ${formatAge(now - readAt)} ago` : undefined,
  }));
}

/** What would stop a session on the account, if anything is known to. */
export function describeTrouble(account: CodexHome, meter: Meter, now: number): string | undefined {
  if (!isSignedIn(account, meter)) {
    const cause = meter.login?.state === "rejected" ? "login rejected by the server" : "signed out";
    return `${cause} · run: codex-swap login ${shellQuote(oneLine(account.name))}`;
  }
  if (!isCapped(meter, now)) return undefined;
  const until = shownWindows(meter, now).findLast(({ isPlan, percent }) => isPlan && percent >= 100)?.resetsAt;
  return until === undefined ? "at its limit" : `at its limit until ${formatUpcoming(until, now)}`;
}

/** The first four fields are overcodex's. */
export function accountJson({ account, meter, isActive }: Card, now: number): object {
  const login = meter.login?.state === "ok" ? meter.login : undefined;
  return {
    name: account.name,
    codexHome: account.home,
    active: isActive,
    loggedIn: isSignedIn(account, meter),
    login: meter.login?.state ?? "unknown",
    kind: login?.kind ?? null,
    email: login?.email ?? null,
    plan: login?.plan ?? null,
    atLimit: isCapped(meter, now),
    windows: shownWindows(meter, now).map(({ label, minutes, percent, resetsAt, readAt }) => ({
      label,
      minutes: minutes ?? null,
      usedPercent: percent,
      resetsAt: resetsAt === undefined ? null : isoSeconds(resetsAt),
      readAt: isoSeconds(readAt),
    })),
  };
}
