// Run inside a throwaway home: what a year of use leaves behind, or with `new` just one of each thing for a verb to act
// on.

import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Account } from "../../lib/accounts/logins/account.ts";
import { accountRef, logMove } from "../../lib/accounts/logins/moves.ts";
import { readRoster } from "../../lib/accounts/logins/roster.ts";
import { STATE } from "../../lib/accounts/logins/state.ts";
import { type Context, runMain } from "../../lib/core/context.ts";
import { type DatabaseSpec, openDatabase } from "../../lib/core/database.ts";
import { failureLog } from "../../lib/core/failures.ts";
import { writeNote } from "../../lib/core/notes.ts";
import { DAY, HOUR, WEEK } from "../../lib/core/time.ts";
import { ARTIFACTS, addToSession, putArtifact } from "../../lib/features/artifacts/catalog.ts";
import { clearMarker, HANDOFFS, savePackage, updateHandoff } from "../../lib/features/handoff/store.ts";
import { newJobId } from "../../lib/features/overnight/job.ts";
import { insertJobs, QUEUE } from "../../lib/features/overnight/queue.ts";
import { mappingTo } from "../../lib/features/projects/assign.ts";
import { writeMapping } from "../../lib/features/projects/mappings.ts";
import { LEDGER, ledgerDatabase, SLOT } from "../../lib/features/spend/ledger.ts";
import { HERD, insertAgent, logPath } from "../../lib/features/subagents/store.ts";
import { openLog } from "../../lib/services/runner/log.ts";
import { replyRow } from "../../test/support/transcripts.ts";

const YEAR = 365 * DAY;
// The client keeps transcripts this long, as overkit does notes and subagents.
const MONTH = 29 * DAY;
const PROJECTS = 60;
const WORDS = "fix the flaky upload test and explain why retries of café 日本語 parser fail in release builds".split(
  " ",
);

/** One made-up event. The last of its kind has the index 0. */
type Event = { index: number; at: number; account: Account; folder: string; session: string };

type Kind = { count: number; span: number; database?: DatabaseSpec; add(ctx: Context, event: Event): unknown };

const KINDS: Kind[] = [
  { count: 11_000, span: YEAR, database: STATE, add: addMove },
  { count: 10_000, span: 2 * WEEK, database: STATE, add: addReading },
  { count: 3650, span: YEAR, database: HANDOFFS, add: addPackage },
  { count: 3650, span: YEAR, database: ARTIFACTS, add: addArtifact },
  { count: 3000, span: MONTH, database: HERD, add: addSubagent },
  { count: 5000, span: YEAR, database: QUEUE, add: addJob },
  { count: 50, span: DAY, database: QUEUE, add: addQueuedJob },
  { count: 100_000, span: YEAR, database: LEDGER, add: addTotal },
  { count: 3000, span: MONTH, add: addEndedSession },
  { count: 2000, span: MONTH, add: addFailure },
  { count: PROJECTS, span: YEAR, add: addMapping },
];

const below = (limit: number): number => Math.floor(Math.random() * limit);
const prose = (most: number): string =>
  Array.from({ length: 2 + below(most) }, () => WORDS[below(WORDS.length)]).join(" ");

function addMove(ctx: Context, { at, account, index, folder }: Event): void {
  const subject = index % 3 === 2 ? folder : undefined;
  logMove(ctx, { at, from: accountRef(account), to: accountRef(account), trigger: "cap", reason: prose(10), subject });
}

function addReading(ctx: Context, { at, account }: Event): void {
  const row = [account.id, Math.floor(at), Math.floor((90 * (at % (168 * HOUR))) / (168 * HOUR))];
  openDatabase(ctx, STATE).run("INSERT OR IGNORE INTO readings VALUES (?, 'weekly', ?, ?, NULL, 0)", row);
}

function addPackage(ctx: Context, { at, folder, session }: Event): void {
  const content = { goal: prose(12), lead: "", sections: [{ heading: "Next steps", text: prose(400) }] };
  const handoff = savePackage(ctx, content, { folder, client: "claude", from: session, holders: [] }, at);
  updateHandoff(ctx, handoff, { state: "loaded", to: crypto.randomUUID() });
}

function addArtifact(ctx: Context, { at, account, folder, session, index }: Event): void {
  const key = crypto.randomUUID();
  const texts = { title: prose(6), description: prose(20), source: join(folder, `page-${index}.html`) };
  const artifact = { key, url: `https://claude.ai/artifact/${key}`, at, folder, ...texts, isOwnerInferred: false };
  addToSession(ctx, session, putArtifact(ctx, { ...artifact, owner: accountRef(account) }, [`Code${index}`]));
}

