// The files that `ccherd setup` was asked for. As a part of the install, they are kept up to date and undone with it.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { readRoster } from "../../accounts/logins/roster.ts";
import skill from "../../assets/skills/ccherd.md" with { type: "text" };
import { defaultProfile } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { hasDatabase } from "../../core/database.ts";
import { leadsTo, listFolder } from "../../core/files.ts";
import type { Edit } from "../../services/installer/edits/kinds.ts";
import type { Part } from "../../services/installer/part.ts";
import { stopAgent } from "./dispatch.ts";
import { readChoices } from "./folders.ts";
import { agentsWithWorker, HERD } from "./store.ts";

const NOTE =
  "For long work that can run on its own, use the ccherd skill: `ccherd spawn` starts a background subagent on " +
  "whichever of my Claude accounts has quota to spare, and its report arrives as a message.";

export const subagentsPart: Part = {
  name: "ccherd",
  edits(ctx) {
    const { hasUserSkill, skillRepos, noteRepos } = readChoices(ctx);
    const skillFolders = [
      ...(hasUserSkill ? userSkillFolders(ctx) : []),
      ...skillRepos.filter((repo) => existsSync(repo)).map((repo) => join(repo, ".claude/skills")),
    ];
    const skills = [...new Set(skillFolders)].map(
      (folder): Edit => ({ kind: "file", path: join(folder, "ccherd/SKILL.md"), content: skill }),
    );
    return [...skills, ...noteRepos.filter((repo) => existsSync(repo)).flatMap(noteEdits)];
  },
  async beforeUninstall(ctx) {
    const running = hasDatabase(ctx, HERD.name) ? agentsWithWorker(ctx) : [];
    await Promise.all(running.map((agent) => stopAgent(ctx, agent)));
    return running.map(({ name }) => `Stopped the subagent ${name}.`);
  },
};

function userSkillFolders(ctx: Context): string[] {
  const shared = join(defaultProfile(ctx).dir, "skills");
  const own = readRoster(ctx).accounts.map(({ home }) => join(home, "skills"));
  return [shared, ...own.filter((folder) => listFolder(folder).length > 0 && !leadsTo(folder, shared))];
}

function noteEdits(repo: string): Edit[] {
  const note: Edit = {
    kind: "block",
    path: join(repo, "CLAUDE.local.md"),
    comment: "html",
    name: "ccherd",
    body: NOTE,
  };
  const ignored: Edit = { kind: "line", path: join(repo, ".gitignore"), line: "CLAUDE.local.md" };
  return existsSync(join(repo, ".git")) ? [note, ignored] : [note];
}
