// What was asked, answered and changed in a Claude Code 2.1.358 transcript.
import * as v from "valibot";
import { addFile, addRequest, type Conversation } from "../../core/conversation.ts";
import { lenient, maybeFlag, maybeText, parseEach } from "../../core/json.ts";
import { lastLinesWith, linesWith } from "../../core/lines.ts";

export type TranscriptMessage = { from: "user" | "assistant"; text: string };

const SPEAKERS = ['"type":"user"', '"type":"assistant"', '"queued_command"'];
const SEARCHED_BYTES = 32 * 1024 * 1024;
const EDITING_TOOLS = ["Edit", "MultiEdit", "Write", "NotebookEdit"];

// The client, its hooks and editors add these elements to the user's turns. A user may well write about a
// <command-palette> or a <task-list>, so the names are exact, and an element with no end counts only at the start.
const ADDED_NAME = [
  "system-(?:reminder|note)",
  "(?:local-command|bash)-(?:caveat|input|stdout|stderr|exit-code)",
  "command-(?:name|message|args|contents)",
  "task-notification",
  "(?:teammate|cross-session)-message",
  "(?:user-prompt-submit|session-start)-hook",
  "ide_[a-z_]+",
].join("|");
const ADDED_TEXT = new RegExp(`<(${ADDED_NAME})\\b[^>]*>.*?</\\1>|^<(?:${ADDED_NAME})\\b.*`, "gs");
const CLIENT_NOTICE = /^(\[Request interrupted|\/compact\b|Caveat: The messages below|This session is being continued)/;
const OWN_COMMAND = /^\/(overkit:|(handoff|swap)(\s|$))/;

const ToolInput = v.object({
  file_path: maybeText,
  notebook_path: maybeText,
  todos: lenient(v.array(v.object({ content: v.string(), status: v.string() }))),
  taskId: maybeText,
  subject: maybeText,
  status: maybeText,
});

const Block = v.object({ type: v.string(), text: maybeText, name: maybeText, input: lenient(ToolInput) });

const Content = v.union([v.string(), v.array(Block)]);
const Origin = lenient(v.object({ kind: v.string() }));

const Message = v.object({
  type: v.picklist(["user", "assistant"]),
  uuid: maybeText,
  isSidechain: maybeFlag,
  isMeta: maybeFlag,
  isCompactSummary: maybeFlag,
  isApiErrorMessage: maybeFlag,
  origin: Origin,
  message: v.object({ content: Content }),
  toolUseResult: lenient(v.object({ task: v.object({ id: v.string(), subject: v.string() }) })),
});

type MessageRow = v.InferOutput<typeof Message>;

// What the user types during a turn is recorded as an attachment, with no row of its own.
const MidTurnMessage = v.pipe(
  v.object({
    uuid: maybeText,
    isSidechain: maybeFlag,
    attachment: v.object({
      type: v.literal("queued_command"),
      commandMode: v.optional(v.literal("prompt")),
      prompt: Content,
      origin: Origin,
      isMeta: maybeFlag,
    }),
  }),
  v.transform(({ attachment: { prompt, origin, isMeta }, ...row }): MessageRow => {
    return { ...row, type: "user", origin, isMeta, message: { content: prompt } };
  }),
);

const MessageRow = v.union([Message, MidTurnMessage]);

/** `lastMessageId` is where the open session stands, which the transcript does not show right after a rewind. */
export function readConversation(transcript: string, lastMessageId?: string): Conversation {
  const conversation: Conversation = { requests: [], openTasks: [], files: [] };
  const tasks = new Map<string, string>();
  const rewound = rewoundRows(transcript, lastMessageId);
  for (const row of ownRows(linesWith(transcript, SPEAKERS))) {
    if (row.uuid && rewound.has(row.uuid)) continue;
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

function toolsOf({ message: { content } }: MessageRow): string {
  return typeof content === "string" ? "" : content.flatMap(({ name }) => (name ? [`[${name}]`] : [])).join(" ");
}

function ownRows(lines: Iterable<string>): IteratorObject<MessageRow> {
  return parseEach(MessageRow, lines).filter((row) => !row.isSidechain);
}

// Notifications, peers' messages, commands and their output are all recorded as the user's turns.
function requestOf(row: MessageRow): string | undefined {
  if (row.type !== "user" || row.isMeta || row.isCompactSummary || (row.origin?.kind ?? "human") !== "human") return;
  const { content } = row.message;
  if (typeof content !== "string" && content.some(({ type }) => type === "tool_result")) return;
  const said = textOf(row);
  const typed = commandOf(said) ?? said.replace(ADDED_TEXT, "").trim();
  return CLIENT_NOTICE.test(typed) || OWN_COMMAND.test(typed) ? undefined : typed || undefined;
}

// A command that prompts the model starts with this element. One that the client answers itself starts with its name.
function commandOf(said: string): string | undefined {
  if (!said.startsWith("<command-message>")) return undefined;
  const part = (name: string): string =>
    new RegExp(`<command-${name}>(.*)</command-${name}>`, "s").exec(said)?.[1] ?? "";
  return `${part("name")} ${part("args")}`.trim();
}

function textOf({ message: { content } }: MessageRow): string {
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

// A transcript is a tree: each row names its parent, and a prompt after a rewind starts a new branch beside the old one.
const Link = v.object({
  type: v.string(),
  subtype: maybeText,
  uuid: v.string(),
  parentUuid: maybeText,
  /** A compaction has no parent, and names the row that came before it here. */
  logicalParentUuid: maybeText,
  isSidechain: maybeFlag,
  sourceToolAssistantUUID: maybeText,
});

type Link = v.InferOutput<typeof Link>;

/** The ids of the rows that the user has taken back. The live branch ends at `lastId`, or else at the last row. */
function rewoundRows(transcript: string, lastId?: string): Set<string> {
  const links = [...parseEach(Link, linesWith(transcript, ['"parentUuid"']))].filter((link) => !link.isSidechain);
  const live = liveBranch(links, lastId);
  const rewound = new Set<string>();
  // The results of parallel tool calls are side branches too, so only a prompt begins a rewound one.
  for (const link of links.filter(({ uuid }) => !live.has(uuid))) {
    const isPrompt = link.type === "user" && !link.sourceToolAssistantUUID;
    if (isPrompt || rewound.has(parentOf(link))) rewound.add(link.uuid);
  }
  return rewound;
}

function liveBranch(links: Link[], lastId: string | undefined): Set<string> {
  const positions = new Map(links.map(({ uuid }, index) => [uuid, index] as const).reverse());
  const live = new Set<string>();
  let index = positions.get(lastId ?? "") ?? links.length - 1;
  for (let link = links[index]; link; link = links[index]) {
    live.add(link.uuid);
    const isTyped = link.type === "user" || link.subtype === "local_command";
    if (isTyped && !link.parentUuid) break;
    // Where the parent's line is torn or missing, the branch is taken to go on with the row before.
    index = Math.min(positions.get(parentOf(link)) ?? index, index - 1);
  }
  return live;
}

function parentOf({ parentUuid, logicalParentUuid }: Link): string {
  return parentUuid ?? logicalParentUuid ?? "";
}
