// The model's shell cannot write outside the project, so the model prints the package and the Stop hook saves it. That
// happens only in a turn in which the user asked for one.
import type { Context } from "../../../core/context.ts";
import { readNote, writeNote } from "../../../core/notes.ts";
import type { Client } from "../succession.ts";
import type { Call } from "./hook.ts";

type Awaited = { turn?: string; client: Client };

export function awaitPackage(ctx: Context, call: Call, client: Client): void {
  writeNote(ctx, "codex-handoff", call.session_id, { turn: call.turn_id, client } satisfies Awaited);
}

/** The client that this turn's package is for, if one was asked for. */
export function awaitedFor(ctx: Context, call: Call): Client | undefined {
  const awaited = readNote<Awaited>(ctx, "codex-handoff", call.session_id);
  return awaited && awaited.turn === call.turn_id ? awaited.client : undefined;
}
