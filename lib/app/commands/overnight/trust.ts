import { defineCommand } from "../../../core/command.ts";
import { oneLine, table } from "../../../core/text.ts";
import { repoAt, setTrust, type Trust, trustedRepos } from "../../../features/overnight/trust.ts";
import { FOLDER_ARGUMENT } from "./_arguments.ts";

const PERMISSIONS: Record<Trust, string> = {
  edit: "may edit their worktree and run the test commands in run.repo_commands",
  bypass: "may run any command, with no permission check",
};

export default defineCommand({
  summary: "Allow coding jobs in a repository",
  examples: ["overnight trust", "overnight trust ~/code/app --bypass-permissions", "overnight trust --list"],
  args: {
    ...FOLDER_ARGUMENT,
    "bypass-permissions": { type: "boolean", description: "Let its jobs run any command as you, unattended" },
    list: { type: "boolean", description: "Show the trusted repositories" },
  },
  async run(ctx, { args }) {
    if (args.list) {
      const rows = [...trustedRepos(ctx)].map(([repo, level]) => [oneLine(repo), `jobs ${PERMISSIONS[level]}`]);
      return await ctx.print(table(rows) || "No repository is trusted.");
    }
    const repo = await repoAt(ctx, args.folder, ctx.cwd);
    const level = args["bypass-permissions"] ? "bypass" : "edit";
    setTrust(ctx, repo, level);
    await ctx.print(`Coding jobs in ${repo} ${PERMISSIONS[level]}.`);
  },
});
