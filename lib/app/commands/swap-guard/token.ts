import { ACCOUNT_ARGUMENT, namedAccount } from "../../../accounts/logins/reconcile.ts";
import { clientEnvironment } from "../../../clients/claude/client.ts";
import { callerProfile } from "../../../clients/claude/profile.ts";
import { TOKEN_VARIABLE } from "../../../clients/claude/setup-token.ts";
import { type CommandGroup, defineCommand, JSON_FLAG, verbsOf } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { printJson } from "../../../core/json.ts";
import { runAttached } from "../../../core/subprocess.ts";
import { table } from "../../../core/text.ts";
import { isoSeconds } from "../../../core/time.ts";
import {
  addToken,
  deleteToken,
  findToken,
  readToken,
  type StoredToken,
  storedTokens,
  tokenFindings,
} from "../../../features/tokens/store.ts";
import { systemVault, VAULTS } from "../../../features/tokens/vaults.ts";

const add = defineCommand({
  summary: "Make a one-year token for an account and store it, without ever showing it",
  examples: ["swap-guard token add work"],
  args: {
    ...ACCOUNT_ARGUMENT,
    file: { type: "boolean", description: "Keep it in a 0600 file and not in the keychain" },
  },
  async run(ctx, { args }) {
    const token = await addToken(ctx, await namedAccount(ctx, args.account), args.file ? "file" : systemVault(ctx));
    await ctx.print(`The token of ${token.name} is in ${VAULTS[token.vault].description}, until ${lastDay(token)}.`);
  },
});

const run = defineCommand({
  summary: "Run one command with an account's token in its environment",
  examples: ["swap-guard token run work -- claude -p --model opus 'Summarise the changes'"],
  passthrough: true,
  args: ACCOUNT_ARGUMENT,
  async run(ctx, { args, rest }) {
    if (rest.length === 0) throw new KitError("UsageError", "Give the command to run after --.");
    const secret = await readToken(ctx, findToken(ctx, args.account));
    const env = { ...clientEnvironment(ctx, callerProfile(ctx)), [TOKEN_VARIABLE]: secret };
    return await runAttached(ctx, rest, { env });
  },
});

const list = defineCommand({
  summary: "List the accounts that have a token, and when each expires",
  examples: ["swap-guard token list"],
  args: JSON_FLAG,
  async run(ctx, { args }) {
    const stored = storedTokens(ctx);
    if (args.json) return await printJson(ctx, { tokens: stored.map(tokenJson) });
    if (stored.length === 0)
      return await ctx.print("There are no tokens. Make one with: swap-guard token add <account>");
    const rows = stored.map((token) => [token.name, lastDay(token), VAULTS[token.vault].description]);
    await ctx.print(table([["Account", "Expires", "Kept in"], ...rows], ctx.columns()));
    for (const { problem, fix } of tokenFindings(ctx)) await ctx.notice(`${problem} Run: ${fix}`);
  },
});

const remove = defineCommand({
  summary: "Delete an account's token from this machine",
  examples: ["swap-guard token remove work"],
  args: ACCOUNT_ARGUMENT,
  async run(ctx, { args }) {
    const token = findToken(ctx, args.account);
    await deleteToken(ctx, token);
    await ctx.print(`Deleted the token of ${token.name}. To revoke it too, visit claude.ai/settings/claude-code.`);
  },
});

function lastDay({ expiresAt }: StoredToken): string {
  return isoSeconds(expiresAt).slice(0, 10);
}

function tokenJson({ account, name, vault, expiresAt }: StoredToken): object {
  return { number: account?.number ?? null, name, keptIn: vault, expiresAt: isoSeconds(expiresAt) };
}

export default {
  summary: "Long-lived tokens, for scripts that only make model requests",
  examples: ["swap-guard token add work", "swap-guard token run work -- claude -p hello"],
  verbs: verbsOf({ add, run, list, remove }),
} satisfies CommandGroup;
