import { addSecret, announceAdded, NAMING_FLAGS, parseNaming } from "../../../accounts/logins/add.ts";
import { defineCommand } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { readSecret } from "../../../core/input.ts";

export default defineCommand({
  summary: "Register a setup token or an API key, read from stdin",
  examples: ["cswap add-token --alias ci", "pbpaste | cswap add-token --email me@example.com"],
  args: {
    source: { type: "positional", required: false, description: "- for stdin, which is the default" },
    ...NAMING_FLAGS,
    email: { type: "string", description: "The address to list it under" },
  },
  async run(ctx, { args }) {
    const { email, source = "-" } = args;
    if (email !== undefined && !/^[^\s@]{1,64}@[^\s@]{1,255}$/.test(email)) {
      throw new KitError("ValidationError", `"${email}" is not an email address.`);
    }
    const naming = { ...parseNaming(args), email };
    // claude-swap accepts the token as an argument, where the shell's history and other users can already see it.
    if (source !== "-") {
      await ctx.notice("An argument shows in the process list and the shell's history. Next time, pipe the token in.");
    }
    const secret = source === "-" ? await readSecret(ctx, "Paste the token; it will not show.") : source;
    await announceAdded(ctx, await addSecret(ctx, secret, naming));
  },
});
