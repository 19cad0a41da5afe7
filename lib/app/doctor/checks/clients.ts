// Checks that Claude Code and Codex start and are new enough, and that each Codex account is set up.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { codexAccountAt } from "../../../accounts/codex/accounts.ts";
import { loginState } from "../../../accounts/logins/account.ts";
import { findClaude } from "../../../clients/claude/client.ts";
import { findCodex } from "../../../clients/codex/client.ts";
import { activeName, type CodexHome, codexHomes, linkCodexHome, PRIMARY } from "../../../clients/codex/homes.ts";
import type { Context } from "../../../core/context.ts";
import { scratchFolder } from "../../../core/files.ts";
import { run } from "../../../core/subprocess.ts";
import { oneLine, plural, shellQuote } from "../../../core/text.ts";
import { SECOND } from "../../../core/time.ts";
import { choiceOf } from "../../../services/installer/manifest.ts";
import type { Diagnosis, Problem } from "../../../services/installer/part.ts";
import { hooksFileProblems, hookTrust, sharedFileProblems } from "../../install/codex/part.ts";

/** `tested` is the version whose files and protocols overkit was written against. */
type ClientRelease = { name: string; tested: string; install: string; update: string };

const CLAUDE: ClientRelease = {
  name: "Claude Code",
  tested: "2.1.358",
  install: "npm i -g @anthropic-ai/claude-code",
  update: "claude update",
};
const CODEX: ClientRelease = {
  name: "Codex",
  tested: "0.177.4",
  install: "npm i -g @openai/codex",
  update: "npm i -g @openai/codex@latest",
};

export async function examineClients(ctx: Context): Promise<Diagnosis> {
  const codex = findCodex(ctx);
  const found = await Promise.all([
    examineClient(ctx, CLAUDE, findClaude(ctx)),
    ...(codex || codexHomes(ctx).length > 0 ? [examineClient(ctx, CODEX, codex)] : []),
  ]);
  return {
    summary: found.map(({ summary }) => summary).join(", "),
    problems: found.flatMap(({ problems }) => problems),
  };
}

async function examineClient(ctx: Context, client: ClientRelease, path: string | undefined): Promise<Diagnosis> {
  const { name, tested, install, update } = client;
  const wrong = (problem: string, command: string): Diagnosis => ({ problems: [{ problem, fix: `Run: ${command}` }] });
  if (!path) return wrong(`${name} is not on PATH.`, install);
  // Codex writes to its home even for --version.
  using home = scratchFolder(ctx);
  const env = { ...ctx.env, CODEX_HOME: home.path };
  const { code, stdout } = await run(ctx, [path, "--version"], { env, timeoutMs: 30 * SECOND });
  const version = code === 0 ? /\d+\.\d+\.\d+/.exec(stdout)?.[0] : undefined;
  if (!version) return wrong(`${name} does not start: ${path} --version gave no version.`, install);
  if (Bun.semver.order(version, tested) >= 0) return { summary: `${name} ${version}`, problems: [] };
  return wrong(`${name} ${version} is older than ${tested}, which overkit is tested with.`, update);
}

const UNTRUSTED = {
  untrusted: "are not trusted yet",
  modified: "have changed since you trusted them",
  disabled: "are switched off",
};

export async function examineCodex(ctx: Context): Promise<Diagnosis> {
  const accounts = codexHomes(ctx);
  if (accounts.length === 0 || !findCodex(ctx)) return { problems: [] };
  const isSetUp = choiceOf(ctx, "codex");
  const hooked = isSetUp ? accounts.filter((account) => !isUnused(ctx, account)) : [];
  const problems = accounts.map(async (account) => [
    ...(hooked.includes(account) ? await trustProblems(ctx, account) : []),
    ...loginProblems(ctx, account),
    ...sharedFileProblems(ctx, account),
  ]);
  const trusted = hooked[0] ? `hooks trusted on ${plural(hooked.length, "account")}` : "not used yet";
  return {
    summary: isSetUp ? trusted : "no hooks. For handoffs: overkit install --codex",
    problems: [...activeAccountProblems(ctx, accounts), ...(await Promise.all(problems)).flat()],
  };
}

// Install makes the primary home, and Codex asks about hooks only after a sign-in.
function isUnused(ctx: Context, account: CodexHome): boolean {
  const isSignedOut = loginState(codexAccountAt(ctx, account), ctx.now()) === "signed-out";
  return account.name === PRIMARY && isSignedOut && !existsSync(join(account.home, "sessions"));
}

function activeAccountProblems(ctx: Context, accounts: CodexHome[]): Problem[] {
  const active = activeName(ctx, accounts);
  if (active === PRIMARY || accounts.some(({ name }) => name === active)) return [];
  const problem = `The active Codex account, "${oneLine(active)}", no longer exists, so \`codex\` does not start.`;
  return [{ problem, fix: "Run: codex-swap use primary" }];
}

async function trustProblems(ctx: Context, account: CodexHome): Promise<Problem[]> {
  const faults = hooksFileProblems(ctx, account);
  if (faults.length > 0) return faults;
  const { state, warnings, errors } = await hookTrust(ctx, account);
  if (state === "trusted") return [];
  if (state === "missing" && errors.length > 0) {
    return errors.map((error) => ({ problem: `Codex cannot read its config: ${error}`, fix: "Fix that file." }));
  }
  if (state === "missing") {
    const problem = [`Codex does not find overkit's hooks on ${account.name}.`, ...warnings].join(" ");
    return [{ problem, fix: "Run: overkit install", repair: () => linkCodexHome(ctx, account) }];
  }
  const problem = `On the Codex account ${account.name}, overkit's hooks ${UNTRUSTED[state]}.`;
  return [{ problem, fix: `Allow them under /hooks in: codex-swap run ${shellQuote(account.name)}` }];
}

function loginProblems(ctx: Context, account: CodexHome): Problem[] {
  const state = loginState(codexAccountAt(ctx, account), ctx.now());
  const isRejected = state === "rejected";
  // Nobody chose to add the primary home, so it may well be unused.
  if (state === "ok" || (account.name === PRIMARY && !isRejected)) return [];
  const problem = `The Codex login of ${account.name} ${isRejected ? "was rejected by the server" : "is missing"}.`;
  const offer = [...ctx.commandFor("codex-swap"), "login", account.name];
  return [{ problem, fix: `Run: codex-swap login ${shellQuote(account.name)}`, offer }];
}
