// Both vendors in one sandbox, scripted alike, for tests that run once for each client.
import { type AccountSandbox, boxWith } from "../features/swap/account-sandbox.ts";
import type { AccountOptions } from "./anthropic/account.ts";
import { logInToCodex, setUpCodex } from "./codex.ts";
import { trustFolder } from "./logins.ts";
import type { OpenAiService } from "./openai/service.ts";

/** `text` is the whole conversation, and `output` what the command that was just run has printed. */
export type Step = { text: string; output?: string };
export type Script = (step: Step) => string | { shell: string };

export type Vendor = {
  /** Its account, as overkit shows it. */
  account: string;
  script(script: Script): void;
  /** The conversation as each model request carried it. */
  texts(): string[];
  cap(): void;
  setWeek(percent: number): void;
};

export const CLIENTS = ["claude", "codex"] as const;

export type Vendors = AccountSandbox<"alice"> & Record<(typeof CLIENTS)[number], Vendor> & { openai: OpenAiService };

/** Claude has the account alice, and Codex its primary one. */
export async function bothVendors(alice: AccountOptions = {}): Promise<Vendors> {
  const box = await boxWith({ alice });
  trustFolder(box, box.project);
  const openai = setUpCodex(box);
  logInToCodex(box, openai, "ann");
  const claude: Vendor = {
    account: "alice",
    script(script) {
      box.service.script = ({ text, toolResults }) => {
        const reply = script({ text, output: toolResults.length > 0 ? JSON.stringify(toolResults) : undefined });
        return typeof reply === "string" ? reply : { tools: [{ name: "Bash", input: { command: reply.shell } }] };
      };
    },
    texts: () => box.service.requests("turn").map(({ text }) => text),
    cap: () => box.seats.alice.cap("fiveHour"),
    setWeek: (percent) => box.seats.alice.setUsage({ week: percent }),
  };
  const codex: Vendor = {
    account: "codex:primary",
    script(script) {
      openai.script = ({ text, toolOutput }) => script({ text, output: toolOutput });
    },
    texts: () => openai.turns.map(({ text }) => text),
    cap() {
      for (const window of openai.account("ann").windows.slice(0, 1)) window.percent = 100;
    },
    setWeek(percent) {
      for (const window of openai.account("ann").windows.slice(1)) window.percent = percent;
    },
  };
  return Object.assign(box, { openai, claude, codex });
}
