import { glanceAtPayer } from "../../../accounts/usage/payer.ts";
import { currentWindows } from "../../../accounts/usage/usage.ts";
import type { HookInput, HookReply } from "../../../clients/claude/hook-protocol.ts";
import type { Context } from "../../../core/context.ts";
import { deleteNote, readNote, writeNote } from "../../../core/notes.ts";
import { pressureNews, type Told } from "./pressure.ts";

const TOPIC = "usage-told";

/** One line for the model when its account crosses a mark, one when the pressure clears, and otherwise nothing. */
export default async function tellModel(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  // Compaction drops the line from the context, so the next prompt says it again.
  if (input.source === "compact") deleteNote(ctx, TOPIC, input.session_id);
  // A typed command may be answered with no model call, and the line would be lost.
  if (input.hook_event_name !== "UserPromptSubmit" || input.prompt?.startsWith("/")) return undefined;
  const payer = glanceAtPayer(ctx);
  if (!payer) return undefined;
  const { account, usage } = payer;
  const windows = currentWindows(usage, ctx.now());
  const before = readNote<Told>(ctx, TOPIC, input.session_id);
  const news = pressureNews(account.id, windows, before);
  if (news.crossed.length === 0 && Bun.deepEquals(news.told.marks, before?.marks ?? [])) return undefined;
  const { usageLine } = await import("./usage-line.ts");
  const context = usageLine(ctx, account, news);
  if (context === undefined && news.crossed.length > 0) return undefined;
  writeNote(ctx, TOPIC, input.session_id, news.told);
  return context === undefined ? undefined : { context };
}
