// How a sign-in that was started from a session has ended, for whoever has no desktop notifications.
import type { Context } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { HOUR, hasElapsed } from "../../core/time.ts";

export function recordSignIn(ctx: Context, text: string): void {
  writeNote(ctx, "sign-in", "last", { text, at: ctx.now() });
}

export function recentSignIn(ctx: Context, since = 0): string | undefined {
  const news = readNote<{ text: string; at: number }>(ctx, "sign-in", "last");
  return news && news.at >= since && !hasElapsed(news.at, HOUR, ctx.now()) ? news.text : undefined;
}
