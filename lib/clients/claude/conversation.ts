// What was asked, answered and changed in a Claude Code 2.1.358 transcript.
import * as v from "valibot";
import { addFile, addRequest, type Conversation } from "../../core/conversation.ts";
import { lenient, maybeFlag, maybeText, parseEach } from "../../core/json.ts";
import { lastLinesWith, linesWith } from "../../core/lines.ts";

export type TranscriptMessage = { from: "user" | "assistant"; text: string };

const SPEAKERS = ['"type":"user"', '"type":"assistant"'];
const SEARCHED_BYTES = 32 * 1024 * 1024;
const EDITING_TOOLS = ["Edit", "MultiEdit", "Write", "NotebookEdit"];

const ToolInput = v.object({
  file_path: maybeText,
  notebook_path: maybeText,
  todos: lenient(v.array(v.object({ content: v.string(), status: v.string() }))),
  taskId: maybeText,
  subject: maybeText,
  status: maybeText,
});

const Block = v.object({ type: v.string(), text: maybeText, name: maybeText, input: lenient(ToolInput) });

const Row = v.object({
  type: v.picklist(["user", "assistant"]),
  isSidechain: maybeFlag,
  isMeta: maybeFlag,
  isCompactSummary: maybeFlag,
  isApiErrorMessage: maybeFlag,
  origin: lenient(v.object({ kind: v.string() })),
  message: v.object({ content: v.union([v.string(), v.array(Block)]) }),
  toolUseResult: lenient(v.object({ task: v.object({ id: v.string(), subject: v.string() }) })),
});

type Row = v.InferOutput<typeof Row>;

export function readConversation(transcript: string): Conversation {
  const conversation: Conversation = { requests: [], openTasks: [], files: [] };
  const tasks = new Map<string, string>();
  for (const row of ownRows(linesWith(transcript, SPEAKERS))) {
    addRequest(conversation, requestOf(row));
    if (row.isCompactSummary) conversation.summary = textOf(row);
    if (row.toolUseResult) tasks.set(row.toolUseResult.task.id, row.toolUseResult.task.subject);
    if (row.type !== "assistant" || row.isApiErrorMessage) continue;
    conversation.lastAnswer = textOf(row) || conversation.lastAnswer;
    for (const { name = "", input = {} } of typeof row.message.content === "string" ? [] : row.message.content) {
      trackTasks(tasks, name, input);
      const path = EDITING_TOOLS.includes(name) && (input.file_path ?? input.notebook_path);
      if (path) addFile(conversation, path);
    }
  }
  return { ...conversation, openTasks: [...tasks.values()] };
}

/** Reads no further than it has to. */
export function readFirstRequest(transcript: string): string | undefined {
  return ownRows(linesWith(transcript, SPEAKERS)).map(requestOf).find(Boolean);
}

/** The last things that were said, oldest first. A tool call shows as its name. */
export function readLastMessages(transcript: string, count: number): TranscriptMessage[] {
  const messages: TranscriptMessage[] = [];
  for (const row of ownRows(lastLinesWith(transcript, SPEAKERS, SEARCHED_BYTES))) {
    const said = row.type === "user" ? requestOf(row) : textOf(row) || toolsOf(row);
    if (said && messages.unshift({ from: row.type, text: said }) === count) break;
  }
  return messages;
}

function toolsOf({ message: { content } }: Row): string {
  return typeof content === "string" ? "" : content.flatMap(({ name }) => (name ? [`[${name}]`] : [])).join(" ");
}

function ownRows(lines: Iterable<string>): IteratorObject<Row> {
  return parseEach(Row, lines).filter((row) => !row.isSidechain);
}

// Notifications, peers' messages, commands and their output are all recorded as the user's turns.
function requestOf(row: Row): string | undefined {
  if (row.type !== "user" || row.isMeta || row.isCompactSummary || (row.origin?.kind ?? "human") !== "human") return;
  const said = textOf(row);
  return /^(<(local-command|command|bash|task)-|\[Request interrupted|\/compact\b)/.test(said) ? undefined : said;
}

function textOf({ message: { content } }: Row): string {
  return (typeof content === "string" ? content : content.flatMap((block) => block.text ?? []).join("\n")).trim();
}

function trackTasks(open: Map<string, string>, tool: string, input: v.InferOutput<typeof ToolInput>): void {
  if (tool === "TodoWrite") {
    open.clear();
    for (const { content, status } of input.todos ?? []) if (status !== "completed") open.set(content, content);
  }
  if (tool !== "TaskUpdate" || !input.taskId) return;
  if (input.status === "completed" || input.status === "deleted") open.delete(input.taskId);
  else if (input.subject) open.set(input.taskId, input.subject);
}
