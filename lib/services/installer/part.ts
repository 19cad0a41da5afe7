// What a feature gives to install (a part) and to doctor (a check).

import type { Context } from "../../core/context.ts";
import { describeError, expectedError } from "../../core/errors.ts";
import type { Edit } from "./edits/kinds.ts";
import type { Answers } from "./manifest.ts";

/** What the user asked of this run of the installer. */
export type InstallChoices = Answers & {
  statusline?: "overkit" | "both" | "own";
  openclaw?: boolean;
  source?: string;
  alias?: string;
};

/** One thing that install sets up. An edit that it stops asking for is undone by the next install. */
export type Part = {
  /** Its label in the installer's report. */
  name: string;
  /** Only reads: a dry run and doctor call it too. */
  edits?(ctx: Context, choices: InstallChoices): Edit[] | Promise<Edit[]>;
  /** Runs once every edit is in place, and returns lines for the installer's summary. */
  afterInstall?(ctx: Context, choices: InstallChoices): string[] | Promise<string[]>;
  /** Runs before any edit is undone, and returns lines for the uninstaller's summary. */
  beforeUninstall?(ctx: Context): string[] | Promise<string[]>;
  /** Runs once every edit is undone, while the data is still there. */
  afterUninstall?(ctx: Context): void | Promise<void>;
  /** Deletes what the part keeps outside the data folder, such as keychain items. */
  purge?(ctx: Context): Promise<void>;
};

export type Problem = {
  /** One sentence that names what is wrong. */
  problem: string;
  /** What the user does about it: "Run: …", or a sentence where no command will do. */
  fix: string;
  /** Fixes it for `--fix`, with no question and no loss. Problems that share the function share one call of it. */
  repair?(ctx: Context): unknown;
  /** A command that needs the user, such as a sign-in. `--fix` offers to run it, in a terminal only. */
  offer?: string[];
};

/** What doctor reports for an error that a check has met. */
export function problemFromError(error: unknown): Problem {
  const expected = expectedError(error);
  if (expected) return { problem: expected.message, fix: expected.fix ?? "Fix that, and run overkit doctor again." };
  return { problem: `The check failed: ${describeError(error)}`, fix: "Report it, with: overkit doctor --json" };
}

/** `summary` is the line shown when all is well. With neither it nor a problem, the check is left out. */
export type Diagnosis = { summary?: string; problems: Problem[] };

/** One of doctor's checks. It changes nothing of the user's and spends no token. What it throws is reported as a problem. */
export type DoctorCheck = { name: string; examine(ctx: Context): Diagnosis | Promise<Diagnosis>; needsInstall?: true };
