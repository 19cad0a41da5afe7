// The fleet's row in the statusline.
import type { Context } from "../../core/context.ts";
import { deleteNote, readNote, writeNote } from "../../core/notes.ts";
import { type Paint, plural } from "../../core/text.ts";
import { formatAge, hasElapsed, MINUTE } from "../../core/time.ts";

type Tally = { at: number; machines: number; answering: number; sessions: number };

const STALE_AFTER = 30 * MINUTE;

export function fleetText(ctx: Context, paint: Paint): string | undefined {
  const tally = readNote<Tally>(ctx, "fleet", "tally");
  if (!tally) return undefined;
  const { at, machines, answering, sessions } = tally;
  const age = hasElapsed(at, STALE_AFTER, ctx.now()) ? ` · ${formatAge(ctx.now() - at)} ago` : "";
  const text = `↳ fleet ${answering}/${plural(machines, "machine")} · ${plural(sessions, "session")}${age}`;
  return paint(answering < machines ? "yellow" : "dim", text);
}

export function writeTally(ctx: Context, tally: Tally): void {
  if (tally.machines > 0) writeNote(ctx, "fleet", "tally", tally);
  else deleteNote(ctx, "fleet", "tally");
}
