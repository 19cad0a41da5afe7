// Codex 0.177.4 prints no event for a command that its sandbox stops at once. The rollout has the model's script and its output.

import { readSync, statSync } from "node:fs";
import * as v from "valibot";
import { openFile } from "../../core/files.ts";
import { lenient, maybeText, parseJson, parseJsonLines } from "../../core/json.ts";

type RefusedCommand = { command: string; output: string };

const Line = v.object({
  payload: v.object({
    type: v.string(),
    input: maybeText,
    output: lenient(v.array(v.object({ text: maybeText }))),
    item: lenient(v.object({ command: v.array(v.string()) })),
  }),
});

const COMMAND = /\bcmd"?\s*:\s*("(?:[^"\\]|\\.)*")/g;
const DENIAL = /(?:(?!\\n)[^\n"]){0,200}(operation not permitted|permission denied|read-only file system)/i;

/** Follows a rollout as it grows. */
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
  read(): RefusedCommand[] {
    return parseJsonLines(Line, this.newLines()).flatMap(({ payload: { type, input = "", output = [], item } }) => {
      if (type === "custom_tool_call") {
        this.unreported = [...input.matchAll(COMMAND)].flatMap(([, literal]) => parseJson(v.string(), literal) ?? []);
      }
      if (item) this.unreported = this.unreported.filter((command) => command !== item.command.at(-1));
      if (type !== "custom_tool_call_output") return [];
      const denial = DENIAL.exec(output.map(({ text }) => text).join("\n"))?.[0];
      return denial ? this.unreported.splice(0).map((command) => ({ command, output: denial })) : [];
    });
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
