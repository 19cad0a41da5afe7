import { existsSync } from "node:fs";
import { join } from "node:path";
import { defineCommand } from "../../../core/command.ts";
import { checkSetting } from "../../../core/settings.ts";
import { oneLine, table } from "../../../core/text.ts";
import { checkedProfile, proposeProfile, storedProfiles, writeProfile } from "../../../features/overnight/profile.ts";
import { rehearse } from "../../../features/overnight/rehearse.ts";
import { repoAt, setTrust, type Trust, trustedRepos } from "../../../features/overnight/trust.ts";
import { requireConsent } from "../../../features/subagents/consent.ts";
import type { RepoProfile } from "../../../services/clone/confine.ts";
import { CLIENT_FLAG } from "../../../services/runner/clients.ts";
import { sandboxProblem } from "../../../services/runner/confinement.ts";
import { RUN_CLIENT } from "../../../services/runner/settings.ts";
import { FOLDER_ARGUMENT } from "./_arguments.ts";

const LISTS = {
  copy: "copy",
  "allow-host": "hosts",
  "allow-read": "readable",
  "allow-env": "variables",
  "allow-tool": "tools",
  "allow-mcp": "mcpServers",
} as const;

const LOCAL_FILES = [".env", ".env.local", ".env.test"];

export default defineCommand({
  summary: "Allow coding jobs in a repository, and say how they are set up and checked",
  examples: [
    "overnight trust --rehearse",
    'overnight trust --setup "npm ci" --check "npm test" --copy .env.test --allow-host github.com',
    "overnight trust ~/code/app --bypass-permissions",
    "overnight trust --list",
  ],
  args: {
    ...FOLDER_ARGUMENT,
    setup: { type: "string", description: "The command that prepares a job's clone, or none" },
    check: { type: "string", description: "The command that a job's work has to pass, or none" },
    copy: {
      type: "string",
      description: "An ignored file that jobs need. Repeat this and the next five, or give none",
    },
    "allow-host": { type: "string", description: "A host that jobs may reach besides the package registries" },
    "allow-read": { type: "string", description: "A folder in your home that jobs may read" },
    "allow-env": { type: "string", description: "A variable that jobs inherit" },
    "allow-tool": { type: "string", description: "A permission rule of Claude Code that jobs get" },
    "allow-mcp": { type: "string", description: "An MCP server that jobs may use. It runs outside the sandbox" },
    client: { ...CLIENT_FLAG.client, description: "Who runs its jobs, unless one says otherwise" },
    review: { type: "boolean", description: "Have the other vendor review every job. --no-review ends that" },
    rehearse: { type: "boolean", description: "Run the set-up and the check now, as a job would, with no model" },
    "bypass-permissions": { type: "boolean", description: "Let its jobs run any command as you, unattended" },
    list: { type: "boolean", description: "Show the trusted repositories" },
  },
  async run(ctx, { args, repeated }) {
    await requireConsent(ctx, args);
    const missing = await sandboxProblem(ctx);
    const permissions: Record<Trust, string> = {
      edit: missing
        ? "may edit their clone, and run only the commands that you allow"
        : "run in a sandbox, on a clone of their own",
      bypass: "may run any command, with no permission check",
    };
    if (args.list) {
      const rows = [...trustedRepos(ctx)].map(([repo, level]) => [oneLine(repo), `jobs ${permissions[level]}`]);
      return await ctx.print(table(rows) || "No repository is trusted.");
    }
    const repo = await repoAt(ctx, args.folder, ctx.cwd);
    const [setup, check] = [args.setup, args.check].map((command) => (command === "none" ? "" : command));
    const typed: RepoProfile = { setup, check };
    for (const [flag, key] of Object.entries(LISTS)) {
      if (args[flag] !== undefined) typed[key] = repeated(flag).filter((value) => value && value !== "none");
    }
    const profile = { ...proposeProfile(repo), ...storedProfiles(ctx)[repo], ...checkedProfile(ctx, repo, typed) };
    if (args.client !== undefined) profile.client = checkSetting({ ...RUN_CLIENT, key: "--client" }, args.client);
    profile.review = args.review ?? profile.review;
    const level = args["bypass-permissions"] ? "bypass" : "edit";
    writeProfile(ctx, repo, profile);
    setTrust(ctx, repo, level);
    await ctx.print(`Coding jobs in ${repo} ${permissions[level]}.\n${table(profileRows(repo, profile))}`);
    if (missing && level === "edit")
      await ctx.print(
        `${missing.problem} With no sandbox, results are unchecked, and work that needs a commit hook stays in its clone. ${missing.fix}`,
      );
    if (args.rehearse) return (await rehearse(ctx, repo)) ? 0 : 1;
    if (!missing || level === "bypass") await ctx.print("To try this now, with no model, add --rehearse.");
  },
});

function profileRows(repo: string, profile: RepoProfile): string[][] {
  const local = LOCAL_FILES.filter((name) => existsSync(join(repo, name)));
  const hint =
    !profile.copy && local.length > 0 ? [["copy", `none; jobs that need ${local.join(" or ")} need --copy`]] : [];
  const lists = Object.entries(LISTS).flatMap(([flag, key]) =>
    profile[key]?.length ? [[flag, profile[key].join(", ")]] : [],
  );
  const commands = [
    ["setup", profile.setup || "none"],
    ["check", profile.check || 'none, so results are "unchecked"'],
    ...(profile.client ? [["client", profile.client]] : []),
    ...(profile.review ? [["review", "by the other vendor"]] : []),
  ];
  return [...commands, ...hint, ...lists].map(([flag, value = ""]) => [`  --${flag}`, oneLine(value)]);
}
