// Which limits the model should hear about, given what it has been told.

import { isSameReset, type Window } from "../../../accounts/usage/usage.ts";
import { isSameLimit, type Limit } from "../../../clients/claude/limits.ts";

const MARKS: Record<Limit["kind"], number[]> = {
  model: [75, 90, 100],
  weekly: [85, 95, 100],
  five_hour: [90, 100],
};

/** The highest mark of each limit that a session has been told of, as its `percent`. */
export type Told = { account: string; marks: Limit[] };

export type News = { told: Told; crossed: Window[]; hasCleared: boolean };

// Sources disagree by a point or two, which must not read as relief and then as a new crossing.
const RELIEF_POINTS = 5;

export function pressureNews(account: string, windows: Window[], before: Told | undefined): News {
  const earlier = before?.account === account ? before.marks : [];
  const crossed: Window[] = [];
  const marks = windows.flatMap((window): Limit[] => {
    const { kind, model, resetsAt } = window;
    const known = earlier.find((mark) => isSameLimit(mark, window) && stillStands(mark, window));
    const percent = MARKS[kind].findLast((mark) => window.percent >= mark) ?? 0;
    if (percent <= (known?.percent ?? 0)) return known ? [known] : [];
    crossed.push(window);
    return [{ kind, model, percent, resetsAt }];
  });
  // With no figures, nothing is known to have cleared.
  if (before && windows.length === 0) return { told: before, crossed, hasCleared: false };
  return { told: { account, marks }, crossed, hasCleared: marks.length === 0 && Boolean(before?.marks.length) };
}

function stillStands(mark: Limit, window: Window): boolean {
  const isUndated = mark.resetsAt === undefined || window.resetsAt === undefined;
  const isRelieved = window.percent < Math.min(...MARKS[window.kind]) - RELIEF_POINTS;
  return (isUndated || isSameReset(mark.resetsAt, window.resetsAt)) && !isRelieved;
}
