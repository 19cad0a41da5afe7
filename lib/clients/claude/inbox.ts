// A running session's inbox in Claude Code 2.1.358: a Unix socket that takes lines of JSON and answers nothing.
import type { Context } from "../../core/context.ts";
import { within } from "../../core/wait.ts";
import type { Session } from "./sessions.ts";

export type Inbox = Pick<Session, "sessionId" | "messagingSocketPath">;

const SEND_WAIT_MS = 5000;

/**
 * Posts a message, which starts a turn in an idle session and waits its turn in a busy one. True means sent, not
 * delivered: the session may hold or refuse it, and drops it if `/clear` has changed its id.
 */
export async function postMessage(
  ctx: Context,
  inbox: Inbox,
  message: { from: string; text: string },
): Promise<boolean> {
  const path = inbox.messagingSocketPath;
  if (!path) return false;
  const name = message.from.replace(/[^\p{L}\p{N} ._-]/gu, "");
  const body = message.text.replace(/<(?=\/?cross-session-message)/gi, "&lt;");
  const content = `<cross-session-message from-name="${name}">\n${body}\n</cross-session-message>`;
  // A session gives its children this token for its own inbox, and it goes to no other.
  const token = path === ctx.env.CLAUDE_CODE_MESSAGING_SOCKET ? ctx.env.CLAUDE_CODE_MESSAGING_TOKEN : undefined;
  const frames = [
    ...(token ? [{ type: "auth", token }] : []),
    { type: "user", session_id: inbox.sessionId, message: { role: "user", content } },
  ];
  return await send(path, Buffer.from(frames.map((frame) => `${JSON.stringify(frame)}\n`).join("")));
}

async function send(path: string, bytes: Buffer): Promise<boolean> {
  const { promise: finished, resolve } = Promise.withResolvers<void>();
  let sent = 0;
  const write = (socket: Bun.Socket): void => {
    sent += Math.max(0, socket.write(bytes.subarray(sent)));
    if (sent === bytes.length) resolve();
  };
  const handlers = { open: write, drain: write, data: () => {}, close: () => resolve(), error: () => resolve() };
  const socket = await Bun.connect({ unix: path, socket: handlers }).catch(() => undefined);
  if (!socket) return false;
  await within(finished, SEND_WAIT_MS);
  socket.end();
  return sent === bytes.length;
}
