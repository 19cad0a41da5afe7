import { join } from "node:path";
import { signIn } from "../../../accounts/codex/sign-in.ts";
import { accountsFolder, codexHomes, linkCodexHome, PRIMARY } from "../../../clients/codex/homes.ts";
import { defineCommand } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { makePrivateFolder } from "../../../core/files.ts";
import { oneLine, shownPath } from "../../../core/text.ts";
import { choiceOf } from "../../../services/installer/manifest.ts";
import { SET_UP_CODEX } from "../../install/codex/part.ts";
import { VERBS } from "./_verbs.ts";

export default defineCommand({
  summary: "Make a home for another account, sharing the primary one's settings",
  examples: ["codex-swap add work --login", "codex-swap add server --login -- --device-auth"],
  args: {
    name: { type: "positional", required: true, description: "Letters, digits, dots, dashes and underscores" },
    login: { type: "boolean", description: "Sign in to it now. What follows -- goes to `codex login`" },
  },
  passthrough: true,
  async run(ctx, { args: { name, login }, rest }) {
    const word = name.toLowerCase();
    if (!/^[a-z\d][\w.-]{0,39}$/.test(word) || [PRIMARY, "help", ...Object.keys(VERBS)].includes(word)) {
      const fix = "Use up to 40 letters, digits, dots, dashes and underscores, and no word of codex-swap's own.";
      throw new KitError("ValidationError", `"${oneLine(name)}" cannot name an account.`, fix);
    }
    const taken = codexHomes(ctx).find((other) => other.name.toLowerCase() === word)?.name;
    if (taken) {
      const fix = `To sign in to it: codex-swap login ${taken}`;
      throw new KitError("ValidationError", `There is already a Codex account "${taken}".`, fix);
    }
    const account = { name, home: join(accountsFolder(ctx), name) };
    makePrivateFolder(account.home);
    await linkCodexHome(ctx, account);
    await ctx.print(`Added ${name} in ${shownPath(ctx, account.home)}.`);
    const trustHooks = 'Codex asks each account about hooks once. At "Hooks need review", trust overkit\'s.';
    await ctx.notice(choiceOf(ctx, "codex") ? trustHooks : SET_UP_CODEX);
    if (login || rest.length > 0) return await signIn(ctx, account, rest, true);
    await ctx.notice(`Next, sign in: overkit codex login ${name}`);
  },
});
