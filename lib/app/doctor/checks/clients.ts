import { findClaude } from "../../../clients/claude/client.ts";
import { findCodex } from "../../../clients/codex/client.ts";
import { codexHomes } from "../../../clients/codex/homes.ts";
import type { Context } from "../../../core/context.ts";
import { scratchFolder } from "../../../core/files.ts";
import { run } from "../../../core/subprocess.ts";
import { SECOND } from "../../../core/time.ts";
import type { Diagnosis } from "../../../services/installer/part.ts";

/** `tested` is the version whose files and protocols overkit was written against. */
type Client = { name: string; tested: string; install: string; update: string };

const CLAUDE: Client = {
  name: "Claude Code",
  tested: "2.1.358",
  install: "npm i -g @anthropic-ai/claude-code",
  update: "claude update",
};
const CODEX: Client = {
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

async function examineClient(ctx: Context, client: Client, path: string | undefined): Promise<Diagnosis> {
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
