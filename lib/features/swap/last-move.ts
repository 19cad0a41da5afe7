// The last automatic move, which the statusline shows for a few minutes.
import { callerProfile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import type { Paint } from "../../core/text.ts";
import { hasElapsed, MINUTE } from "../../core/time.ts";

/** The accounts are given by their names. */
type LastMove = { from: string; to: string; at: number };

const TOPIC = "last-move";
const SHARED = "default";
const SHOWN_FOR = 5 * MINUTE;

/** With `pid`, only that client has moved. Otherwise the default profile has. */
export function noteMove(ctx: Context, from: string, to: string, pid?: number): void {
  writeNote(ctx, TOPIC, String(pid ?? SHARED), { from, to, at: ctx.now() });
}

/** The last move of the calling client alone, from one home to another. */
export function readOwnMove(ctx: Context): LastMove | undefined {
  return ctx.env.CLAUDE_PID ? readNote<LastMove>(ctx, TOPIC, ctx.env.CLAUDE_PID) : undefined;
}

export function lastMoveText(ctx: Context, paint: Paint): string | undefined {
  const move = callerProfile(ctx).isDefault ? readNote<LastMove>(ctx, TOPIC, SHARED) : readOwnMove(ctx);
  return move && !hasElapsed(move.at, SHOWN_FOR, ctx.now()) ? paint("cyan", `⇄ ${move.from} → ${move.to}`) : undefined;
}
