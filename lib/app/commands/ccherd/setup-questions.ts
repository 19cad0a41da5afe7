// What `ccherd setup` needs to know. Each answer comes from its flag, or else from the user.
import { join } from "node:path";
import type { Context } from "../../../core/context.ts";
import { KitError } from "../../../core/errors.ts";
import { canPrompt, prompter } from "../../../core/input.ts";
import { expandPath } from "../../../core/paths.ts";
import { oneLine, shownPath } from "../../../core/text.ts";
import { type Folder, familyOf } from "../../../features/subagents/folders.ts";

export type Organization = { uuid: string; name: string };
export type Selection = { dirs: string[]; families: string[] };

const OTHER = "other";

export function organizationsOf(logins: { organizationUuid: string; organizationName: string }[]): Organization[] {
  const names = new Map(
    logins.map((login) => [login.organizationUuid, login.organizationName || login.organizationUuid]),
  );
  return [...names].flatMap(([uuid, name]) => (uuid ? [{ uuid, name }] : []));
}

/** The families of more than one folder. */
export function familiesOf(folders: Folder[]): string[] {
  return [...Map.groupBy(folders, ({ dir }) => familyOf(dir))].flatMap(([family, members]) =>
    members.length > 1 ? [family] : [],
  );
}

export async function chooseOrganizations(ctx: Context, known: Organization[], typed: string[]): Promise<string[]> {
  if (typed.length > 0) return typed.flatMap((word) => matchOrganizations(known, word));
  if (known.length < 2) return known.map(({ uuid }) => uuid);
  const options = known.map(({ uuid, name }) => ({ value: uuid, label: oneLine(name) }));
  return await askToTick(
    ctx,
    "Which organizations may subagents use?",
    "--organization NAME for each, or --organization all",
    options,
  );
}

export async function chooseFolders(ctx: Context, folders: Folder[]): Promise<Selection> {
  const fresh = folders.filter((folder) => folder.login && !folder.account && !folder.isDefault);
  if (fresh.length === 0) return { dirs: [], families: [] };
  const options = [
    ...familiesOf(folders).map((family) => ({
      value: `${family}*`,
      label: `${shownPath(ctx, family)} and its numbered folders, later ones too`,
    })),
    ...fresh.map(({ dir, login }) => ({
      value: dir,
      label: `${shownPath(ctx, dir)} (${oneLine(login?.email ?? "")})`,
    })),
    { value: OTHER, label: "Another folder" },
  ];
  const ticked = await askToTick(
    ctx,
    "Which folders are your accounts?",
    "--dir FOLDER or --schema FOLDER for each",
    options,
  );
  const other = ticked.includes(OTHER) ? await askForText(ctx, "Which other folder?", "--dir", "") : "";
  return {
    dirs: [
      ...ticked.filter((value) => fresh.some(({ dir }) => dir === value)),
      ...(other ? [expandPath(other, ctx.paths.home, ctx.cwd)] : []),
    ],
    families: ticked.flatMap((value) => (value.endsWith("*") ? [value.slice(0, -1)] : [])),
  };
}

/** Asked only of someone who would otherwise be left with one account or none. */
export async function countNewAccounts(ctx: Context, accountCount: number): Promise<string> {
  if (accountCount > 1 || !canPrompt(ctx)) return "0";
  return await askForText(ctx, "How many more subscriptions do you want to sign in to now?", "--new", "0");
}

export async function chooseSkillPlace(ctx: Context, repo: string): Promise<string> {
  const question = "Where should the skill go?";
  const options = [
    { value: "user", label: "With your own skills, for every project" },
    { value: "repo", label: shownPath(ctx, join(repo, ".claude/skills")) },
    { value: "none", label: "Nowhere" },
  ];
  const prompts = await prompter(ctx, question, "--skill user, --skill repo or --skill none");
  return answered(await prompts.prompt(question, { type: "select", options, cancel: "undefined" }));
}

/** A yes or no that is no when nobody can be asked. */
export async function offer(ctx: Context, question: string, flag: string): Promise<boolean> {
  if (!canPrompt(ctx)) return false;
  return answered(
    await (await prompter(ctx, question, flag)).prompt(question, {
      type: "confirm",
      initial: false,
      cancel: "undefined",
    }),
  );
}

function matchOrganizations(known: Organization[], typed: string): string[] {
  const word = typed.toLowerCase();
  const matches = known.filter(({ uuid, name }) => ["all", uuid, name.toLowerCase()].includes(word));
  if (matches.length > 0 || word === "all") return matches.map(({ uuid }) => uuid);
  const fix = `Choose from: ${known.map(({ name }) => oneLine(name)).join(", ")}.`;
  throw new KitError("ValidationError", `There is no organization "${oneLine(typed)}".`, fix);
}

async function askToTick(
  ctx: Context,
  question: string,
  flag: string,
  options: { value: string; label: string }[],
): Promise<string[]> {
  const prompts = await prompter(ctx, question, flag);
  // consola's types say that these are the options, but they are the values.
  return answered(
    await prompts.prompt(`${question} (Space ticks, Enter goes on)`, {
      type: "multiselect",
      options,
      required: false,
      cancel: "undefined",
    }),
  ).map(String);
}

async function askForText(ctx: Context, question: string, flag: string, fallback: string): Promise<string> {
  const prompts = await prompter(ctx, question, flag);
  return answered(
    await prompts.prompt(question, { type: "text", default: fallback, placeholder: fallback, cancel: "undefined" }),
  );
}

function answered<T>(answer: T | undefined): T {
  if (answer === undefined) throw new KitError("ValidationError", "Cancelled. Nothing was changed.");
  return answer;
}
