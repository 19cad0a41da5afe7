// What sessions are called. The ledger keeps Claude Code's titles, which would otherwise go with their transcripts.
import type { Database } from "bun:sqlite";
import { basename, join } from "node:path";
import * as v from "valibot";
import { codexHomes } from "../../clients/codex/homes.ts";
import type { Context } from "../../core/context.ts";
import { withDatabase } from "../../core/database.ts";
import { redactSecrets } from "../../core/failures.ts";
import { parseEach } from "../../core/json.ts";
import { linesWith } from "../../core/lines.ts";
import { LEDGER } from "./ledger.ts";

const LONGEST_TITLE = 120;

/** A row of Codex's session_index.jsonl. A thread's last row has its present name. */
const NamedThread = v.object({ id: v.string(), thread_name: v.string() });

export function saveTitle(database: Database, transcript: string, title: string): void {
  database.query("REPLACE INTO titles VALUES (?, ?)").run(basename(transcript, ".jsonl"), shortened(title));
}

/** By session id. */
export function readTitles(ctx: Context): Map<string, string> {
  const rows = withDatabase(ctx, LEDGER, (database) => database.query("SELECT session, title FROM titles").values());
  const titles = new Map(rows as [string, string][]);
  for (const { home } of codexHomes(ctx)) {
    const threads = parseEach(NamedThread, linesWith(join(home, "session_index.jsonl"), ['"thread_name"']));
    for (const { id, thread_name: name } of threads) titles.set(id, shortened(name));
  }
  return titles;
}

function shortened(title: string): string {
  return redactSecrets(title).trim().slice(0, LONGEST_TITLE).toWellFormed();
}
