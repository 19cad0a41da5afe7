import { nextAccount } from "../../../accounts/codex/accounts.ts";
import { askReadOnly, checkVerdict, readSchema } from "../../../clients/codex/exec.ts";
import { defineCommand, parseInteger } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { KitError } from "../../../core/errors.ts";
import { formatJson } from "../../../core/json.ts";
import { expandPath } from "../../../core/paths.ts";
import { printable } from "../../../core/text.ts";
import { SECOND } from "../../../core/time.ts";

/** Codex itself refuses a prompt of more than 2^20 characters. */
const MAX_INPUT_BYTES = 1_000_000;
const DEFAULT_REQUEST = "Review this work. Report real faults, the worst first, each with its place and its evidence.";

export default defineCommand({
  summary: "Get a second opinion from Codex, which can read this folder and change nothing",
  examples: [
    'swap-guard codex-review "Is the retry in lib/queue.ts safe?"',
    "git diff | swap-guard codex-review --stdin --schema verdict.json",
  ],
  variadic: true,
  args: {
    stdin: { type: "boolean", description: "Add what is piped in, such as a diff" },
    schema: { type: "string", description: "A JSON Schema file that the verdict has to fit" },
    timeout: { type: "string", default: "600", description: "Seconds until the reviewer is stopped" },
    model: { type: "string", description: "Default: the one that Codex is set to" },
  },
  async run(ctx, { args, words }) {
    const timeoutMs = parseInteger("--timeout", args.timeout, { min: 1, max: 86_400 }) * SECOND;
    const request = words.join(" ").trim();
    if (!request && !args.stdin) throw new KitError("UsageError", "Say what to review, or pipe it in with --stdin.");
    const schemaFile = args.schema === undefined ? undefined : expandPath(args.schema, ctx.paths.home, ctx.cwd);
    const schema = schemaFile === undefined ? undefined : await readSchema(schemaFile);
    const material = args.stdin ? await readMaterial(ctx) : undefined;
    const question = { request: request || DEFAULT_REQUEST, material, schema, model: args.model, timeoutMs };
    const answer = await askReadOnly(ctx, nextAccount(ctx), question);
    await ctx.print(schema ? formatJson(checkVerdict(answer, schema)) : printable(answer));
  },
});

async function readMaterial(ctx: Context): Promise<string> {
  const text = ctx.isTerminal("stdin") ? "" : await ctx.stdin(MAX_INPUT_BYTES);
  if (text.trim() === "") throw new KitError("ValidationError", "Nothing was piped in, so there is nothing to review.");
  if (Buffer.byteLength(text) <= MAX_INPUT_BYTES) return text;
  throw new KitError("ValidationError", "The input is over the limit of 1 MB.", "Review it in parts.");
}
