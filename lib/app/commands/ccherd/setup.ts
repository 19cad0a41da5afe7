// Each answer comes from its flag, or else from the user. The files are then written, and the accounts checked, by the
// same code as for `overkit install` and `overkit doctor`.

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { announceAdded } from "../../../accounts/logins/add.ts";
import { reconcile } from "../../../accounts/logins/reconcile.ts";
import { signIn } from "../../../accounts/logins/sign-in.ts";
import { defaultProfile } from "../../../clients/claude/profile.ts";
import { defineCommand, JSON_FLAG, parseInteger } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { KitError } from "../../../core/errors.ts";
import { askText, askToPick, askToTick, askYesOrNo, canPrompt } from "../../../core/input.ts";
import { printJson } from "../../../core/json.ts";
import { expandPath } from "../../../core/paths.ts";
import { oneLine, shownPath, table } from "../../../core/text.ts";
import {
  addChoice,
  adoptFolders,
  describeFolders,
  type Folder,
  familyOf,
  foldersOfFamily,
  type Organization,
  organizationsOf,
  updateChoices,
  usualFolders,
} from "../../../features/subagents/folders.ts";
import { subagentsPart } from "../../../features/subagents/part.ts";
import { applyOnePart, describeChanges } from "../../../services/installer/engine.ts";
import { runDoctor } from "../overkit/doctor.ts";
import { examineAdopted, SUBAGENT_CHECKS } from "./doctor.ts";

type FolderSelection = { dirs: string[]; families: string[] };

const OTHER = "other";
const QUESTIONS = {
  organizations: "Which organizations may subagents use?",
  folders: "Which folders are your accounts?",
  newAccounts: "How many more subscriptions do you want to sign in to now?",
  skill: "Where should the skill go?",
  note: "Add a note about ccherd to CLAUDE.local.md?",
  link: "Merge the folders' own skills, memories and settings into one shared set? Files that differ are kept.",
};

export default defineCommand({
  summary: "Choose the accounts that subagents use, and install the skill",
  examples: [
    "ccherd setup",
    "ccherd setup --list",
    "ccherd setup --organization Acme --schema ~/.claude-work --skill repo --claude-local",
  ],
  args: {
    list: { type: "boolean", description: "Show the folders, families and organizations, and change nothing" },
    organization: { type: "string", valueHint: "NAME", description: "One that subagents may use, or all. Repeatable" },
    dir: { type: "string", valueHint: "FOLDER", description: "Adopt this config folder. Repeatable" },
    schema: {
      type: "string",
      valueHint: "FOLDER",
      description: "Adopt it and its numbered siblings, later ones too. Repeatable",
    },
    new: { type: "string", valueHint: "COUNT", description: "Sign in to this many more accounts" },
    skill: { type: "enum", options: ["user", "repo", "none"], description: "Where to install the skill" },
    "claude-local": { type: "boolean", description: "Add a note to this repo's CLAUDE.local.md" },
    link: { type: "boolean", description: "Merge and link the folders' own skills, memories and settings" },
    ...JSON_FLAG,
  },
  async run(ctx, { args, repeated }) {
    if (args.json && !args.list) throw new KitError("UsageError", "--json goes with --list.");
    const { accounts } = await reconcile(ctx);
    const found = await describeFolders(ctx, usualFolders(ctx));
    if (args.list) return await list(ctx, found, args.json);

    const paths = (flag: string): string[] => repeated(flag).map((path) => expandPath(path, ctx.paths.home, ctx.cwd));
    const named = { dirs: paths("dir"), families: paths("schema").map(familyOf) };
    const isAnswered = [args.dir, args.schema, args.new].some((flag) => flag !== undefined);
    const { dirs, families } = isAnswered ? named : await chooseFolders(ctx, found);
    const missing =
      dirs.find((dir) => !existsSync(dir)) ?? families.find((family) => foldersOfFamily(family).length === 0);
    if (missing) throw new KitError("ValidationError", `There is no folder ${missing}.`, "See: ccherd setup --list");
    const folders = await describeFolders(ctx, [
      defaultProfile(ctx).dir,
      ...dirs,
      ...families.flatMap(foldersOfFamily),
    ]);
    const newcomers = folders.filter(({ login, account }) => login && !account);
    const known = organizationsOf(ctx, folders);
    const wanted = await chooseOrganizations(ctx, known, repeated("organization"));
    if (known.length > 0 && wanted.length === 0)
      throw new KitError("ValidationError", "No organization was ticked, so nothing was changed.");
    // Only someone who would be left with one account or none is asked.
    const isShort = accounts.length + newcomers.length < 2 && canPrompt(ctx);
    const count = args.new ?? (isShort ? await askText(ctx, QUESTIONS.newAccounts, "--new", "0") : "0");
    const newAccounts = parseInteger("--new", count, { min: 0, max: 20 });
    const repo = repoOf(ctx);
    const skill = args.skill ?? (await chooseSkillPlace(ctx, repo));
    const offer = async (question: string, flag: string): Promise<boolean> =>
      canPrompt(ctx) && (await askYesOrNo(ctx, question, flag));
    const wantsNote = args["claude-local"] ?? (await offer(QUESTIONS.note, "--claude-local"));

    const unwantedOrganizations = known.map(({ uuid }) => uuid).filter((uuid) => !wanted.includes(uuid));
    await adoptFolders(ctx, folders, { families, unwantedOrganizations });
    if (skill === "user") updateChoices(ctx, { hasUserSkill: true });
    if (skill === "repo") addChoice(ctx, "skillRepos", [repo]);
    if (wantsNote) addChoice(ctx, "noteRepos", [repo]);
    for (let number = 1; number <= newAccounts; number++) {
      await ctx.notice(`Sign in to account ${number} of ${newAccounts}. A private browser window keeps them apart.`);
      await announceAdded(ctx, await signIn(ctx));
    }

    const canLink = examineAdopted(ctx).problems.some(({ repair }) => repair);

    const repair = args.link ?? (canLink && (await offer(QUESTIONS.link, "--link")));
    await runDoctor(ctx, "ccherd", SUBAGENT_CHECKS, { fix: repair });
    for (const lines of describeChanges(ctx, await applyOnePart(ctx, subagentsPart), false)) await ctx.print(lines);
  },
});

