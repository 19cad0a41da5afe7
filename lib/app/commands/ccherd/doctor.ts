import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { adoptNewSiblings } from "../../../features/subagents/folders.ts";
import { surveyLogins } from "../../doctor/checks/accounts.ts";
import { checkUp, problemsIn } from "../../doctor/examine.ts";
import { checkupJson } from "../../doctor/report.ts";
import { ADOPTED_FOLDERS, describeAccounts, describeHerdCheckup, HERD_CHECKS } from "./checkup.ts";

export default defineCommand({
  summary: "Check every account's login, and that all share skills, memories, settings and plugins",
  examples: ["ccherd doctor", "ccherd doctor --fix"],
  args: {
    fix: { type: "boolean", description: "Merge and link what is not shared. Files that differ are kept" },
    ...JSON_FLAG,
  },
  async run(ctx, { args }) {
    await adoptNewSiblings(ctx);
    const checkup = await checkUp(ctx, { repair: args.fix, checks: HERD_CHECKS });
    const accounts = args.json ? [] : (await surveyLogins(ctx)).accounts;
    if (accounts.length > 0) await ctx.print(describeAccounts(ctx, accounts));
    await ctx.print(args.json ? checkupJson(ctx, checkup, []) : describeHerdCheckup(ctx, checkup));
    const faults = problemsIn(checkup.results.filter(({ name }) => name !== ADOPTED_FOLDERS.name));
    return faults.length > 0 || checkup.failedRepairs.length > 0 ? 1 : 0;
  },
});
