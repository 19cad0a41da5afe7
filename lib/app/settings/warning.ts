// Shows a mistake in config.toml inside a session, where what a hook writes to stderr is never seen.

import { version } from "../../../package.json";
import { type HookInput, type HookReply, isHeadless } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { fileStamp } from "../../core/files.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { firstProblem } from "../../core/settings.ts";
import { oneLine } from "../../core/text.ts";

type Review = { stamp: string; problem?: string };

/** UserPromptSubmit: tells each session once for each version of the file. */
export default async function warnOfSettings(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  const { stamp, problem } = await reviewSettings(ctx);
  if (!problem || isHeadless(ctx, input)) return undefined;
  if (readNote<Review>(ctx, "settings-warned", input.session_id)?.stamp === stamp) return undefined;
  writeNote(ctx, "settings-warned", input.session_id, { stamp });
  return { message: `overkit: ${oneLine(problem)}` };
}

/** Checking loads every feature's settings, so it is done only when the file has changed. */
export async function reviewSettings(ctx: Context): Promise<Review> {
  const stamp = `${version} ${fileStamp(ctx.paths.settings)}`;
  const noted = readNote<Review>(ctx, "settings", "review");
  if (noted?.stamp === stamp) return noted;
  const { SETTINGS } = await import("./table.ts");
  const review = { stamp, problem: firstProblem(ctx, SETTINGS) };
  writeNote(ctx, "settings", "review", review);
  return review;
}
