// /swap and its subcommands. Words may come in any order, and the first one that names a subcommand decides what runs.

import { accountHandle, matchAccounts } from "../../accounts/logins/account.ts";
import { readRoster } from "../../accounts/logins/roster.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { oneLine, table } from "../../core/text.ts";
import type { TypedCall, TypedHandler, TypedReply } from "../../core/typed-command.ts";

type SwapWord = {
  word: string;
  usage: string;
  summary: string;
  /** The handler's call has this word taken out of its `words` and `text`. A word that stands for an account has none. */
  load?(): Promise<TypedHandler>;
};

export const SWAP_WORDS: SwapWord[] = [
  {
    word: "switch",
    usage: "[switch] <account> [force]",
    summary: "Switch every unpinned session",
    load: async () => (await import("./switch.ts")).switchTo,
  },
  { word: "best", usage: "best [force]", summary: "Switch to the account with most room" },
  { word: "back", usage: "back [force]", summary: "Return to the previous account" },
  {
    word: "add",
    usage: "add [alias]",
    summary: "Sign in to another account",
    load: async () => (await import("./sign-in.ts")).add,
  },
  {
    word: "relogin",
    usage: "relogin <account>",
    summary: "Sign in to an account again",
    load: async () => (await import("./sign-in.ts")).signInAgain,
  },
  automationWord("instant", "Switch at a limit"),
  automationWord("auto", "Switch before a limit"),
  automationWord("resume", "Wait for a reset, and carry on"),
  automationWord("retry", "Carry on after a server error"),
  automationWord("loop", "Point out a call that keeps failing"),
  {
    word: "handoff",
    usage: "[account] handoff [now] [force]",
    summary: "Go on in a fresh session",
    load: async () => (await import("./handoff.ts")).swapHandoff,
  },
  {
    word: "codex",
    usage: "codex [plain]",
    summary: "Go on in Codex",
    load: async () => (await import("./handoff.ts")).swapCodex,
  },
  {
    word: "restart",
    usage: "[account] restart [now] [force]",
    summary: "Reopen this conversation",
    load: async () => (await import("./handoff.ts")).swapRestart,
  },
  {
    word: "artifacts",
    usage: "artifacts [words]",
    summary: "Find any account's artifacts",
    load: async () => (await import("./reports.ts")).artifacts,
  },
  {
    word: "plan",
    usage: "plan",
    summary: "Forecast the week",
    load: async () => (await import("./plan.ts")).plan,
  },
  {
    word: "spend",
    usage: "spend [days|all] [project|session]",
    summary: "Price your usage",
    load: async () => (await import("./reports.ts")).spend,
  },
  {
    word: "guard",
    usage: "guard [on|off]",
    summary: "Make subagents name a model",
    load: async () => (await import("./settings.ts")).guard,
  },
  {
    word: "fleet",
    usage: "fleet [swap [account] [yes]]",
    summary: "Show or move your other machines",
    load: async () => (await import("./fleet.ts")).fleet,
  },
  {
    word: "remote",
    usage: "remote [logs|stop] [machine] [goal]",
    summary: "Start or manage sessions there",
    load: async () => (await import("./fleet.ts")).remote,
  },
  {
    word: "doctor",
    usage: "doctor [fix]",
    summary: "Check the set-up, and repair it",
    load: async () => (await import("./reports.ts")).doctor,
  },
  { word: "help", usage: "help", summary: "List these words", load: async () => help },
];

function automationWord(word: string, summary: string): SwapWord {
  const load = async (): Promise<TypedHandler> => {
    const { automation } = await import("./settings.ts");
    return (ctx, call) => automation(ctx, call, word);
  };
  return { word, usage: `${word} [on|off]`, summary, load };
}

export async function swap(ctx: Context, call: TypedCall): Promise<TypedReply> {
  const loaders = call.words.map((typed) => SWAP_WORDS.find(({ word }) => word === typed.toLowerCase())?.load);
  const index = loaders.findIndex(Boolean);
  const load = loaders[index];
  if (load) return await (await load())(ctx, withoutWord(call, index));
  if (call.words.length === 0) return await (await import("./overview.ts")).overview(ctx, call);
  try {
    return await (await import("./switch.ts")).switchTo(ctx, call);
  } catch (error) {
    throw (await nearMiss(ctx, call.words[0] ?? "")) ?? error;
  }
}

/** What people type after /swap for something that has another name. */
const GUESSES: Record<string, string> = {
  ...Object.fromEntries(["list", "status", "accounts", "sessions", "usage"].map((word) => [word, "Type: /swap"])),
  ...Object.fromEntries(
    ["history", "map", "unmap", "config", "alias", "remove", "spawn", "statusline", "install", "update"].map((word) => [
      word,
      `In a terminal, run: overkit ${word}`,
    ]),
  ),
  login: "Type: /swap relogin <account>, or /swap add",
  queue: "Type: /queue <question>",
};

async function nearMiss(ctx: Context, typed: string): Promise<KitError | undefined> {
  const { nearestWord } = await import("../../core/nearest.ts");
  const { accounts } = readRoster(ctx);
  const own = SWAP_WORDS.map(({ word }) => word);
  if ([...own, "force"].includes(typed.toLowerCase()) || matchAccounts(accounts, typed).length > 0) return undefined;
  const word = nearestWord(typed, [...accounts.map(accountHandle), ...own, ...Object.keys(GUESSES)]);
  // The error for an unknown account already lists the real ones.
  if (!word || accounts.some((account) => accountHandle(account) === word)) return undefined;
  const message = `"${oneLine(typed)}" is neither an account nor a word of /swap.`;
  return new KitError("UsageError", message, GUESSES[word] ?? `Type: /swap ${word}`);
}

function withoutWord(call: TypedCall, index: number): TypedCall {
  let position = 0;
  const text = call.text.replace(/\S+\s*/g, (word) => (position++ === index ? "" : word)).trim();
  return { ...call, text, words: call.words.toSpliced(index, 1) };
}

async function help(): Promise<TypedReply> {
  const rows = SWAP_WORDS.map(({ usage, summary }) => [`/swap ${usage}`, summary]);
  return { answer: `Words come in any order.\n${table([["/swap", "Show accounts and sessions"], ...rows])}` };
}
