// A render between two replies and a render that brings one, beside two other statuslines.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DAY, HOUR } from "../../lib/core/time.ts";
import { PRESETS, STATUSLINE_LAYOUT } from "../../lib/views/statusline/layout.ts";
import { RENDER_PREFIX } from "../../lib/views/statusline/settings.ts";
import sample from "../../test/fixtures/statusline-after-reply.json";
import { MEGABYTE } from "./handoff.ts";
import { type Home, makeHome } from "./home.ts";
import { type Contender, compare, measure, runOnce } from "./measure.ts";
import { fetchPeer } from "./peers.ts";
import type { Bench, Result } from "./suite.ts";

// ccline reads the whole transcript on each render, so one of a single line is its best case.
const CASES = [
  { accounts: 3, files: 50, target: 0.75 },
  { accounts: 30, files: 50, target: 0.75 },
  { accounts: 3, files: 20_000 },
  { accounts: 3, files: 2000, megabytes: 5, target: 0.25 },
];

export default async function statusline(bench: Bench): Promise<Result[]> {
  const ccline = cclineProgram();
  const ccstatusline = join(fetchPeer("ccstatusline", "2.2.30"), "ccstatusline/dist/ccstatusline.js");
  const results: Result[] = [];
  for (const { accounts, files, megabytes, target } of CASES) {
    const { home, cwd } = await homeWithEveryRow(bench, accounts, files);
    const payload = payloads(home, cwd, megabytes);
    const shared = { env: { ...home.env, CLAUDE_PID: String(process.pid) }, cwd, stdin: payload(0), expect: /Fable.5/ };
    const ours = { ...asInstalled(home, shared), expect: /\(main.*2 sessions.*acct1.*codex.*fleet.*💵/s };
    let replies = 0;
    const replying = {
      ...ours,
      env: { ...ours.env, CLAUDE_PID: String(process.ppid) },
      stdin: () => payload(++replies),
    };
    const peer = { ...shared, command: [ccline] };
    const measured = await measure({
      idle: ours,
      replying,
      ccline: peer,
      ccstatusline: { ...shared, command: [Bun.which("node") ?? process.execPath, ccstatusline], rounds: 5 },
      // A render leaves this to a detached process, whose time the figures above do not hold.
      git: {
        command: [home.bin("statusline"), "--worker", "statusline", JSON.stringify([{ checkout: cwd }])],
        env: home.env,
        rounds: 9,
      },
    });
    const work = `statusline, ${accounts} accounts, ${files} files${megabytes ? `, ${megabytes} MB transcript` : ""}`;
    results.push(
      compare(work, "ms CPU", measured.idle, measured.ccline, target),
      compare(`${work}, new reply`, "ms CPU", measured.replying, measured.ccline, target),
      compare(work, "ms wall", measured.idle, measured.ccline),
      compare(work, "ms CPU", measured.idle, measured.ccstatusline),
      { work, unit: "MB", value: Math.max(measured.idle.MB, measured.replying.MB) },
      { work: `${work}, background git check`, unit: "ms CPU", value: measured.git["ms CPU"] },
    );
    // The rows above are for the default preset, with no settings file to read.
    for (const preset of accounts === 3 && target ? Object.keys(PRESETS) : []) {
      await runOnce({ command: [home.bin("overkit"), "config", "set", STATUSLINE_LAYOUT.key, preset], env: home.env });
      const expect = preset === "full" ? ours.expect : /\(main.*acct1.*week/s;
      const shaped = await measure({ idle: { ...ours, expect }, replying: { ...replying, expect }, ccline: peer });
      results.push(
        compare(`${work}, ${preset}`, "ms CPU", shaped.idle, shaped.ccline, target),
        compare(`${work}, ${preset}, new reply`, "ms CPU", shaped.replying, shaped.ccline, target),
      );
    }
  }
  return results;
}

export async function homeWithEveryRow(
  bench: Bench,
  accounts: number,
  files: number,
): Promise<{ home: Home; cwd: string }> {
  const home = await makeHome(bench, accounts);
  await runOnce({ command: [process.execPath, join(import.meta.dir, "seed-rows.ts")], env: home.env });
  registerSessions(home, [process.pid, process.ppid]);
  return { home, cwd: await makeRepository(home, files) };
}

/** The command that install registers, less the shell that the client puts around every statusline. */
export function asInstalled(home: Home, contender: Omit<Contender, "command">): Contender {
  const env = { ...contender.env, ...Object.fromEntries([RENDER_PREFIX.split("=")]) };
  return { ...contender, env, command: [home.bin("statusline")] };
}

/** The native program, which its README has people register. The package's command would add Node's start-up. */
export function cclineProgram(): string {
  return join(fetchPeer("@cometix/ccline", "1.1.2"), `@cometix/ccline-${process.platform}-${process.arch}/ccline`);
}

// Any running process can pass for a client.
function registerSessions({ dir }: Home, pids: number[]): void {
  mkdirSync(join(dir, ".claude/sessions"), { recursive: true });
  for (const pid of pids) {
    const entry = { pid, sessionId: `session-${pid}`, startedAt: Date.now(), kind: "interactive", entrypoint: "cli" };
    writeFileSync(join(dir, `.claude/sessions/${pid}.json`), JSON.stringify(entry));
  }
}

export async function makeRepository({ dir, env }: Home, files: number): Promise<string> {
  const cwd = join(dir, "project");
  for (let file = 0; file < files; file++) {
    const folder = join(cwd, `part${Math.floor(file / 100)}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${file}.txt`), `${file}\n`);
  }
  const git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"];
  for (const args of ["init -b main", "add .", "commit -qm start"])
    await runOnce({ command: [...git, ...args.split(" ")], env, cwd });
  writeFileSync(join(cwd, "part0/0.txt"), "changed\n");
  return cwd;
}

/** Gives the payload after that many replies in a second session, with the limits that the live account was seeded with. */
export function payloads({ dir }: Home, cwd: string, megabytes = 0): (replies: number) => string {
  const transcript_path = join(dir, "transcript.jsonl");
  const reply = { type: "assistant", message: { usage: sample.context_window.current_usage } };
  writeFileSync(transcript_path, `${MEGABYTE.repeat(megabytes)}${JSON.stringify(reply)}\n`);
  const resetsIn = (ms: number): number => Math.round((Date.now() + ms) / 1000);
  const rate_limits = {
    five_hour: { used_percentage: 23, resets_at: resetsIn(2 * HOUR) },
    seven_day: { used_percentage: 57, resets_at: resetsIn(DAY + 4 * HOUR) },
  };
  const { context_window, cost } = sample;
  return (replies) =>
    JSON.stringify({
      ...sample,
      session_id: replies === 0 ? "idle" : "replying",
      transcript_path,
      cwd,
      workspace: { current_dir: cwd, project_dir: cwd },
      rate_limits,
      cost: { ...cost, total_api_duration_ms: 100 * replies },
      context_window: {
        ...context_window,
        current_usage: { ...context_window.current_usage, input_tokens: 100 * replies },
      },
    });
}