async function list(ctx: Context, folders: Folder[], asJson?: boolean): Promise<void> {
  const families = familiesOf(folders);
  const organizations = organizationsOf(ctx, folders);
  if (asJson) {
    const listed = folders.map(({ dir, login, account }) => ({
      dir,
      email: login?.email ?? null,
      organization: login?.organizationName ?? null,
      account: account?.number ?? null,
    }));
    return await printJson(ctx, { folders: listed, families, organizations });
  }
  const rows = folders.map(({ dir, login, account }) => [
    shownPath(ctx, dir),
    oneLine(login?.email ?? "not signed in"),
    oneLine(login?.organizationName ?? ""),
    account ? String(account.number) : "",
  ]);
  await ctx.print(table([["Folder", "Login", "Organization", "Account"], ...rows], ctx.columns()));
  if (families.length > 0)
    await ctx.print(
      `\nNumbered families, for --schema: ${families.map((family) => shownPath(ctx, family)).join(", ")}`,
    );
  if (organizations.length > 0)
    await ctx.print(`Organizations: ${organizations.map(({ name }) => oneLine(name)).join(", ")}`);
}

function repoOf(ctx: Context): string {
  // A home folder that is kept in git is not the project.
  for (let dir = ctx.cwd; dir !== dirname(dir) && dir !== ctx.paths.home; dir = dirname(dir)) {
    if (existsSync(join(dir, ".git"))) return dir;
  }
  return ctx.cwd;
}

/** The families of more than one folder. */
function familiesOf(folders: Folder[]): string[] {
  return [...Map.groupBy(folders, ({ dir }) => familyOf(dir))].flatMap(([family, members]) =>
    members.length > 1 ? [family] : [],
  );
}

async function chooseOrganizations(ctx: Context, known: Organization[], typed: string[]): Promise<string[]> {
  if (typed.length > 0) return typed.flatMap((word) => matchOrganizations(known, word));
  if (known.length < 2) return known.map(({ uuid }) => uuid);
  const options = Object.fromEntries(known.map(({ uuid, name }) => [uuid, oneLine(name)]));
  return await askToTick(ctx, QUESTIONS.organizations, "--organization NAME for each, or --organization all", options);
}

async function chooseFolders(ctx: Context, folders: Folder[]): Promise<FolderSelection> {
  const fresh = folders.filter((folder) => folder.login && !folder.account && !folder.isDefault);
  if (fresh.length === 0) return { dirs: [], families: [] };
  const options = Object.fromEntries([
    ...familiesOf(folders).map((family) => [
      `${family}*`,
      `${shownPath(ctx, family)} and its numbered folders, later ones too`,
    ]),
    ...fresh.map(({ dir, login }) => [dir, `${shownPath(ctx, dir)} (${oneLine(login?.email ?? "")})`]),
    [OTHER, "Another folder"],
  ]);
  const ticked = await askToTick(ctx, QUESTIONS.folders, "--dir FOLDER or --schema FOLDER for each", options);
  const other = ticked.includes(OTHER) ? await askText(ctx, "Which other folder?", "--dir") : "";
  return {
    dirs: [
      ...ticked.filter((value) => fresh.some(({ dir }) => dir === value)),
      ...(other ? [expandPath(other, ctx.paths.home, ctx.cwd)] : []),
    ],
    families: ticked.flatMap((value) => (value.endsWith("*") ? [value.slice(0, -1)] : [])),
  };
}

async function chooseSkillPlace(ctx: Context, repo: string): Promise<string> {
  const options = {
    user: "With your own skills, for every project",
    repo: shownPath(ctx, join(repo, ".claude/skills")),
    none: "Nowhere",
  };
  return await askToPick(ctx, QUESTIONS.skill, "--skill user, --skill repo or --skill none", options);
}

function matchOrganizations(known: Organization[], typed: string): string[] {
  const word = typed.toLowerCase();
  const matches = known.filter(({ uuid, name }) => ["all", uuid, name.toLowerCase()].includes(word));
  if (matches.length > 0 || word === "all") return matches.map(({ uuid }) => uuid);
  const fix = `Choose from: ${known.map(({ name }) => oneLine(name)).join(", ")}.`;
  throw new KitError("ValidationError", `There is no organization "${oneLine(typed)}".`, fix);
}
