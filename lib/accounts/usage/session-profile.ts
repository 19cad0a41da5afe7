// Records the profile that each session ran in. A transcript cannot say which account paid for it, because homes share
// one projects/ folder and seats share an organization. The records are kept for good, since any scan may need them.
import { join } from "node:path";
import * as v from "valibot";
import type { HookInput } from "../../clients/claude/hook-protocol.ts";
import { callerSetup, overridingPayer } from "../../clients/claude/login-override.ts";
import { callerProfile, type Profile } from "../../clients/claude/profile.ts";
import type { Context, Environment } from "../../core/context.ts";
import { type DatabaseSpec, transaction } from "../../core/database.ts";
import { listFolder, readText } from "../../core/files.ts";
import { parseJson } from "../../core/json.ts";
import { RecordTable } from "../../core/records.ts";
import { noteWorktree } from "./repositories.ts";

const ProfileUse = v.object({
  at: v.number(),
  profile: v.object({ dir: v.string(), isDefault: v.boolean(), isNamed: v.optional(v.boolean()) }),
  hasOwnKey: v.boolean(),
});

/** From `at` on, the session ran in this profile. With `hasOwnKey`, a key or token paid instead of the profile's login. */
export type ProfileUse = v.InferOutput<typeof ProfileUse>;

// This is apart from the ledger, which a scan keeps locked for longer than a hook can wait.
export const SESSIONS: DatabaseSpec = {
  name: "sessions",
  migrations: ["CREATE TABLE profiles (session TEXT PRIMARY KEY, record TEXT NOT NULL) WITHOUT ROWID"],
  // Version 0.1.0 kept each session's records in a note.
  rebuild(ctx, database) {
    const folder = join(ctx.paths.data, "notes/session-profile");
    const Note = v.object({ stays: v.array(ProfileUse) });
    for (const name of listFolder(folder).filter((one) => one.endsWith(".json"))) {
      const note = parseJson(Note, readText(join(folder, name)));
      const row = [name.replace(/\.json$/, ""), JSON.stringify(note?.stays)];
      if (note) database.query("INSERT INTO profiles VALUES (?, ?)").run(...row);
    }
  },
};

const profiles = new RecordTable(SESSIONS, "profiles", v.array(ProfileUse));

export default async function onSessionStart(ctx: Context, input: HookInput): Promise<undefined> {
  noteSessionProfile(ctx, input.session_id, callerProfile(ctx), ctx.env, callerSetup(ctx).argv);
  if (input.cwd) noteWorktree(ctx, input.cwd);
}

/** Code that starts a session with the hooks off calls this itself, with the session's environment. */
export function noteSessionProfile(
  ctx: Context,
  session: string,
  profile: Profile,
  env: Environment,
  argv?: string[],
): void {
  const hasOwnKey = overridingPayer(ctx, { env, profile, folder: env.CLAUDE_PROJECT_DIR, argv }) !== undefined;
  const use = { at: ctx.now(), profile, hasOwnKey };
  transaction(ctx, SESSIONS, () => {
    const uses = readProfileUses(ctx, session);
    if (!Bun.deepEquals({ ...uses.at(-1), at: use.at }, use)) profiles.put(ctx, { session }, [...uses, use]);
  });
}

/** Oldest first. A session has several when it was resumed in another profile. */
export function readProfileUses(ctx: Context, session: string): ProfileUse[] {
  return profiles.select(ctx, "session = ?", session)[0] ?? [];
}
