import { resolveAccount } from "../../../../accounts/logins/account.ts";
import { reconcile } from "../../../../accounts/logins/reconcile.ts";
import { requireWorkingLogin } from "../../../../accounts/logins/switch.ts";
import { defineCommand, JSON_FLAG } from "../../../../core/command.ts";
import type { Context } from "../../../../core/context.ts";
import { assign, assignAuto, mappingTo, type Project, release } from "../../../../features/projects/assign.ts";
import type { ProjectPolicy } from "../../../../features/projects/decide.ts";
import { PROJECT_ARGUMENTS, parseProject } from "../../../../features/projects/hosted.ts";
import { place } from "../../../../features/projects/place.ts";
import { answer } from "./_answer.ts";
import { POLICY_FLAGS, policyFrom } from "./_flags.ts";

export default defineCommand({
  summary: "Put a project on an account",
  examples: ["cswap project use bb:123 work --fixed", "cswap project use bb:123 auto --json"],
  args: {
    ...PROJECT_ARGUMENTS,
    account: { type: "positional", required: true, description: "An account, `auto` for the best, or `default`" },
    fixed: { type: "boolean", description: "Never move it from that account" },
    ...POLICY_FLAGS,
    ...JSON_FLAG,
  },
  async run(ctx, { args }) {
    const project = parseProject(args);
    const policy = policyFrom(ctx, args);
    const { accounts } = await reconcile(ctx);
    const word = args.account.toLowerCase();
    let reason = "chosen by hand";
    if (word === "default") release(ctx, project);
    else if (word === "auto") reason = await placeAfresh(ctx, project, policy);
    else {
      const account = accounts.find(({ id }) => id === args.account) ?? resolveAccount(accounts, args.account);
      requireWorkingLogin(account, ctx.now());
      assign(ctx, project, account, args.fixed ? "fixed" : "auto", { trigger: "manual", reason });
    }
    await answer(ctx, project, { reason }, args.json);
  },
});

async function placeAfresh(ctx: Context, project: Project, policy: ProjectPolicy): Promise<string> {
  const otherwise = mappingTo(assignAuto(ctx, project), "unplaced", ctx.now());
  return (await place(ctx, project, { policy, otherwise })).reason;
}
