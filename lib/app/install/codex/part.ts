// Codex is set up in the primary home. The other accounts see it through their links.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readInstructions } from "../../../clients/claude/instructions.ts";
import { defaultProfile } from "../../../clients/claude/profile.ts";
import { askHooks } from "../../../clients/codex/app-server.ts";
import { findCodex } from "../../../clients/codex/client.ts";
import {
  type Definition,
  definedRoles,
  definedSkills,
  type Model,
  readCatalog,
  usesOpenAi,
} from "../../../clients/codex/definitions.ts";
import {
  type CodexHome,
  codexHomes,
  codexSharing,
  instructionsOverride,
  linkCodexHome,
  PRIMARY,
  primaryAccount,
  unsharedCodexNames,
} from "../../../clients/codex/homes.ts";
import type { Context } from "../../../core/context.ts";
import { followLinks, realPath, unlessMissing } from "../../../core/files.ts";
import { parseJsonObject } from "../../../core/json.ts";
import { portableExecutable } from "../../../core/paths.ts";
import { removeDeadLinks } from "../../../core/shared-folder.ts";
import { shellQuote, shownPath } from "../../../core/text.ts";
import { CODEX_HOOKS, CONTEXT_TOKENS } from "../../../features/handoff/codex/hooks.ts";
import type { Edit } from "../../../services/installer/edits/kinds.ts";
import { choiceOf, readManifest } from "../../../services/installer/manifest.ts";
import type { Part, Problem } from "../../../services/installer/part.ts";
import { CODEX_POLICY, CODEX_SKILLS, modelForRole, ROLES, type Role } from "./policy.ts";

const FOOTER = [
  "model-with-reasoning",
  "current-dir",
  "project-name",
  "context-remaining",
  "five-hour-limit",
  "weekly-limit",
];

const CODEX_ONLY = "This section is for Codex alone. Claude Code follows ULTRACODE.md instead.\n\n";

// Keeps a skill out of the model's own list. `$name` still loads it.
const ONLY_WHEN_NAMED = "policy:\n  allow_implicit_invocation: false\n";

export const SET_UP_CODEX = "To set up Codex for handoffs and delegation, run: overkit install --codex";

export const codexPart: Part = {
  name: "Codex",
  async edits(ctx, choices) {
    if (!choiceOf(ctx, "codex", choices) || !hasCodex(ctx)) return [];
    const path = (name: string): string => join(primaryAccount(ctx).home, name);
    const file = (name: string, content: string): Edit => ({
      kind: "file",
      path: path(name),
      content,
      keepsUserVersion: true,
    });
    const catalog = usesOpenAi(primaryAccount(ctx)) ? await readCatalog(ctx) : [];
    const skills = skillsFolder(ctx);
    const theirs = nameClashes(ctx);
    const isFree = (name: string): boolean => !theirs.some((clash) => clash.name === name);
    return [
      ...hookEdits(path("hooks.json")),
      {
        kind: "tomlDefaults",
        path: path("config.toml"),
        table: "tui",
        values: { status_line: FOOTER, status_line_use_colors: true },
      },
      ...(choiceOf(ctx, "policy", choices) === false ? [] : [policyEdit(ctx, path("AGENTS.md"))]),
      ...ROLES.filter(({ name }) => isFree(name)).map((role) =>
        file(`agents/${role.name}.toml`, roleFile(role, catalog)),
      ),
      ...CODEX_SKILLS.filter(([name]) => isFree(name)).flatMap(([name, text]) => [
        file(`${skills}/${name}/SKILL.md`, text),
        ...(isUsersSkill(path(`${skills}/${name}`))
          ? []
          : [file(`${skills}/${name}/agents/openai.yaml`, ONLY_WHEN_NAMED)]),
      ]),
    ];
  },
  async afterInstall(ctx) {
    if (!hasCodex(ctx)) return [];
    const accounts = codexHomes(ctx);
    for (const account of accounts) await linkCodexHome(ctx, account);
    const isChosen = choiceOf(ctx, "codex");
    if (isChosen === undefined && accounts.length > 0) return [SET_UP_CODEX];
    if (!isChosen) return [];
    const each = accounts.length > 1 ? ` for each account (${accounts.map(({ name }) => name).join(", ")})` : "";
    const problems = [
      ...hooksFileProblems(ctx, primaryAccount(ctx)),
      ...accounts.flatMap((one) => sharedFileProblems(ctx, one)),
    ];
    return [
      `Codex asks about new hooks once${each}. At "Hooks need review", trust overkit's, or its handoff will not work.`,
      ...nameClashes(ctx).map(({ name, path }) => `Codex keeps your own "${name}", from ${shownPath(ctx, path)}.`),
      ...problems.map(({ problem, fix }) => `${problem} ${fix}`),
    ];
  },
  beforeUninstall: (ctx) =>
    codexHomes(ctx).some(({ name }) => name !== PRIMARY)
      ? ["Your Codex accounts stay. To use one: CODEX_HOME=~/.codex-accounts/<name> codex"]
      : [],
  afterUninstall(ctx) {
    for (const account of codexHomes(ctx)) removeDeadLinks(codexSharing(ctx, account));
  },
};

