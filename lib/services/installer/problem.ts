import type { Context } from "../../core/context.ts";

export type Problem = {
  /** One sentence that names what is wrong. */
  problem: string;
  /** What the user does about it: "Run: …", or a sentence where no command will do. */
  fix: string;
  /** Mends it for `--fix`, with no question and no loss. Problems that share the function share one call of it. */
  repair?(ctx: Context): unknown;
  /** A command that needs the user, such as a sign-in. `--fix` offers to run it, in a terminal only. */
  offer?: string[];
};

/** `summary` is the line shown when all is well. With neither it nor a problem, the check is left out. */
export type Diagnosis = { summary?: string; problems: Problem[] };

/** It changes nothing of the user's and spends no token. What it throws is reported as a problem. */
type Examine = (ctx: Context) => Diagnosis | Promise<Diagnosis>;

export type Check = { name: string; load(): Promise<{ default: Examine }> };
