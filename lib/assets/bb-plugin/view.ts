// Names and wording that the server and the page share.
import type { Account } from "./cswap.ts";
import type { Overview } from "./overview.ts";

export const PROVIDER = "claude-code";

/** The realtime channel on which the page hears that its overview is out of date. */
export const CHANGED = "changed";

export function formatClock(at: number | string): string {
  return new Date(at).toLocaleString("en", {
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
  });
}

export function windowTitle({ label, runsOutAt }: Account["windows"][number]): string {
  return runsOutAt === null ? label : `${label}, runs out ${formatClock(runsOutAt)}`;
}

export function describeRoom({ obstacle, percentLeft }: Account): string {
  return obstacle ?? (percentLeft === null ? "usage unknown" : `${Math.floor(percentLeft)}% left`);
}

export function describeMove({ at, from, to, reason, subject }: Overview["moves"][number]): string {
  const name = (party: typeof from): string => party?.alias ?? party?.email ?? "none";
  return `${formatClock(at)}  ${subject ?? "live account"}: ${name(from)} → ${name(to)}, ${reason}`;
}
