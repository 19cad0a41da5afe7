// The statusline's count of unread results. It reads a note, so that no render opens the queue's database.

import type { Context } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { type Paint, plural } from "../../core/text.ts";

export function noteUnread(ctx: Context, count: number): void {
  writeNote(ctx, "overnight", "unread", { count });
}

export function unreadText(ctx: Context, paint: Paint): string | undefined {
  const count = Number(readNote<{ count: number }>(ctx, "overnight", "unread")?.count);
  return count > 0 ? paint("cyan", `${plural(count, "night result")}: overkit queue review`) : undefined;
}
