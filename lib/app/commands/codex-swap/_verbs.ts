import type { Verb } from "../../../core/command.ts";

export const VERBS: Record<string, Verb> = {
  list: () => import("./list.ts"),
  use: () => import("./use.ts"),
  which: () => import("./which.ts"),
  add: () => import("./add.ts"),
  login: () => import("./login.ts"),
  run: () => import("./run.ts"),
  continue: () => import("./continue.ts"),
  remove: () => import("./remove.ts"),
  handoff: () => import("./handoff.ts"),
};
