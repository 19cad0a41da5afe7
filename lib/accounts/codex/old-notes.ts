// Version 0.1.0 kept each Codex account's identity, limits and weekly history in two notes, named after its home.
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { lenient } from "../../core/json.ts";
import { deleteNote, readNote } from "../../core/notes.ts";
import type { Account } from "../logins/account.ts";
import { inTransaction } from "../logins/state.ts";
import { addReading, WEEKLY } from "../usage/readings.ts";
import { updateUsage } from "../usage/record.ts";
import { NO_USAGE } from "../usage/usage.ts";
import { withBuckets, withLogin } from "./readings.ts";

const text = lenient(v.string());
const number = lenient(v.number());
const windows = v.array(v.object({ minutes: number, percent: v.number(), resetsAt: number }));
const MeterNote = v.object({
  login: lenient(
    v.union([
      v.object({ state: v.picklist(["signed-out", "rejected"]) }),
      v.object({ state: v.literal("ok"), kind: v.string(), email: text, plan: text, workspace: text }),
    ]),
  ),
  buckets: v.array(v.object({ id: v.string(), name: text, windows, readAt: v.number() })),
  isRefused: lenient(v.boolean()),
  since: v.fallback(v.number(), 0),
  probe: lenient(v.object({ at: v.number(), stamp: v.string(), failures: v.number() })),
});
const WeekNote = v.object({ samples: v.array(v.object({ at: v.number(), percent: v.number() })) });

/** Moves the notes of an account that has no record yet into the database, where `save` stores the account itself. */
export function importOldNotes<T extends Account>(ctx: Context, blank: T, save: (account: T) => void): T | undefined {
  const meter = v.safeParse(MeterNote, readNote(ctx, "codex-meter", blank.home));
  if (!meter.success) return undefined;
  const { login, buckets, isRefused, since, probe } = meter.output;
  const week = v.safeParse(WeekNote, readNote(ctx, "codex-week", blank.home));
  const account = { ...(probe ? withLogin(blank, login, probe.stamp) : blank), addedAt: since };
  inTransaction(ctx, () => {
    for (const sample of week.success ? week.output.samples : []) addReading(ctx, account.id, WEEKLY, sample);
    updateUsage(ctx, account.id, () => ({
      ...withBuckets(NO_USAGE, buckets, isRefused ? since : undefined),
      probe: probe && { startedAt: probe.at, failures: probe.failures, succeededAt: since },
    }));
    save(account);
  });
  for (const topic of ["codex-meter", "codex-week"]) deleteNote(ctx, topic, blank.home);
  return account;
}
