// A machine's background sessions: listing, reading and stopping them.
import * as v from "valibot";
import { allProfiles, readRoster } from "../../accounts/logins/roster.ts";
import { type Background, backgroundSessions, CLIENT_WAIT, stopBackground } from "../../clients/claude/background.ts";
import { readLastMessages } from "../../clients/claude/conversation.ts";
import { findTranscript } from "../../clients/claude/transcript-files.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { redactSecrets } from "../../core/failures.ts";
import { abbreviatePath } from "../../core/paths.ts";
import { type Paint, printable, table } from "../../core/text.ts";
import { formatAge } from "../../core/time.ts";
import { ask, type Outcome, tryAsking } from "../../services/remote/ask.ts";
import { requireMachines, resolveMachine } from "../../services/remote/machines.ts";
import { Count, defineRequest, Label, Time } from "../../services/remote/protocol.ts";
import { excerpt } from "../handoff/package.ts";

export const MOST_REMARKS = 200;

const MOST_SESSIONS = 200;
const LONGEST_REMARK = 4000;

const Listed = v.object({ id: Label, name: Label, status: Label, folder: Label, startedAt: Time });
const Remark = v.object({
  from: v.picklist(["user", "assistant"]),
  text: v.pipe(v.string(), v.transform(printable)),
});

export type Listed = v.InferOutput<typeof Listed>;
export type Remark = v.InferOutput<typeof Remark>;

export const SESSIONS = defineRequest({
  name: "sessions",
  input: v.object({}),
  output: v.pipe(v.array(Listed), v.maxLength(MOST_SESSIONS)),
  answer: async (ctx) =>
    everySession(ctx)
      .slice(0, MOST_SESSIONS)
      .map(({ id, name, status, startedAt, folder }) => ({
        id,
        name,
        status,
        startedAt,
        folder: abbreviatePath(folder, ctx.paths.home),
      })),
});

/** From the transcript, since `claude logs` prints raw terminal codes, and nothing once the session has stopped. */
export const LOGS = defineRequest({
  name: "logs",
  input: v.object({ session: v.optional(v.string()), count: v.pipe(Count, v.maxValue(MOST_REMARKS)) }),
  output: v.array(Remark),
  async answer(ctx, { session, count }) {
    const { profile, sessionId } = findBackground(ctx, session);
    const transcript = findTranscript(profile, sessionId);
    const remarks = transcript ? readLastMessages(transcript, count) : [];
    return remarks.map(({ from, text }) => ({ from, text: excerpt(redactSecrets(text), LONGEST_REMARK) }));
  },
});

export const STOP = defineRequest({
  name: "stop",
  input: v.object({ session: v.optional(v.string()) }),
  output: v.object({ id: Label, name: Label }),
  workMs: CLIENT_WAIT,
  async answer(ctx, { session }) {
    const found = findBackground(ctx, session);
    await stopBackground(ctx, found);
    return { id: found.id, name: found.name };
  },
});

/** By the start of its id or part of its name. With neither, the only one that is running, or the only one. */
export function findBackground(ctx: Context, typed: string | undefined): Background {
  const word = typed?.toLowerCase() ?? "";
  const all = everySession(ctx);
  const byId = all.filter(({ id }) => id.startsWith(word));
  const fitting = byId.length > 0 ? byId : all.filter(({ name }) => name.toLowerCase().includes(word));
  const running = fitting.filter(({ status }) => status !== "stopped");
  const [first, ...others] = running.length > 0 ? running : fitting;
  if (!first) throw new KitError("ValidationError", `There is no background session${word && ` like "${typed}"`}.`);
  if (others.length === 0) return first;
  const choices = [first, ...others].map(({ id, name }) => `${id} (${name})`).join(", ");
  throw new KitError("ValidationError", "Several sessions fit.", `Give the id of one: ${choices}`);
}

function everySession(ctx: Context): Background[] {
  const sessions = allProfiles(ctx, readRoster(ctx)).flatMap(backgroundSessions);
  return sessions.sort((one, other) => other.startedAt - one.startedAt);
}

// Other machines' background sessions as a table.

export type SessionList = { sessions: (Listed & { host: string })[]; errors: { host: string; message: string }[] };

/** Of one machine, or of all. */
export async function listSessions(ctx: Context, typed: string | undefined): Promise<SessionList> {
  const hosts = typed === undefined ? requireMachines(ctx) : [resolveMachine(ctx, typed)];
  const outcomes: Outcome<Listed[]>[] = await Promise.all(hosts.map((host) => tryAsking(ctx, host, SESSIONS, {})));
  return {
    sessions: outcomes.flatMap((one) => (one.trouble ? [] : one.output.map((row) => ({ host: one.host, ...row })))),
    errors: outcomes.flatMap(({ host, trouble }) => (trouble ? [{ host, message: trouble.problem }] : [])),
  };
}

export function renderSessions({ sessions, errors }: SessionList, now: number, columns: number): string {
  const rows = sessions.map(({ host, id, status, startedAt, name, folder }) => {
    return [host, id, status, formatAge(now - startedAt), name, folder];
  });
  const listed =
    rows.length > 0 ? [table([["Machine", "Id", "State", "Age", "Name", "Folder"], ...rows], columns)] : [];
  return [...listed, ...errors.map(({ message }) => `⚠ ${message}`)].join("\n") || "There are no background sessions.";
}

// Reading and stopping a session on another machine, for the shell and for /swap remote.

export const USUAL_REMARKS = 20;

export function renderRemarks(remarks: Remark[], paint: Paint): string {
  const lines = remarks.map(({ from, text }) => `${paint("bold", from === "user" ? "You:" : "Claude:")} ${text}`);
  return lines.join("\n\n") || "Nothing has been said yet.";
}

/** Returns what to tell the user. */
export async function stopSession(ctx: Context, host: string, session: string | undefined): Promise<string> {
  const { id, name } = await ask(ctx, host, STOP, { session });
  return `Stopped "${name}". To go on with it: fleet remote attach ${host} ${id}`;
}
