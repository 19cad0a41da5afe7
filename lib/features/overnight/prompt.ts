// What a job is told, and what it may do.
import type { Invocation } from "../../clients/claude/headless.ts";
import type { Profile } from "../../clients/claude/profile.ts";
import { readUserSettings } from "../../clients/claude/user-settings.ts";
import type { Job } from "../../services/runner/job.ts";
import type { NightConfig } from "./config.ts";
import { type NightJob, shortId } from "./job.ts";

export type Exchange = { request: string; answer?: string };

const WEB_TOOLS = ["WebSearch", "WebFetch"];

const UNATTENDED = `This job runs while its owner sleeps, so nobody can answer a question or approve anything. Where the \
request leaves room, decide for yourself, and list what you assumed under the heading "Assumptions".`;

const RESEARCH = `Web search and web fetch are your only tools. Your last message is saved as the report, so it must be \
complete by itself: write it in Markdown, lead with the answer in a few sentences, and end with links to your sources.`;

const CODING = `You are in a git worktree of your own, which starts without ignored files such as installed \
dependencies. Edit files here only, and run the project's tests if you are allowed to. Do not commit, push or change \
branch: your edits are committed for you. Your last message is saved as the report, so say in Markdown what you \
changed, how you tested it and what is left.`;

const INTERRUPTED = `Your earlier work on this job was cut short. Carry on from it without repeating what is done, and \
end with the whole report.`;

export function promptFor(job: NightJob, { allowedTools }: Invocation, earlier?: Exchange): string {
  const recap = earlier && `The last job:\n${earlier.request}\n\nIts report:\n${earlier.answer ?? "There is none."}`;
  const request = `${job.parent ? "A follow-up to the last job" : "The job"}:\n${job.prompt}`;
  const role = job.code
    ? [CODING, allowedTools && `These commands are allowed: ${allowedTools.join(", ")}`]
    : [RESEARCH];
  return [job.servedBy && INTERRUPTED, UNATTENDED, ...role, recap, request].filter(Boolean).join("\n\n");
}

export function invocationFor(job: NightJob, config: NightConfig, mayBypass: boolean): Invocation {
  const model = job.model ?? config.model;
  const extraArgs = [`--name=overnight-${shortId(job)}`, ...config.extraArgs];
  if (!job.code) {
    // Without settings there are no hooks, plugins or MCP servers for a web page to talk the model into using.
    const flags = ["--strict-mcp-config", "--setting-sources=", "--disable-slash-commands", ...extraArgs];
    return { model, permissionMode: "dontAsk", tools: WEB_TOOLS, allowedTools: WEB_TOOLS, flags };
  }
  if (mayBypass) return { model, permissionMode: "bypassPermissions", flags: extraArgs };
  const allowedTools = config.repoCommands.map((command) => `Bash(${command} *)`);
  return { model, permissionMode: "acceptEdits", allowedTools, flags: extraArgs };
}

/** What a research job, which loads no settings, must still follow: the user's proxy, opt-outs and barred sites. */
export function keptSettings(profile: Profile): Pick<Job, "env" | "disallowedTools"> {
  const { env: { CLAUDE_CONFIG_DIR, ...env } = {}, permissions: { deny = [], ask = [] } = {} } =
    readUserSettings(profile);
  // Queueing the job answers a wish to be asked about the web in general, but not one about a certain site.
  const barred = [...deny, ...ask.filter((rule) => !WEB_TOOLS.includes(rule))];
  return { env, disallowedTools: barred.filter((rule) => WEB_TOOLS.some((tool) => rule.startsWith(tool))) };
}