function policyEdit(ctx: Context, path: string): Edit {
  const body = `## Delegating work\n\n${isReadByClaude(ctx, path) ? CODEX_ONLY : ""}${CODEX_POLICY}`;
  return { kind: "block", path, comment: "html", body, keepsUserVersion: true };
}

// In a folder that both clients read, Codex's handoff skill would take the place of Claude Code's /handoff. Codex also
// looks in subfolders, and Claude Code does not.
function skillsFolder(ctx: Context): string {
  const [codex, claude] = [primaryAccount(ctx).home, defaultProfile(ctx).dir].map((dir) =>
    followLinks(join(realPath(dir), "skills")),
  );
  return codex === claude ? "skills/overkit-codex" : "skills";
}

/** Whether Claude Code's instructions are this file, by a link, or import it. */
function isReadByClaude(ctx: Context, path: string): boolean {
  const root = join(defaultProfile(ctx).dir, "CLAUDE.md");
  const { files, missing } = readInstructions(root, ctx.paths.home);
  return [{ path: root }, ...files, ...missing].some(
    (file) => realPath(followLinks(file.path)) === realPath(followLinks(path)),
  );
}

function hasCodex(ctx: Context): boolean {
  return findCodex(ctx) !== undefined || codexHomes(ctx).length > 0;
}

/** The user's roles and skills that have the name of one of overkit's, in another place. */
function nameClashes(ctx: Context): Definition[] {
  const account = primaryAccount(ctx);
  const isElsewhere = (path: string, ours: string): boolean =>
    followLinks(path) !== followLinks(join(account.home, ours));
  const wasInstalled = (path: string): boolean => readManifest(ctx).entries.some((entry) => entry.path === path);
  return [
    ...definedRoles(account).filter(
      ({ name, path }) => ROLES.some((role) => role.name === name) && isElsewhere(path, `agents/${name}.toml`),
    ),
    ...definedSkills(ctx, account).filter(
      ({ name, path }) =>
        CODEX_SKILLS.some(([ours]) => ours === name) &&
        isElsewhere(path, `${skillsFolder(ctx)}/${name}/SKILL.md`) &&
        !wasInstalled(path),
    ),
  ];
}

// A skill of the same name that was there first must not be hidden from the model.
function isUsersSkill(folder: string): boolean {
  return existsSync(join(folder, "SKILL.md")) && !existsSync(join(folder, "agents/openai.yaml"));
}

function roleFile(role: Role, catalog: Model[]): string {
  const { model, effort } = modelForRole(role, catalog);
  const { name, description, instructions } = role;
  const keys = { name, description, model, model_reasoning_effort: effort, developer_instructions: instructions };
  const lines = Object.entries(keys).flatMap(([key, value]) => (value ? `${key} = ${JSON.stringify(value)}` : []));
  return `# From overkit. Once you edit this file, overkit leaves it alone.\n${lines.join("\n")}\n`;
}

