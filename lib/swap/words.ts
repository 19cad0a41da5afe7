// The words of /swap. One that comes first decides what runs; otherwise the first one found does.
import type { TypedHandler } from "../core/typed-command.ts";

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
    load: () => import("./switch-to.ts"),
  },
  { word: "best", usage: "best [force]", summary: "Switch to the account with most room" },
  { word: "back", usage: "back [force]", summary: "Return to the previous account" },
  {
    word: "add",
    usage: "add [alias]",
    summary: "Sign in to another account",
    load: async () => ({ default: (await import("./sign-in-words.ts")).add }),
  },
  {
    word: "relogin",
    usage: "relogin <account>",
    summary: "Sign in to an account again",
    load: async () => ({ default: (await import("./sign-in-words.ts")).relogin }),
  },
  {
    word: "auto",
    usage: "auto [instant|resume|retry|loop] [on|off]",
    summary: "Show or change what is automatic",
    load: () => import("./auto.ts"),
  },
  {
    word: "handoff",
    usage: "[account] handoff [now] [force]",
    summary: "Go on in a fresh session",
    load: () => import("../handoff/swap-word.ts"),
  },
  {
    word: "codex",
    usage: "codex [plain]",
    summary: "Go on in Codex",
    load: () => import("../codex-handoff/swap-word.ts"),
  },
  {
    word: "restart",
    usage: "[account] restart [now] [force]",
    summary: "Reopen this conversation",
    load: () => import("../handoff/restart.ts"),
  },
  {
    word: "artifacts",
    usage: "artifacts [words]",
    summary: "Find any account's artifacts",
    load: () => import("../artifacts/typed.ts"),
  },
  {
    word: "spend",
    usage: "spend [days|all] [project|session]",
    summary: "Price your usage",
    load: () => import("../spend/swap-word.ts"),
  },
  {
    word: "guard",
    usage: "guard [on|off]",
    summary: "Make subagents name a model",
    load: () => import("../guards/swap-word.ts"),
  },
  {
    word: "fleet",
    usage: "fleet [swap [account] [yes]]",
    summary: "Show or move your other machines",
    load: async () => ({ default: (await import("../fleet/typed.ts")).fleet }),
  },
  {
    word: "remote",
    usage: "remote [logs|stop] [machine] [goal]",
    summary: "Start or manage sessions there",
    load: async () => ({ default: (await import("../fleet/typed.ts")).remote }),
  },
  {
    word: "doctor",
    usage: "doctor [fix]",
    summary: "Check the set-up, and mend it",
    load: () => import("../doctor/swap-word.ts"),
  },
  { word: "help", usage: "help", summary: "List these words", load: () => import("./help.ts") },
];
