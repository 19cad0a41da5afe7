// The latest version seen, and the statusline's badge for it.
import { version } from "../../../package.json";
import type { Context } from "../../core/context.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import type { Paint } from "../../core/text.ts";

export function updateText(ctx: Context, paint: Paint): string | undefined {
  const latest = notedLatest(ctx);
  return latest && !isCheckOff(ctx) && isNewer(latest) ? paint("cyan", `⬆ overkit ${latest} available`) : undefined;
}

export function notedLatest(ctx: Context): string | undefined {
  return readNote<{ version: string }>(ctx, "update", "latest")?.version;
}

export function noteLatest(ctx: Context, latest: string): void {
  writeNote(ctx, "update", "latest", { version: latest });
}

export function isNewer(offered: string): boolean {
  return offered !== version && Bun.semver.order(offered, version) > 0;
}

export function isCheckOff(ctx: Context): boolean {
  return !["", "0"].includes(ctx.env.OVERCLAUDE_NO_UPDATE_CHECK ?? "");
}
