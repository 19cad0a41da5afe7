// What a run of `codex exec` does, as events, in Codex 0.177.4.

import { readSync, statSync } from "node:fs";
import * as v from "valibot";
import { redactSecrets } from "../../core/failures.ts";
import { openFile } from "../../core/files.ts";
import { lenient, maybeText, parseJson, parseJsonLines } from "../../core/json.ts";
import type { RunEvent } from "../claude/headless.ts";

const Item = v.object({
  id: v.string(),
  status: maybeText,
  aggregated_output: maybeText,
  type: v.string(),
  text: maybeText,
  command: maybeText,
  query: maybeText,
  changes: lenient(v.array(v.object({ path: v.string() }))),
});
type Item = v.InferOutput<typeof Item>;
const Line = v.object({
  type: v.string(),
  thread_id: maybeText,
  item: lenient(Item),
  error: lenient(v.object({ message: v.string() })),
});

// A failed turn gives its cause only in words.
const LIMIT_REACHED = /usage limit|out of credits|spend cap/i;
const LOGIN_REFUSED = /\b401 Unauthorized|sign in again/i;

/** Reads the output of one process, line by line. */
export class ExecOutput {
  threadId: string | undefined;
  private lastMessage = "";
  private deniedTools: string[] = [];
  private readonly running = new Set<string>();

  /** The events for a command that the sandbox has stopped, unless it is one that has events of its own. */
  refusal(command: string, text: string): RunEvent[] {
    if (this.running.has(command)) return [];
    this.deniedTools = ["Bash"];
    const id = crypto.randomUUID();
    return [
      { type: "reply", text: "", calls: [{ id, name: "Bash", input: { command } }], isSubagent: false },
      { type: "toolResults", results: [{ id, text, isError: true }] },
    ];
  }

  read(json: string): RunEvent[] {
    const { type, thread_id, item, error } = parseJson(Line, json) ?? {};
    this.threadId ??= thread_id;
    if (type === "turn.started") return [{ type: "started", usesApiKey: false }];
    if (type === "turn.completed") {
      return [{ type: "result", text: this.lastMessage, isError: false, isCap: false, deniedTools: this.deniedTools }];
    }
    if (type === "turn.failed") {
      const text = redactSecrets(error?.message ?? "");
      return [
        { type: "failure", isLoggedOut: LOGIN_REFUSED.test(text) },
        { type: "result", text, isError: true, isCap: LIMIT_REACHED.test(text), deniedTools: [] },
      ];
    }
    if (item?.command) this.running[type === "item.started" ? "add" : "delete"](withoutShell(item.command));
    // A command is reported as it starts, so that the log shows one that never ends.
    if (item?.type === "command_execution" && type === "item.started") return [replyWith(item)];
    if (!item || type !== "item.completed") return [];
    if (item.type === "command_execution") {
      const { id, aggregated_output: text = "", status } = item;
      if (status !== "completed" && DENIAL.test(text.slice(-4000))) this.deniedTools = ["Bash"];
      return [{ type: "toolResults", results: [{ id, text, isError: status !== "completed" }] }];
    }
    if (item.type === "agent_message") {
      this.lastMessage = item.text?.trim() ?? "";
      return [{ type: "reply", text: this.lastMessage, calls: [], isSubagent: false }];
    }
    return callsOf(item).length > 0 ? [replyWith(item)] : [];
  }
}

function replyWith(item: Item): RunEvent {
  return { type: "reply", text: "", calls: callsOf(item).map((call) => ({ ...call, id: item.id })), isSubagent: false };
}

// Logs and reports know tools by Claude Code's names.
function callsOf({ type, command, query, changes = [] }: Item): { name: string; input: object }[] {
  if (command !== undefined) return [{ name: "Bash", input: { command: withoutShell(command) } }];
  if (type === "web_search") return [{ name: "WebSearch", input: { query } }];
  return changes.map(({ path }) => ({ name: "Edit", input: { file_path: path } }));
}

// Codex reports `/bin/bash -lc <the command as one quoted word>`.
function withoutShell(line: string): string {
  const word = /^\S+ -l?c (.*)$/s.exec(line)?.[1];
  const unquote = (_: string, single?: string, double?: string): string =>
    single ?? double?.replace(/\\([$`"\\])/g, "$1") ?? "";
  return word?.replace(/'([^']*)'|"((?:[^"\\]|\\.)*)"/gs, unquote) ?? line;
}

const RolloutLine = v.object({
  payload: v.object({
    type: v.string(),
    input: maybeText,
    output: lenient(v.array(v.object({ text: maybeText }))),
    item: lenient(v.object({ command: v.array(v.string()) })),
  }),
});

const COMMAND = /\bcmd"?\s*:\s*("(?:[^"\\]|\\.)*")/g;
const DENIAL = /(?:(?!\\n)[^\n"]){0,200}(operation not permitted|permission denied|read-only file system)/i;

/** Codex prints no event for a command that its sandbox stops at once. This finds those in the rollout as it grows. */
export class RefusedCommands {
  private offset: number;
  private unreported: string[] = [];

  /** Without `fromStart`, the rollout's earlier turns are skipped. */
  constructor(
    private readonly rollout: string,
    fromStart: boolean,
  ) {
    this.offset = fromStart ? 0 : statSync(rollout).size;
  }

  /** Those since the last call. */
  read(): { command: string; output: string }[] {
    return parseJsonLines(RolloutLine, this.newLines()).flatMap(
      ({ payload: { type, input = "", output = [], item } }) => {
        if (type === "custom_tool_call") {
          this.unreported = [...input.matchAll(COMMAND)].flatMap(([, literal]) => parseJson(v.string(), literal) ?? []);
        }
        if (item) this.unreported = this.unreported.filter((command) => command !== item.command.at(-1));
        if (type !== "custom_tool_call_output") return [];
        const denial = DENIAL.exec(output.map(({ text }) => text).join("\n"))?.[0];
        return denial ? this.unreported.splice(0).map((command) => ({ command, output: denial })) : [];
      },
    );
  }

  private newLines(): string {
    const buffer = Buffer.alloc(Math.max(0, statSync(this.rollout).size - this.offset));
    using file = openFile(this.rollout, "r");
    readSync(file.descriptor, buffer, 0, buffer.length, this.offset);
    const end = buffer.lastIndexOf("\n") + 1;
    this.offset += end;
    return buffer.toString("utf8", 0, end);
  }
}
