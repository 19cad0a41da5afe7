import { defineCommand } from "../../../core/command.ts";
import { realPath } from "../../../core/files.ts";
import { expandPath } from "../../../core/paths.ts";
import { oneLine } from "../../../core/text.ts";
import { writeProfile } from "../../../features/overnight/profile.ts";
import { repoAt, setTrust, trustedRepos } from "../../../features/overnight/trust.ts";
import { FOLDER_ARGUMENT } from "./_arguments.ts";

export default defineCommand({
  summary: "Stop coding jobs in a repository, the queued ones too",
  examples: ["overnight untrust", "overnight untrust ~/code/app"],
  args: FOLDER_ARGUMENT,
  async run(ctx, { args }) {
    const named = realPath(expandPath(args.folder, ctx.paths.home, ctx.cwd));
    const repo = trustedRepos(ctx).has(named) ? named : await repoAt(ctx, args.folder, ctx.cwd);
    setTrust(ctx, repo, undefined);
    writeProfile(ctx, repo, undefined);
    await ctx.print(`No coding job starts in ${oneLine(repo)}.`);
  },
});
