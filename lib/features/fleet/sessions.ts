// Lists, reads and stops another machine's background sessions. Both ends of each request are here.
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
import { ask, tryAsking } from "../../services/remote/ask.ts";
import { requireMachines, resolveMachine } from "../../services/remote/machines.ts";
import { Count, defineRequest, Label, Time } from "../../services/remote/protocol.ts";
import { excerpt } from "../handoff/package.ts";

export const DEFAULT_MESSAGES = 20;
export const MAX_MESSAGES = 200;

const MAX_SESSIONS = 200;
const MAX_MESSAGE_LENGTH = 4000;

const RemoteSession = v.object({ id: Label, name: Label, status: Label, folder: Label, startedAt: Time });
const Message = v.object({
  from: v.picklist(["user", "assistant"]),
  text: v.pipe(v.string(), v.transform(printable)),
});

type RemoteSession = v.InferOutput<typeof RemoteSession>;
type Message = v.InferOutput<typeof Message>;

export const SESSIONS = defineRequest({
  name: "sessions",
  input: v.object({}),
  output: v.pipe(v.array(RemoteSession), v.maxLength(MAX_SESSIONS)),
  answer: async (ctx) =>
    everySession(ctx)
      .slice(0, MAX_SESSIONS)
      .map(({ id, name, status, startedAt, folder }) => ({
        id,
        name,
        status,
        startedAt,
        folder: abbreviatePath(folder, ctx.paths.home),
      })),
});

/** Reads the transcript, because `claude logs` prints raw terminal codes, and nothing once the session has stopped. */
export const LOGS = defineRequest({
  name: "logs",
  input: v.object({ session: v.optional(v.string()), count: v.pipe(Count, v.maxValue(MAX_MESSAGES)) }),
  output: v.array(Message),
  async answer(ctx, { session, count }) {
    const { profile, sessionId } = findBackground(ctx, session);
    const transcript = findTranscript(profile, sessionId);
    const messages = transcript ? readLastMessages(transcript, count) : [];
    return messages.map(({ from, text }) => ({ from, text: excerpt(redactSecrets(text), MAX_MESSAGE_LENGTH) }));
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

/** Finds a session by the start of its id or part of its name. Among several matches, a single running one wins. */
export function findBackground(ctx: Context, typed: string | undefined): Background {
  const word = typed?.toLowerCase() ?? "";
  const all = everySession(ctx);
  const byId = all.filter(({ id }) => id.startsWith(word));
  const matching = byId.length > 0 ? byId : all.filter(({ name }) => name.toLowerCase().includes(word));
  const running = matching.filter(({ status }) => status !== "stopped");
  const [first, ...others] = running.length > 0 ? running : matching;
  if (!first) throw new KitError("ValidationError", `There is no background session${word && ` like "${typed}"`}.`);
  if (others.length === 0) return first;
  const choices = [first, ...others].map(({ id, name }) => `${id} (${name})`).join(", ");
  throw new KitError("ValidationError", "Several sessions fit.", `Give the id of one: ${choices}`);
}

function everySession(ctx: Context): Background[] {
  const sessions = allProfiles(ctx, readRoster(ctx)).flatMap(backgroundSessions);
  return sessions.sort((one, other) => other.startedAt - one.startedAt);
}

type SessionList = { sessions: (RemoteSession & { host: string })[]; errors: { host: string; message: string }[] };

/** Lists the named machine's sessions, or every machine's. */
export async function listSessions(ctx: Context, typed: string | undefined): Promise<SessionList> {
  const hosts = typed === undefined ? requireMachines(ctx) : [resolveMachine(ctx, typed)];
  const outcomes = await Promise.all(hosts.map((host) => tryAsking(ctx, host, SESSIONS, {})));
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

export function renderMessages(messages: Message[], paint: Paint): string {
  const lines = messages.map(({ from, text }) => `${paint("bold", from === "user" ? "You:" : "Claude:")} ${text}`);
  return lines.join("\n\n") || "Nothing has been said yet.";
}

/** Returns what to tell the user. */
export async function stopSession(ctx: Context, host: string, session: string | undefined): Promise<string> {
  const { id, name } = await ask(ctx, host, STOP, { session });
  return `Stopped "${name}". To go on with it: fleet remote attach ${host} ${id}`;
}
