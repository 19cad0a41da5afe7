import type { CodexHookReply } from "../../../clients/codex/hook-protocol.ts";

export default async function onCompact(): Promise<CodexHookReply> {
  return {
    message: "Codex is replacing this conversation with a summary. If it loses the thread, type: $handoff plain",
  };
}
