import type { Context } from "../../core/context.ts";
import type { Edit } from "./edits/kinds.ts";

/** What the user asked of this run of the installer. */
export type Choices = { replaceStatusline?: boolean; openclaw?: boolean; source?: string };

/** One thing that install sets up. An edit that it stops asking for is undone by the next install. */
export type Part = {
  /** Its label in the installer's report. */
  name: string;
  /** Only reads: a dry run and doctor call it too. */
  edits?(ctx: Context, choices: Choices): Edit[] | Promise<Edit[]>;
  /** Runs once every edit is in place, and returns lines for the installer's summary. */
  afterInstall?(ctx: Context): string[] | Promise<string[]>;
  /** Runs before any edit is undone, and returns lines for the uninstaller's summary. */
  beforeUninstall?(ctx: Context): string[] | Promise<string[]>;
  /** Runs once every edit is undone, while the data is still there. */
  afterUninstall?(ctx: Context): void | Promise<void>;
  /** Deletes what the part keeps outside the data folder, such as keychain items. */
  purge?(ctx: Context): Promise<void>;
};
