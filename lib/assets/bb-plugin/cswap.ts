// Every call to cswap, which takes all the decisions. The plugin never sees a token.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { promisify } from "node:util";
import { z } from "zod";
import type { Settings } from "./settings.ts";

const Window = z.object({
  kind: z.string(),
  label: z.string(),
  percent: z.number(),
  resetsAt: z.number().nullable(),
  runsOutAt: z.number().nullable(),
});

export const Account = z.object({
  id: z.string(),
  uuid: z.string().nullable(),
  name: z.string(),
  email: z.string(),
  plan: z.string(),
  loginState: z.string(),
  mendWith: z.string().nullable(),
  obstacle: z.string().nullable(),
  percentLeft: z.number().nullable(),
  observedAt: z.number().nullable(),
  windows: z.array(Window),
});

export const Placed = z.object({
  accountId: z.string(),
  accountName: z.string(),
  fixed: z.boolean(),
  bestId: z.string().nullable(),
});

const Party = z.object({ email: z.string(), alias: z.string().optional() }).nullable();
export const Move = z.object({
  at: z.string(),
  from: Party,
  to: Party,
  reason: z.string(),
  subject: z.string().optional(),
});

const Listing = z.object({
  accounts: z.array(Account),
  projects: z.record(z.string(), Placed),
  unmapped: Placed.nullable(),
});

const Answer = z.object({
  home: z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("live") }),
    z.object({ kind: z.literal("removed"), name: z.string() }),
    z.object({ kind: z.literal("account"), id: z.string(), name: z.string(), dir: z.string() }),
  ]),
  reason: z.string(),
  retry: z.union([z.literal("now"), z.number()]).nullable(),
});

export type Account = z.infer<typeof Account>;
export type Answer = z.infer<typeof Answer>;
export type Flags = Record<string, string | number | boolean | null | undefined>;
export type Project = { id: string; name: string; sources: { path: string }[] };

const COMMAND_TIMEOUT_MS = 60_000;
const SIGN_IN_TIMEOUT_MS = 5 * 60_000;

export const projectKey = (projectId: string): string => `bb:${projectId}`;

// A project has a source on each of bb's hosts, and mappings name this machine's folders.
function describe({ name, sources }: Project): Flags {
  return { name, folder: sources.find(({ path }) => existsSync(path))?.path };
}

export class Cswap {
  constructor(
    private readonly settings: () => Promise<Settings>,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  async list(flags: Flags): Promise<z.infer<typeof Listing>> {
    return await this.ask(Listing, ["project", "list"], { ...(await this.policy()), ...flags });
  }

  async use(project: Project, account: string, fixed: boolean): Promise<Answer> {
    // A word that starts with a dash would be read as a flag, and no account's name does.
    if (account.startsWith("-")) throw new Error(`There is no account "${account}".`);
    const flags = { ...(await this.policy()), ...describe(project), fixed };
    return await this.ask(Answer, ["project", "use", projectKey(project.id), account], flags);
  }

  async decide(project: Project, facts: Flags): Promise<Answer> {
    const wait = Math.round((await this.settings()).maxWaitMinutes);
    const flags = { ...(await this.policy()), ...describe(project), "max-wait": wait, ...facts };
    return await this.ask(Answer, ["project", "decide", projectKey(project.id)], flags);
  }

  async history(limit: number): Promise<z.infer<typeof Move>[]> {
    return (await this.ask(z.object({ moves: z.array(Move) }), ["history"], { limit })).moves;
  }

  /** Runs Claude Code's own sign-in, which opens a browser on this machine. */
  async signIn(alias: string): Promise<void> {
    await this.run(["add", "--login", `--alias=${alias}`], SIGN_IN_TIMEOUT_MS);
  }

  private async policy(): Promise<Flags> {
    const { preferredModel, switchAt } = await this.settings();
    return { model: preferredModel.trim() || undefined, "switch-at": switchAt || undefined };
  }

  private async ask<T>(schema: z.ZodType<T>, words: string[], flags: Flags): Promise<T> {
    const spelt = Object.entries(flags).flatMap(([name, value]) => {
      if (value === true) return [`--${name}`];
      return value === false || value === undefined || value === null ? [] : [`--${name}=${value}`];
    });
    return schema.parse(JSON.parse(await this.run([...words, ...spelt, "--json"], COMMAND_TIMEOUT_MS)));
  }

  private async run(args: string[], timeout: number): Promise<string> {
    const path = (await this.settings()).cswapPath.trim().replace(/^~(?=\/)/, () => this.env.HOME ?? "~");
    try {
      return (await promisify(execFile)(path, args, { env: this.env, timeout })).stdout;
    } catch (error) {
      throw new Error(explain(path, error as Failure));
    }
  }
}

type Failure = Error & { code?: unknown; killed?: boolean; stdout?: string; stderr?: string };

function explain(path: string, { code, killed, stdout = "", stderr = "", message }: Failure): string {
  if (code === "ENOENT") return `There is no cswap at ${path}. Run overkit install, or fix the path in the settings.`;
  if (killed) return "cswap did not finish in time.";
  if (stdout.startsWith("{")) return JSON.parse(stdout).error?.message ?? message;
  return stderr.trim() || message;
}
