// What the user has told `ccherd setup`.
import { join } from "node:path";
import type { Context } from "../../core/context.ts";
import { readText, writeAtomic } from "../../core/files.ts";
import { formatJson, parseJsonObject } from "../../core/json.ts";

export type Choices = {
  /** Folders whose numbered siblings are adopted as they appear. */
  families: string[];
  /** The pools that such a sibling's account has to be in. */
  pools: string[];
  /** Folders that have been adopted once, so that removing an account lasts. */
  adopted: string[];
  unwantedOrganizations: string[];
  hasUserSkill: boolean;
  skillRepos: string[];
  noteRepos: string[];
};

const NONE: Choices = {
  families: [],
  pools: [],
  adopted: [],
  unwantedOrganizations: [],
  hasUserSkill: false,
  skillRepos: [],
  noteRepos: [],
};

export function readChoices(ctx: Context): Choices {
  return { ...NONE, ...parseJsonObject(readText(choicesPath(ctx))) };
}

export function updateChoices(ctx: Context, fields: Partial<Choices>): void {
  writeAtomic(choicesPath(ctx), formatJson({ ...readChoices(ctx), ...fields }));
}

function choicesPath(ctx: Context): string {
  return join(ctx.paths.data, "herd-setup.json");
}
