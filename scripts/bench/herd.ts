// The two lists, with 200 entries each.
import { Database } from "bun:sqlite";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Agent } from "../../lib/features/subagents/agent.ts";
import { processStart } from "../../lib/os/processes.ts";
import { makeHome } from "./home.ts";
import { compare, measure, runOnce } from "./measure.ts";
import type { Bench, Result } from "./suite.ts";

const ENTRIES = 200;

export default async function herd(bench: Bench): Promise<Result[]> {
  const { dir, data, env, bin } = await makeHome(bench, 3);
  await runOnce({ command: [bin("ccherd"), "agents"], env });
  using database = new Database(join(data, "herd.db"));
  mkdirSync(join(dir, ".claude/sessions"));
  for (let number = 1; number <= ENTRIES; number++) {
    const agent = madeUpAgent(dir, number);
    database.run("INSERT INTO agents VALUES (?, ?)", [agent.id, JSON.stringify(agent)]);
    writeFileSync(join(dir, `.claude/sessions/${number}.json`), JSON.stringify(madeUpSession(dir, number)));
  }
  database.run("PRAGMA wal_checkpoint(TRUNCATE)");
  const { empty, ...verbs } = await measure({
    sessions: { command: [bin("ccherd"), "sessions"], env, expect: /session-200/ },
    agents: { command: [bin("ccherd"), "agents"], env, expect: /agent-200/ },
    empty: { command: [bench.empty], env },
  });
  return Object.values(verbs).map((verb) =>
    compare(`ccherd ${verb.name}, ${ENTRIES} entries`, "ms CPU", verb, empty, 6),
  );
}

// Each claims to be this process, so that each is checked and found alive.
function madeUpSession(dir: string, number: number): object {
  return {
    ...{ pid: process.pid, procStart: processStart(process.pid), sessionId: crypto.randomUUID(), cwd: dir },
    ...{ kind: "interactive", entrypoint: "cli", name: `session-${number}`, status: "idle", startedAt: Date.now() },
    messagingSocketPath: join(dir, `cc-socks/${number}.sock`),
  };
}

function madeUpAgent(cwd: string, number: number): Agent {
  const account = { id: crypto.randomUUID(), number: 1, email: "acct1@example.com", alias: "acct1" };
  return {
    ...{ id: crypto.randomUUID(), name: `agent-${number}`, cwd, model: "sonnet", account, servedBy: [account] },
    summary: "Read the module, list what its tests do not cover, and report the three gaps that matter most.",
    grant: { mode: "manual", flags: [] },
    reach: { pools: ["personal"], only: [account.id] },
    ...{ createdAt: Date.now(), updatedAt: Date.now(), outcome: "done" },
  };
}
