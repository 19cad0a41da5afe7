// Runs a sign-in or an attach on another machine. These need the user's terminal, which leaves no stdin for a request.
// So a first connection books the work, and a second one, with a terminal and a fixed command line, runs it.
import * as v from "valibot";
import { resolveForLogin } from "../../accounts/logins/sign-in.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { canPrompt } from "../../core/input.ts";
import { acquireMutex } from "../../core/mutex.ts";
import { deleteNote, readNote, writeNote } from "../../core/notes.ts";
import { hasElapsed, SECOND } from "../../core/time.ts";
import { pollUntil } from "../../core/wait.ts";
import { attachOverSsh } from "../../os/ssh.ts";
import { ask } from "../../services/remote/ask.ts";
import { defineRequest, TERMINAL_COMMAND } from "../../services/remote/protocol.ts";
import { findBackground } from "./sessions.ts";

const Work = v.object({ kind: v.picklist(["login", "attach"]), subject: v.optional(v.string()) });

type Work = v.InferOutput<typeof Work>;
type Booking = Required<Work> & { at: number };

const BOOKING_LASTS = 20 * SECOND;

export const BOOK_TERMINAL = defineRequest({
  name: "book-terminal",
  input: Work,
  output: v.object({}),
  workMs: BOOKING_LASTS,
  async answer(ctx, { kind, subject: typed }) {
    const subject =
      kind === "login" ? String((await resolveForLogin(ctx, typed ?? "")).number) : findBackground(ctx, typed).id;
    // There is one booking at a time, so that two terminals cannot get each other's work.
    using lock = await acquireMutex(ctx, "terminal-booking", BOOKING_LASTS);
    const isFree = lock && (await pollUntil(() => !readBooking(ctx), BOOKING_LASTS));
    if (!isFree) throw new KitError("LockError", "Another terminal is connecting.", "Try again.");
    writeNote(ctx, "fleet", "booking", { kind, subject, at: ctx.now() } satisfies Booking);
    return {};
  },
});

/** Runs the work on that machine, in this terminal, and returns its exit code. */
export async function inTerminalOn(ctx: Context, host: string, work: Work): Promise<number> {
  if (!canPrompt(ctx)) throw new KitError("UsageError", "This needs a terminal.");
  await ask(ctx, host, BOOK_TERMINAL, work);
  return await attachOverSsh(ctx, host, TERMINAL_COMMAND);
}

export function takeBooking(ctx: Context): Booking | undefined {
  const booking = readBooking(ctx);
  if (booking) deleteNote(ctx, "fleet", "booking");
  return booking;
}

function readBooking(ctx: Context): Booking | undefined {
  const booking = readNote<Booking>(ctx, "fleet", "booking");
  return booking && !hasElapsed(booking.at, BOOKING_LASTS, ctx.now()) ? booking : undefined;
}
