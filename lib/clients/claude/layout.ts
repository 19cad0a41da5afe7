// What Claude Code 2.1.358 keeps in a config folder, and which of it belongs to one account.
import type { Layout } from "../../core/shared-folder.ts";

export const CLAUDE_LAYOUT: Layout = {
  private: [
    // The hidden files are the login, its locks and .claude.json, which names the account. Backups are of that file.
    /^\.|^backups$/,
    // Copies of either, which users make to change account by hand.
    /credentials|claude\.json/i,
    // An organization's rules for its own members.
    /^(policy-limits|remote-settings)\b/,
    // The server's answers to this account, and reports that are sent in its name.
    /^(cache|statsig|telemetry|state)$|-cache\.json$/,
    // Running sessions and their supervisor, which use the login of the folder that they are listed in.
    /^(sessions|jobs|shell-snapshots)$|^daemon\b/,
    // Shared through a setting, because the client compares the paths of plugins as text.
    /^plugins$/,
  ],
  // A conversation that moves to another account needs its backups for /rewind, its plan and its tasks.
  folders: ["projects", "skills", "agents", "commands", "file-history", "plans", "tasks", "session-env"],
  files: ["settings.json", "CLAUDE.md"],
  settings: /^(settings\.json|CLAUDE\.md)$/,
};
