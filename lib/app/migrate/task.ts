import type { Context } from "../../core/context.ts";
import type { Backup } from "./backup.ts";

/** One thing to take over or retire. It looks afresh when it runs, and may be killed and run again. */
export type Task = {
  /** A line of the plan that the user agrees to. */
  what: string;
  /** Returns whatever the user should know that the plan did not say. */
  // biome-ignore lint/suspicious/noConfusingVoidType: most tasks have nothing to add
  run(backup: Backup): string[] | void | Promise<string[] | void>;
};

/** `plan` only reads, and finds nothing to do once the tool has been taken over. */
export type OldTool = { name: string; plan(ctx: Context): Task[] | Promise<Task[]> };
