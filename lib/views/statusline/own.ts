// The user's own statusline, shown above overkit's rows. It runs in a worker, because Claude Code ends a render when
// the next is due. A render waits briefly for it, and otherwise shows what it printed last.

import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { unlessItFails } from "../../core/errors.ts";
import { readNote, writeNote } from "../../core/notes.ts";
import { readSetting } from "../../core/settings.ts";
import { run } from "../../core/subprocess.ts";
import { oneLine, type Paint, truncate } from "../../core/text.ts";
import { hasElapsed, SECOND } from "../../core/time.ts";
import { within } from "../../core/wait.ts";
import { startWorker } from "../../core/workers.ts";
import { replacedJson } from "../../services/installer/manifest.ts";
import { STATUSLINE_COMMAND } from "./settings.ts";

type OwnOutput = { text?: string; failure?: string; tookMs?: number };
type OwnRun = OwnOutput & { running?: { since: number; payload: string } };

const Statusline = v.object({ command: v.optional(v.string()) });

const TOPIC = "own-statusline";
const WAIT_MS = 500;
const TIMEOUT_MS = 10 * SECOND;
const MAX_BYTES = 64 * 1024;

/** Set for the user's command, which may itself call overkit's statusline. */
const IS_NESTED = "OVERKIT_IN_OWN_STATUSLINE";

/** The command in the settings, or else the one that install replaced. */
export function ownCommand(ctx: Context): string | undefined {
  const replaced = (): unknown => Bun.JSONC.parse(replacedJson(ctx, "statusLine") ?? "{}");
  return readSetting(ctx, STATUSLINE_COMMAND) || v.parse(v.fallback(Statusline, {}), replaced()).command;
}

export async function ownRows(ctx: Context, paint: Paint, payload: string, sessionId = "none"): Promise<string[]> {
  if (ctx.env[IS_NESTED] || !ownCommand(ctx)) return [];
  const read = (): OwnRun => readNote<OwnRun>(ctx, TOPIC, sessionId) ?? {};
  const last = read();
  if (!last.running || hasElapsed(last.running.since, 2 * TIMEOUT_MS, ctx.now())) {
    writeNote(ctx, TOPIC, sessionId, { ...last, running: { since: ctx.now(), payload } });
    const worker = startWorker(ctx, "statusline", "own-statusline", [sessionId, ctx.cwd]);
    if ((last.tookMs ?? 0) < WAIT_MS) await within(worker.exited, WAIT_MS);
  }
  const { text = "", failure } = read();
  if (failure) return [paint("yellow", `⚠ your statusline ${failure}`)];
  const rows = text.split(/\r?\n/).filter((row) => Bun.stripANSI(row).trim());
  // A colour that the command leaves on would run into overkit's rows.
  return rows.map((row) => (text.includes("\x1b") ? `${row}\x1b[0m` : row));
}

export async function runOwnStatusline(ctx: Context, sessionId: string, cwd: string): Promise<void> {
  const { running } = readNote<OwnRun>(ctx, TOPIC, sessionId) ?? {};
  const command = ownCommand(ctx);
  if (!running || !command) return;
  const startedAt = ctx.now();
  const env = { ...ctx.env, [IS_NESTED]: "1" };
  const options = { cwd, env, stdin: running.payload, timeoutMs: TIMEOUT_MS, maxBytes: MAX_BYTES };
  const { code, stdout, stderr, timedOut } = await run(ctx, ["/bin/sh", "-c", command], options);
  const reason = truncate(oneLine(stderr).trim(), 60) || `exit code ${code}`;
  const failure = code === 0 ? undefined : timedOut ? `took over ${TIMEOUT_MS / SECOND} s` : `failed: ${reason}`;
  writeNote(ctx, TOPIC, sessionId, { text: stdout, failure, tookMs: ctx.now() - startedAt });
  // The worker leads a process group, so this also ends whatever a command that hangs has started.
  if (timedOut && code !== 0) unlessItFails(() => process.kill(-process.pid, "SIGKILL"));
}
