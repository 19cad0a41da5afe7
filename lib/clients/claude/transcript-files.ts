// Where Claude Code 2.1.358 keeps transcripts: projects/<folder>/<session>.jsonl, and its agents' in <session>/subagents.
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { listFolder, unlessMissing } from "../../core/files.ts";
import type { Profile } from "./profile.ts";

/** With the session's `cwd`, the folder named after it is tried before all the others are searched. */
export function findTranscript(profile: Profile, sessionId: string, cwd?: string): string | undefined {
  const likely = cwd && `${profile.dir}/projects/${cwd.replace(/[^a-zA-Z0-9]/g, "-")}/${sessionId}.jsonl`;
  if (likely && existsSync(likely)) return likely;
  return projectFolders([profile])
    .map((folder) => join(folder, `${sessionId}.jsonl`))
    .find((path) => existsSync(path));
}

/** Every session's own transcript, once, though profiles may share one projects folder. */
export function sessionTranscripts(profiles: Profile[]): string[] {
  return projectFolders(profiles).flatMap((folder) =>
    listFolder(folder)
      .filter((name) => name.endsWith(".jsonl"))
      .map((name) => join(folder, name)),
  );
}

/** A session's transcript, then those of its subagents and workflows. */
export function withAgentTranscripts(transcript: string): string[] {
  const folder = join(transcript.replace(/\.jsonl$/, ""), "subagents");
  const names = unlessMissing(() => readdirSync(folder, { recursive: true, encoding: "utf8" })) ?? [];
  return [transcript, ...names.filter((name) => name.endsWith(".jsonl")).map((name) => join(folder, name))];
}

function projectFolders(profiles: Profile[]): string[] {
  const roots = profiles.flatMap((profile) => unlessMissing(() => realpathSync(join(profile.dir, "projects"))) ?? []);
  return [...new Set(roots)].flatMap((root) => listFolder(root).map((name) => join(root, name)));
}
