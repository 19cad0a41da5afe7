// A Codex thread hands off, to Codex or to Claude Code.
import { callerAccount } from "../../../clients/codex/homes.ts";
import type { CodexHookReply } from "../../../clients/codex/hook-protocol.ts";
import { readCodexConversation } from "../../../clients/codex/rollout.ts";
import type { Context } from "../../../core/context.ts";
import { describeError } from "../../../core/errors.ts";
import { withFacts } from "../facts.ts";
import { checkPackage, type Package } from "../package.ts";
import { plainPackage } from "../plain.ts";
import { loadedBy, savePackage } from "../store.ts";
import type { Client } from "../succession.ts";
import type { Call } from "./hook.ts";
import { findMention } from "./mention.ts";

export const HOW_TO_GO_ON: Record<Client, string> = {
  codex: "Within 10 minutes, type /new, or start `codex` in this folder on any account, and send a prompt.",
  claude: "Within 10 minutes, start `claude` in this folder.",
};

/** Saves the package in the model's last message. One that falls short goes back to the model, once. */
export async function saveReply(ctx: Context, call: Call, client: Client): Promise<CodexHookReply> {
  const plainly = `For a package built with no model, type: $handoff${client === "claude" ? "-claude" : ""} plain`;
  const text = packageIn(call.last_assistant_message ?? "");
  if (text === undefined) return { message: `That reply holds no handoff package, so nothing was saved. ${plainly}` };
  let content: Package;
  try {
    content = checkPackage(text);
  } catch (error) {
    if (call.stop_hook_active) return { message: `${describeError(error)} ${plainly}` };
    return { block: `${describeError(error)} Reply with the whole package again.` };
  }
  return { message: await save(ctx, call, client, content).catch((error) => `Not saved: ${describeError(error)}`) };
}

export async function savePlain(ctx: Context, call: Call, client: Client): Promise<string> {
  const story = readCodexConversation(call.transcript_path);
  const requests = story.requests.filter((request) => !findMention(request)?.isAlone);
  const content = plainPackage({ ...story, requests, openTasks: [] }, loadedBy(ctx, call.session_id)?.goal);
  return `Built a plain package from the conversation, with no model.\n${await save(ctx, call, client, content)}`;
}

async function save(ctx: Context, call: Call, client: Client, content: Package): Promise<string> {
  const { cwd: folder, session_id: sessionId, transcript_path: transcript } = call;
  const source = { folder, sessionId, transcript, account: `Codex, ${callerAccount(ctx).name}` };
  // No process holds it: under Codex's daemon, a hook cannot tell which terminal it serves.
  const address = { folder, client, from: sessionId, holders: [] };
  const { goal } = savePackage(ctx, await withFacts(ctx, content, source), address);
  return `Saved the handoff "${goal}". ${HOW_TO_GO_ON[client]}`;
}

// A model may put a sentence before the package, or a code fence around it.
function packageIn(reply: string): string | undefined {
  const start = reply.search(/^# +Handoff\b/im);
  if (start < 0) return undefined;
  const fence = /^(`{3,})\w*\s*$/.exec(reply.slice(0, start).trimEnd().split("\n").at(-1) ?? "")?.[1];
  const end = fence ? reply.lastIndexOf(`\n${fence}`) : -1;
  return reply.slice(start, end > start ? end : undefined);
}
