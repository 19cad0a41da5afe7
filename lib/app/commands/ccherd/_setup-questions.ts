// What `ccherd setup` needs to know. Each answer comes from its flag, or else from the user.
import { join } from "node:path";
import type { Context } from "../../../core/context.ts";
import { KitError } from "../../../core/errors.ts";
import { ask, canPrompt } from "../../../core/input.ts";
import { expandPath } from "../../../core/paths.ts";
import { oneLine, shownPath } from "../../../core/text.ts";
import { type Folder, familyOf, type Organization } from "../../../features/subagents/folders.ts";

type Option = { value: string; label: string };
type FolderSelection = { dirs: string[]; families: string[] };

const OTHER = "other";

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

export async function chooseFolders(ctx: Context, folders: Folder[]): Promise<FolderSelection> {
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
  const other = ticked.includes(OTHER)
    ? await ask(ctx, "Which other folder?", "--dir", { type: "text", default: "" })
    : "";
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
  const question = "How many more subscriptions do you want to sign in to now?";
  return await ask(ctx, question, "--new", { type: "text", default: "0", placeholder: "0" });
}

export async function chooseSkillPlace(ctx: Context, repo: string): Promise<string> {
  const options = [
    { value: "user", label: "With your own skills, for every project" },
    { value: "repo", label: shownPath(ctx, join(repo, ".claude/skills")) },
    { value: "none", label: "Nowhere" },
  ];
  return await ask(ctx, "Where should the skill go?", "--skill user, --skill repo or --skill none", {
    type: "select",
    options,
  });
}

/** Asks for a yes or no. Without a terminal the answer is no. */
export async function offer(ctx: Context, question: string, flag: string): Promise<boolean> {
  if (!canPrompt(ctx)) return false;
  return await ask(ctx, question, flag, { type: "confirm", initial: false });
}

function matchOrganizations(known: Organization[], typed: string): string[] {
  const word = typed.toLowerCase();
  const matches = known.filter(({ uuid, name }) => ["all", uuid, name.toLowerCase()].includes(word));
  if (matches.length > 0 || word === "all") return matches.map(({ uuid }) => uuid);
  const fix = `Choose from: ${known.map(({ name }) => oneLine(name)).join(", ")}.`;
  throw new KitError("ValidationError", `There is no organization "${oneLine(typed)}".`, fix);
}

async function askToTick(ctx: Context, question: string, flag: string, options: Option[]): Promise<string[]> {
  const prompt = { type: "multiselect", options, required: false } as const;
  // consola's types say that it returns the options, but it returns their values.
  return (await ask(ctx, `${question} (Space ticks, Enter goes on)`, flag, prompt)).map(String);
}