function addSubagent(ctx: Context, { at, account, folder, session, index }: Event): void {
  const party = { id: account.id, number: account.number, email: account.email, alias: account.alias };
  const id = crypto.randomUUID();
  insertAgent(ctx, {
    ...{ id, name: `agent-${index}`, cwd: folder, model: "sonnet", summary: prose(30), outcome: "done" },
    ...{ account: party, servedBy: [party], reach: { pools: ["personal"], only: [party.id] } },
    ...{ grant: { mode: "manual", flags: [] }, createdAt: at, updatedAt: at },
    parent: { pid: 1, sessionId: session },
  });
  if (index === 0) openLog(ctx, logPath(ctx, id)).add("task", prose(2000));
}

function addJob(ctx: Context, { at, account, session, index }: Event): void {
  const id = index < 2 ? `${newJobId(at).slice(0, -6)}${index === 0 ? "d0d0d0" : "fa11ed"}` : newJobId(at);
  const status = index === 1 ? "failed" : "done";
  const report = join(ctx.paths.home, ".overnight/results", `${id}.md`);
  const run = { sessionId: session, attempts: 1, servedBy: [{ id: account.id, name: account.email }], report };
  insertJobs(ctx, [{ id, prompt: prose(60), status, createdAt: at, endedAt: at, ...run }]);
  if (index < 100) write(report, prose(1000));
}

function addQueuedJob(ctx: Context, { at, session }: Event): void {
  insertJobs(ctx, [
    { id: newJobId(at), prompt: prose(60), status: "queued", createdAt: at, sessionId: session, attempts: 0 },
  ]);
}

function addTotal(ctx: Context, { at, account, folder, index }: Event): void {
  const heading = [Math.floor(at / SLOT), `session-${index >> 4}`, folder, account.id];
  const database = ledgerDatabase(ctx);
  const counts = "900, 9000, 20000, 0, 800000, 0";
  database
    .query(`INSERT INTO totals VALUES (?, ?, 'claude', ?, ?, 'claude-opus-4-6', ?, 0, 0, 0, ${counts}, 10)`)
    .run(index, ...heading);
  database
    .query(`INSERT INTO calls SELECT ?1 * 10 + key, ?1, ?2, ${counts} FROM json_each('[0,0,0,0,0,0,0,0,0,0]')`)
    .run(index, at);
}

function addEndedSession(ctx: Context, { at, folder, session }: Event): void {
  const project = join(ctx.paths.home, ".claude/projects", folder.replace(/\W/g, "-"));
  write(join(project, `${session}.jsonl`), replyRow({ id: session, at, session, cwd: folder, input: 100 }));
  for (const topic of ["gauge", "last-turn", "handoff-offers"]) writeNote(ctx, topic, session, { at });
}

function addFailure(ctx: Context, { at, index }: Event): void {
  if (index > 1) appendFileSync(failureLog(ctx), `${JSON.stringify({ at, where: "hook stop", message: prose(20) })}\n`);
}

function addMapping(ctx: Context, { at, account, index }: Event): void {
  const project = index % 2 === 0 ? `bb:${index}` : join(ctx.paths.home, `elsewhere-${index}`);
  writeMapping(ctx, project, mappingTo(account, "auto", at));
}

function write(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

await runMain(async (ctx, [size]) => {
  if (ctx.env.USER !== "bench") throw new Error("This writes a made-up history into its home. Run: bun run bench");
  const { accounts } = readRoster(ctx);
  for (const { count: most, span, database, add } of KINDS) {
    const count = size === "new" ? 2 : most;
    const addAll = (): void => {
      for (let index = count - 1; index >= 0; index--) {
        // A third of the work is in the folder where the commands will run.
        const folder = join(ctx.paths.home, `project-${index % 3 === 0 ? 0 : below(PROJECTS)}`);
        const [at, account] = [ctx.now() - HOUR - Math.floor((span * index) / count), accounts[below(accounts.length)]];
        if (account) add(ctx, { index, at, account, folder, session: crypto.randomUUID() });
      }
    };
    if (database) openDatabase(ctx, database).transaction(addAll)();
    else addAll();
    if (database) openDatabase(ctx, database).run("PRAGMA wal_checkpoint(TRUNCATE)");
  }
  clearMarker(ctx);
  for (let index = 0; index < (size === "new" ? 1 : 10); index++) {
    mkdirSync(join(ctx.paths.home, `.codex-accounts/codex${index}`), { recursive: true });
  }
  mkdirSync(join(ctx.paths.home, ".codex"));
  return 0;
});
