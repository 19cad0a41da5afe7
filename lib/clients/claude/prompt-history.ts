// Claude Code 2.1.358 appends whatever is typed at its prompt to <profile>/history.jsonl.
import * as v from "valibot";
import { parseJson } from "../../core/json.ts";
import { lastLinesWith } from "../../core/lines.ts";
import type { Session } from "./sessions.ts";

const SEARCHED_BYTES = 8 * 1024 * 1024;

const Row = v.object({ display: v.string(), timestamp: v.number(), sessionId: v.string() });

/** When the command was last typed in this session. */
export function lastTypedAt({ profile, sessionId }: Session, command: string): number | undefined {
  for (const line of lastLinesWith(`${profile.dir}/history.jsonl`, [command], SEARCHED_BYTES)) {
    const row = parseJson(Row, line);
    if (row?.sessionId === sessionId && row.display.startsWith(command)) return row.timestamp;
  }
  return undefined;
}
