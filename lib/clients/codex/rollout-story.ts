// Who started a Codex 0.177.4 thread, and what was asked, answered and changed in it.
import * as v from "valibot";
import { lenient, parseJson } from "../../core/json.ts";
import { linesWith } from "../../core/lines.ts";

export type RolloutStory = { requests: string[]; lastAnswer?: string; files: string[] };

const KEPT_REQUESTS = 30;

const Opening = v.object({ type: v.literal("session_meta"), payload: v.object({ source: v.unknown() }) });
const Completed = v.object({
  payload: v.object({
    type: v.literal("item_completed"),
    item: v.object({
      type: v.string(),
      content: lenient(v.array(v.object({ text: lenient(v.string()) }))),
      changes: lenient(v.record(v.string(), v.unknown())),
    }),
  }),
});

/** Whether a person opened the thread. `codex exec` gives its name as the source, and a subagent gives an object. */
export function isAttended(path: string): boolean {
  const [first] = linesWith(path, ['"session_meta"']);
  const source = parseJson(Opening, first)?.payload.source;
  return typeof source === "string" && source !== "exec" && source !== "mcp";
}

/** `requests` are the first and then the latest, and `files` end with the one changed last. */
export function readRolloutStory(path: string): RolloutStory {
  const requests: string[] = [];
  const files = new Set<string>();
  let lastAnswer: string | undefined;
  for (const line of linesWith(path, ['"UserMessage"', '"AgentMessage"', '"FileChange"'])) {
    const item = parseJson(Completed, line)?.payload.item;
    const text = item?.content
      ?.map((part) => part.text ?? "")
      .join("\n")
      .trim();
    if (item?.type === "UserMessage" && text && requests.push(text) > KEPT_REQUESTS) requests.splice(1, 1);
    if (item?.type === "AgentMessage" && text) lastAnswer = text;
    for (const file of Object.keys(item?.changes ?? {})) {
      files.delete(file);
      files.add(file);
    }
  }
  return { requests, lastAnswer, files: [...files] };
}