/** "modified" hooks were trusted once, and have changed since. Only "trusted" ones run. */
type TrustState = "trusted" | "untrusted" | "modified" | "disabled" | "missing";
type HookTrust = { state: TrustState; warnings: string[]; errors: string[] };

const HOOK_COMMAND = `${portableExecutable("ctx-watch")} codex`;
/** An entry whose only hook is overkit's, in any home folder. */
const OUR_ENTRY = /^\{"hooks":\[\{[^{}]*\/\.local\/lib\/overkit\/bin\/ctx-watch\S* codex"[^{}]*\}\]\}$/;
const HOOK_TIMEOUT_SECONDS = 15;

// Codex ties trust to each entry's content and position, so any change here makes every user trust the hooks again, on
// every account.
function hookEdits(path: string): Edit[] {
  return Object.keys(CODEX_HOOKS).map((event) => {
    const limit = event === "SessionStart" && { additionalContextLimit: CONTEXT_TOKENS };
    const hooks = [{ type: "command", command: HOOK_COMMAND, timeout: HOOK_TIMEOUT_SECONDS, ...limit }];
    return { kind: "jsonEntry", path, keys: ["hooks", event], name: "overkit", value: { hooks }, variants: OUR_ENTRY };
  });
}

/** Asks Codex whether it would run overkit's hooks in this home. Asking grants nothing. */
export async function hookTrust(ctx: Context, account: CodexHome): Promise<HookTrust> {
  const { hooks, warnings, errors } = await askHooks(ctx, account);
  const ours = hooks.filter(({ command }) => command === HOOK_COMMAND);
  return { state: stateOf(ours), warnings, errors: errors.map(({ message }) => message) };
}

function stateOf(ours: { trustStatus: string; enabled: boolean }[]): TrustState {
  if (ours.length < Object.keys(CODEX_HOOKS).length) return "missing";
  if (ours.some(({ trustStatus }) => trustStatus === "untrusted")) return "untrusted";
  if (ours.some(({ trustStatus }) => trustStatus === "modified")) return "modified";
  return ours.every(({ enabled }) => enabled) ? "trusted" : "disabled";
}

/** Why Codex would skip every hook in the file, which it does silently. Install itself reads JSON more leniently. */
export function hooksFileProblems(ctx: Context, account: CodexHome): Problem[] {
  const path = followLinks(join(account.home, "hooks.json"));
  const document = parseJsonObject(unlessMissing(() => readFileSync(path, "utf8")) ?? "{}");
  const unknown = Object.keys(document ?? {}).find((key) => key !== "hooks" && key !== "description");
  if (document && !unknown) return [];
  const fault = document ? `the key "${unknown}"` : "a comment, a trailing comma or a byte-order mark";
  return [
    { problem: `Codex runs no hook in ${shownPath(ctx, path)}, because it has ${fault}.`, fix: "Take that out." },
  ];
}

export function sharedFileProblems(ctx: Context, account: CodexHome): Problem[] {
  const hasPolicy = choiceOf(ctx, "codex") && choiceOf(ctx, "policy") !== false;
  const override = hasPolicy ? instructionsOverride(account) : undefined;
  const moveAway = (path: string): string => `Run: mv -i ${shellQuote(path)} ${shellQuote(`${path}.yours`)}`;
  return [
    ...(override ? [{ problem: `${override} hides the routing policy in AGENTS.md.`, fix: moveAway(override) }] : []),
    ...unsharedCodexNames(ctx, account)
      .map((name) => join(account.home, name))
      .filter((path) => path !== override)
      .map((path) => ({
        problem: `${path} is not a link, so ${account.name} does not see the shared one.`,
        fix: `${moveAway(path)} && overkit install`,
      })),
  ];
}
