import { ACCOUNT_ARGUMENT, namedAccount } from "../../../accounts/codex/accounts.ts";
import { FRESH_FOR, probe } from "../../../accounts/codex/refresh.ts";
import { defineCommand } from "../../../core/command.ts";
import { quietly } from "../../../core/failures.ts";

export default defineCommand({
  summary: "Ask Codex for an account's identity and limits",
  examples: [],
  hidden: true,
  args: ACCOUNT_ARGUMENT,
  run: (ctx, { args }) => quietly(ctx, "codex probe", () => probe(ctx, namedAccount(ctx, args.account), FRESH_FOR)),
});
