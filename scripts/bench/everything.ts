// Every local verb, hook and typed command, on a new install and on ten times a heavy user's state.
// BENCH_ONLY=<pattern> times only the lines that match.

import { appendFileSync, copyFileSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { HOOKS } from "../../lib/app/install/hooks.ts";
import { PROGRAM_FOLDER } from "../../lib/core/paths.ts";
import { CODEX_HOOKS } from "../../lib/features/handoff/codex/hooks.ts";
import { processStart } from "../../lib/os/processes.ts";
import { coverageGaps } from "./coverage.ts";
import { MEGABYTE } from "./handoff.ts";
import { type Home, makeHome } from "./home.ts";
import { QUIET_OUTPUT, quietInput } from "./hooks.ts";
import { type Contender, compare, measure, runOnce } from "./measure.ts";
import { type Bench, QUIET_HOOK_TARGET, type Result } from "./suite.ts";
import { WORKS, type Work } from "./works.ts";

const STATES = {
  new: { accounts: 3, sessions: 1, verbTarget: 4 },
  heavy: { accounts: 30, sessions: 200, verbTarget: 6 },
};
const PROMPT = `${JSON.stringify({ type: "user", message: { role: "user", content: "Fix the upload test." } })}\n`;
// These always have something to say or to do, so the target for quiet hooks is not theirs.
const NEVER_QUIET = ["hook compacted", "hook save-login", "Codex hook PreCompact"];
const ROUNDS = 21;
const ROUNDS_WITHOUT_TARGET = 3;

/** A home, and the session in it that the commands come from. */
type Stage = Home & { session: { session_id: string; cwd: string; transcript_path: string } };

type Trial = { name: string; contender: Contender; target?: number; tidy?(): Promise<unknown> };

export default async function everything(bench: Bench): Promise<Result[]> {
  const gaps = await coverageGaps();
  if (gaps.length > 0) throw new Error(`Time or excuse these in scripts/bench/works.ts: ${gaps.join(", ")}.`);
  const results: Result[] = [];
  for (const [state, { accounts, sessions, verbTarget }] of Object.entries(STATES)) {
    using clients = new DisposableStack();
    const home = await makeHome(bench, accounts);
    await runOnce({ command: [process.execPath, join(import.meta.dir, "seed-history.ts"), state], env: home.env });
    const stage = openSessions(home, sessions, clients);
    const trials = [...hookTrials(stage, verbTarget), ...WORKS.map((work) => trialOf(stage, work, verbTarget))];
    for (const { name, contender, target, tidy } of trials) {
      if (!RegExp(process.env.BENCH_ONLY ?? "").test(name)) continue;
      const baseline = { command: [bench.empty], env: stage.env, stdin: contender.stdin };
      const { ours, empty } = await measure(
        { ours: contender, empty: baseline },
        target ? ROUNDS : ROUNDS_WITHOUT_TARGET,
      );
      results.push(compare(`${name}, ${state}`, "ms CPU", ours, empty, target));
      await tidy?.();
    }
  }
  return results;
}

// The first is this process, which is the parent of every command.
function openSessions(home: Home, count: number, clients: DisposableStack): Stage {
  const idleProcess = (): Bun.Subprocess => Bun.spawn(["cat"], { stdio: ["pipe", "ignore", "ignore"] });
  const cwd = join(home.dir, "project-0");
  for (const folder of [cwd, join(home.dir, ".claude/sessions")]) mkdirSync(folder, { recursive: true });
  const entries = Array.from({ length: count }, (_, index) => {
    const { pid } = index === 0 ? process : clients.adopt(idleProcess(), (child) => child.kill());
    const entry = {
      ...{ pid, procStart: processStart(pid), sessionId: crypto.randomUUID(), cwd, startedAt: Date.now() },
      ...{
        kind: "interactive",
        entrypoint: "cli",
        name: `session-${index}`,
        status: index % 4 === 3 ? "busy" : "idle",
      },
      messagingSocketPath: join(home.dir, `cc-socks/${pid}.sock`),
    };
    writeFileSync(join(home.dir, `.claude/sessions/${pid}.json`), JSON.stringify(entry));
    return entry;
  });
  const { pid, sessionId = "" } = entries[0] ?? {};
  const project = join(home.dir, ".claude/projects", cwd.replace(/\W/g, "-"));
  const transcript_path = join(project, `${sessionId}.jsonl`);
  mkdirSync(project, { recursive: true });
  for (const entry of entries) writeFileSync(join(project, `${entry.sessionId}.jsonl`), PROMPT);
  appendFileSync(transcript_path, MEGABYTE);
  const env = { ...home.env, CLAUDE_PID: String(pid), CLAUDE_CODE_SESSION_ID: sessionId };
  return { ...home, env, session: { session_id: sessionId, cwd, transcript_path } };
}

function hookTrials({ bin, env, session }: Stage, verbTarget: number): Trial[] {
  const trial = (name: string, [executable = "", ...args]: string[], fields: object): Trial => {
    const stdin = JSON.stringify({ ...fields, ...session });
    const [expect, target] = NEVER_QUIET.includes(name) ? [undefined, verbTarget] : [QUIET_OUTPUT, QUIET_HOOK_TARGET];
    return { name, contender: { command: [bin(executable), ...args], env, stdin, expect }, target };
  };
  return [
    ...HOOKS.map(({ executable, name, event }) =>
      trial(`hook ${name}`, [executable, "hook", name], JSON.parse(quietInput(event, session.cwd))),
    ),
    ...Object.keys(CODEX_HOOKS).map((event) =>
      trial(`Codex hook ${event}`, ["ctx-watch", "codex"], { hook_event_name: event, source: "startup" }),
    ),
  ];
}

function trialOf(stage: Stage, [line, expect, options = {}]: Work, target: number): Trial {
  const { before, after, spends, needsInstall, stdin, mayFail, noTarget } = options;
  // What it undoes may not have been done yet.
  const attempt = async (other?: string): Promise<unknown> =>
    other && (await runOnce({ stdin, ...commandOf(stage, other, true) }));
  const putBack = spends ? keepDatabase(stage, spends) : undefined;
  const manifest = join(stage.dir, PROGRAM_FOLDER, "manifest.json");
  const prepare = needsInstall ? () => Bun.write(manifest, "{}") : (putBack ?? (() => attempt(before)));
  return {
    name: line,
    contender: { stdin, ...commandOf(stage, line, mayFail), expect, prepare },
    target: noTarget ? undefined : target,
    tidy: async () => (needsInstall ? rmSync(manifest) : (putBack?.() ?? (await attempt(after)))),
  };
}

function commandOf({ bin, env, session }: Stage, line: string, mayFail = false): Contender {
  const [name = "", ...args] = line.split(" ");
  const shell = mayFail ? ["sh", "-c", '"$@" || :', "sh"] : [];
  if (!name.startsWith("/")) return { command: [...shell, bin(name), ...args], env, cwd: session.cwd };
  const typed = { command_name: `overkit:${name.slice(1)}`, command_args: args.join(" ") };
  const stdin = JSON.stringify({ hook_event_name: "UserPromptExpansion", ...session, ...typed });
  return { command: [bin("swap-guard"), "hook", "typed"], env, cwd: session.cwd, stdin };
}

/** Returns what puts a database back as it was seeded. */
function keepDatabase({ dir, data }: Stage, name: string): () => void {
  const file = `${name}.db`;
  copyFileSync(join(data, file), join(dir, file));
  return () => {
    for (const part of readdirSync(data)) if (part.startsWith(file)) rmSync(join(data, part));
    copyFileSync(join(dir, file), join(data, file));
  };
}
