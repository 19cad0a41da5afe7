import { join } from "node:path";
import { DAY, HOUR, MINUTE } from "../../lib/core/time.ts";
import type { Usage } from "../../test/support/anthropic/account.ts";
import type { Plan } from "../../test/support/anthropic/plans.ts";
import { compiledKit } from "../../test/support/build.ts";
import { logInToCodex, setUpCodex } from "../../test/support/codex.ts";
import { logIn } from "../../test/support/logins.ts";
import type { OpenAiService } from "../../test/support/openai/service.ts";
import { Sandbox } from "../../test/support/sandbox.ts";
import { organizationRow, replyRow } from "../../test/support/transcripts.ts";

type Seat = {
  name: string;
  plan: Plan;
  week: number;
  Fable: number;
  daysLeft: number;
  fiveHour?: number;
  hoursLeft?: number;
};

const ACCOUNTS: Seat[] = [
  { name: "work", plan: "max", fiveHour: 46, week: 94, Fable: 71, hoursLeft: 1.4, daysLeft: 3.3 },
  { name: "personal", plan: "ultra", week: 23, Fable: 9, daysLeft: 4.8 },
  { name: "studio", plan: "max", fiveHour: 38, week: 57, Fable: 92, hoursLeft: 2.7, daysLeft: 1.2 },
];

const BUSY_DAYS = [35, 80, 110, 60, 95, 20, 45];
const MODELS = ["claude-opus-5-6", "claude-opus-5-6", "claude-sonnet-5-6"];

/** A prompt with these words starts a task, and its account reaches the weekly limit after the first tool call. */
export const USE_IT_UP = "big job";

/** The one coding job that the stand-in for the model knows how to do. */
export const NIGHT_JOB = "Fix the spelling in the README";

export type Stage = { box: Sandbox; openAi: OpenAiService };

/** A throwaway home with overkit installed, three made-up Claude accounts, the first of them live, and one for Codex. */
export async function setStage(): Promise<Stage> {
  const box = new Sandbox({ kit: false });
  await writeProject(box);
  const openAi = setUpCodex(box);
  logInToCodex(box, openAi, "primary");
  await box.succeed([join(compiledKit(), "overkit"), "install", "--policy", "--codex"]);
  for (const account of ACCOUNTS) {
    logIn(box, box.service.addAccount(account.name, { plan: account.plan, usage: usageOf(account) }));
    await box.succeed(["cswap", "add", "--alias", account.name]);
  }
  writePastWeek(box);
  await box.succeed(["cswap", "switch", "work"]);
  await Promise.all(["cswap", "codex-swap"].map((name) => box.succeed([name, "list"])));
  box.service.tokenCounts = { input: 900, output: 120, cacheRead: 310_000, cacheWrite: 2000 };
  scriptModel(box);
  return { box, openAi };
}

async function writeProject(box: Sandbox): Promise<void> {
  box.write(".gitconfig", "[user]\nname = Ada\nemail = ada@example.com\n[core]\npager = cat\n");
  box.write("project/parser.ts", "export function parse(text: string): string[] {}\n");
  box.write("project/README.md", "The parser recieves text.\n");
  await box.succeed(["sh", "-c", "git init --initial-branch=main && git add . && git commit -m 'Add the parser'"]);
}

// A heavy user's transcripts, for the ledger to price.
function writePastWeek(box: Sandbox): void {
  const rows = BUSY_DAYS.flatMap((share, daysAgo) =>
    box.service.accounts.map(({ name, organizationUuid }, index) => {
      const tokens = { output: share * (3 - index) * 4000, cacheWrite5m: share * 30_000, cacheRead: share * 2_000_000 };
      const reply = { id: `${name}-${daysAgo}`, at: Date.now() - daysAgo * DAY, model: MODELS[index], ...tokens };
      return organizationRow(organizationUuid) + replyRow({ ...reply, cwd: box.project });
    }),
  );
  box.write(".claude/projects/past-week/session.jsonl", rows.join(""));
}

function scriptModel(box: Sandbox): void {
  const file_path = join(box.project, "parser.ts");
  box.service.script = ({ prompt, text, account, toolResults: [result] }) => {
    if (text.includes(NIGHT_JOB)) {
      const readme = { file_path: "README.md" };
      const edit = { ...readme, old_string: "recieves", new_string: "receives" };
      if (!result) return { tools: [{ name: "Read", input: readme }] };
      if (result.text.includes("recieves")) return { tools: [{ name: "Edit", input: edit }] };
      return "One word was misspelt.\n\n```commit\nSpell receives correctly\n```";
    }
    if (result?.text.includes("export function parse")) {
      const command = "grep -c parse parser.ts";
      return {
        text: "The grammar is all in one function. Next, its callers.",
        tools: [{ name: "Bash", input: { command } }],
      };
    }
    if (result) return `The review is finished. Reply from ${account}.`;
    if (!prompt.includes(USE_IT_UP)) return undefined;
    box.service.accounts.find(({ name }) => name === account)?.cap("week");
    return { text: "I'll read the parser first.", tools: [{ name: "Read", input: { file_path } }] };
  };
}

function usageOf({ fiveHour, week, Fable, hoursLeft = 0, daysLeft }: Seat): Usage {
  const after = (ms: number): number => Math.round((Date.now() + ms) / MINUTE) * MINUTE;
  return {
    ...(fiveHour === undefined ? {} : { fiveHour: { percent: fiveHour, resetsAt: after(hoursLeft * HOUR) } }),
    week: { percent: week, resetsAt: after(daysLeft * DAY) },
    Fable: { percent: Fable, resetsAt: after(daysLeft * DAY) },
  };
}
