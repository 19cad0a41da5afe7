// The words of /swap. One that comes first decides what runs; otherwise the first one found does.
import type { TypedHandler } from "../../core/typed-command.ts";

export type SwapWord = {
  word: string;
  usage: string;
  summary: string;
  /** The handler's call has this word taken out of its `words` and `text`. A word that stands for an account has none. */
  load?(): Promise<{ default: TypedHandler }>;
};

export const SWAP_WORDS: SwapWord[] = [
  {
    word: "switch",
    usage: "[switch] <account> [force]",
    summary: "Switch every unpinned session",
    load: () => import("../../features/swap/switch-to.ts"),
  },
  { word: "best", usage: "best [force]", summary: "Switch to the account with most room" },
  { word: "back", usage: "back [force]", summary: "Return to the previous account" },
  {
    word: "add",
    usage: "add [alias]",
    summary: "Sign in to another account",
    load: async () => ({ default: (await import("./swap-add.ts")).add }),
  },
  {
    word: "relogin",
    usage: "relogin <account>",
    summary: "Sign in to an account again",
    load: async () => ({ default: (await import("./swap-add.ts")).relogin }),
  },
  {
    word: "auto",
    usage: "auto [instant|resume|retry|loop] [on|off]",
    summary: "Show or change what is automatic",
    load: () => import("./swap-auto.ts"),
  },
  {
    word: "handoff",
    usage: "[account] handoff [now] [force]",
    summary: "Go on in a fresh session",
    load: () => import("./swap-handoff.ts"),
  },
  {
    word: "codex",
    usage: "codex [plain]",
    summary: "Go on in Codex",
    load: () => import("./swap-codex.ts"),
  },
  {
    word: "restart",
    usage: "[account] restart [now] [force]",
    summary: "Reopen this conversation",
    load: () => import("./restart.ts"),
  },
  {
    word: "artifacts",
    usage: "artifacts [words]",
    summary: "Find any account's artifacts",
    load: () => import("./artifacts.ts"),
  },
  {
    word: "spend",
    usage: "spend [days|all] [project|session]",
    summary: "Price your usage",
    load: () => import("./swap-spend.ts"),
  },
  {
    word: "guard",
    usage: "guard [on|off]",
    summary: "Make subagents name a model",
    load: () => import("./swap-guard.ts"),
  },
  {
    word: "fleet",
    usage: "fleet [swap [account] [yes]]",
    summary: "Show or move your other machines",
    load: async () => ({ default: (await import("./fleet.ts")).fleet }),
  },
  {
    word: "remote",
    usage: "remote [logs|stop] [machine] [goal]",
    summary: "Start or manage sessions there",
    load: async () => ({ default: (await import("./fleet.ts")).remote }),
  },
  {
    word: "doctor",
    usage: "doctor [fix]",
    summary: "Check the set-up, and mend it",
    load: () => import("./swap-doctor.ts"),
  },
  { word: "help", usage: "help", summary: "List these words", load: () => import("./swap-help.ts") },
];
