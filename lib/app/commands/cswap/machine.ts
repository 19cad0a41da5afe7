import { leaveLogins } from "../../../accounts/leave-logins.ts";
import { reloginCommand } from "../../../accounts/logins/account.ts";
import { otherMachine, recordMachine } from "../../../accounts/logins/machine.ts";
import { defineCommand } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { oneLine } from "../../../core/text.ts";

const ANSWERS = ["here", "other", "both"];

export default defineCommand({
  summary: "Say which machine keeps the logins, after the data was copied to this one",
  examples: ["cswap machine", "cswap machine here", "cswap machine other"],
  args: {
    keeper: { type: "positional", required: false, description: "here, other, or both for one home on a network disk" },
  },
  async run(ctx, { args: { keeper } }) {
    if (keeper !== undefined && !ANSWERS.includes(keeper)) {
      throw new KitError("UsageError", `"${oneLine(keeper)}" is not one of: ${ANSWERS.join(", ")}.`);
    }
    const other = await otherMachine(ctx);
    if (!other) return await ctx.print("This machine keeps the logins.");
    const name = oneLine(other.name);
    if (keeper === undefined) return await ctx.print(question(name));
    if (keeper === "other") {
      const signIns = (await leaveLogins(ctx)).map((account) => `\n  ${reloginCommand(account)}`);
      return await ctx.print(
        `${name} keeps the logins, and the copies are set aside. Sign in here:${signIns.join("")}`,
      );
    }
    await recordMachine(ctx, keeper === "both");
    await ctx.print(
      keeper === "both"
        ? `This machine shares the logins with ${name}.`
        : `This machine keeps the logins. If ${name} is still in use, sign in to each account afresh there.`,
    );
  },
});

function question(name: string): string {
  return [
    `These logins were copied from ${name}. Each works on one machine only, so none is renewed until you choose:`,
    "  cswap machine here    This machine takes them over, and they stop working there.",
    "  cswap machine other   They stay there, and you sign in afresh here.",
    "  cswap machine both    Nothing was copied: both machines use the very same files.",
  ].join("\n");
}
