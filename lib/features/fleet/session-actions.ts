// Reading and stopping a session on another machine, for the shell and for /swap remote.
import type { Context } from "../../core/context.ts";
import type { Paint } from "../../core/text.ts";
import { ask } from "../../services/remote/ask.ts";
import { type Remark, STOP } from "./requests/sessions.ts";

export const USUAL_REMARKS = 20;

export function renderRemarks(remarks: Remark[], paint: Paint): string {
  const lines = remarks.map(({ from, text }) => `${paint("bold", from === "user" ? "You:" : "Claude:")} ${text}`);
  return lines.join("\n\n") || "Nothing has been said yet.";
}

/** Returns what to tell the user. */
export async function stopSession(ctx: Context, host: string, session: string | undefined): Promise<string> {
  const { id, name } = await ask(ctx, host, STOP, { session });
  return `Stopped "${name}". To go on with it: fleet remote attach ${host} ${id}`;
}
