import { type Schema, Validator } from "@cfworker/json-schema";
import { activeAccount, codexAccountAt, namedCodexAccount } from "../../../accounts/codex/accounts.ts";
import { callerSession } from "../../../clients/claude/sessions.ts";
import { defineCommand, parseInteger } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { KitError } from "../../../core/errors.ts";
import { type Input, readNamed } from "../../../core/input.ts";
import { formatJson, type JsonObject, parseJsonObject } from "../../../core/json.ts";
import { expandPath } from "../../../core/paths.ts";
import { onSignals, STOP_SIGNALS } from "../../../core/subprocess.ts";
import { oneLine, printable, truncate } from "../../../core/text.ts";
import { SECOND } from "../../../core/time.ts";
import { requireCodexAllowed } from "../../../features/projects/boundary.ts";
import { callerClaims } from "../../../features/projects/claims.ts";
import { requireConsent } from "../../../features/subagents/consent.ts";
import { hasAnswered, type Job, type JobResult } from "../../../services/runner/job.ts";
import { runHeadless } from "../../../services/runner/run.ts";
import { CODEX_PREFIX } from "../../../services/runner/typed-choice.ts";

/** Codex itself refuses a prompt of more than 2^20 characters. */
const MAX_INPUT_BYTES = 1_000_000;
const DEFAULT_REQUEST = "Review this work. Report real faults, the worst first, each with its place and its evidence.";
// Codex sends a schema as strict, and the server then turns down one with an optional or an unlisted property.
const SCHEMA_REFUSED = "invalid_json_schema";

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
    account: { type: "string", description: "The Codex account. Default: the active one" },
    model: { type: "string", description: "Default: the one that Codex is set to" },
  },
  async run(ctx, { args, words }) {
    const timeoutMs = parseInteger("--timeout", args.timeout, { min: 1, max: 86_400 }) * SECOND;
    const request = words.join(" ").trim();
    if (!request && !args.stdin) throw new KitError("UsageError", "Say what to review, or pipe it in with --stdin.");
    const schemaFile = args.schema === undefined ? undefined : expandPath(args.schema, ctx.paths.home, ctx.cwd);
    const schema = schemaFile === undefined ? undefined : await readSchema(schemaFile);
    const material = args.stdin ? await readMaterial(ctx) : undefined;
    requireCodexAllowed(ctx, ctx.cwd, callerClaims(ctx, callerSession(ctx)?.sessionId, ctx.cwd));
    await requireConsent(ctx, { review: true });
    const home =
      args.account === undefined ? activeAccount(ctx) : namedCodexAccount(ctx, args.account.replace(CODEX_PREFIX, ""));
    const stop = new AbortController();
    using _signals = onSignals(STOP_SIGNALS, () => stop.abort());
    const answer = await review(ctx, {
      prompt: request || DEFAULT_REQUEST,
      material,
      answerSchema: schema,
      model: args.model,
      timeoutMs,
      account: codexAccountAt(ctx, home),
      cwd: ctx.cwd,
      signal: stop.signal,
      permissionMode: "plan",
      readsAnywhere: true,
      isEphemeral: true,
      // The user has asked for this one turn, so it is paid for as their own Codex would be.
      allowExtraUsage: true,
      allowSettingsKey: true,
    });
    await ctx.print(schema ? formatJson(checkVerdict(answer, schema)) : printable(answer));
  },
});

async function review(ctx: Context, job: Job): Promise<string> {
  const result = await runHeadless(ctx, job);
  if (hasAnswered(result.outcome) && result.answer) return result.answer;
  if (!job.answerSchema || !result.problem?.includes(SCHEMA_REFUSED)) throw failure(job, result);
  const prompt = `${job.prompt}\n\nAnswer with JSON alone, fitting this schema:\n${JSON.stringify(job.answerSchema)}`;
  return await review(ctx, { ...job, prompt, answerSchema: undefined });
}

function failure({ timeoutMs = 0 }: Job, { outcome, problem = "its answer was empty" }: JobResult): KitError {
  if (outcome !== "timed-out") {
    return new KitError(outcome === "logged-out" ? "CredentialError" : "ProcessError", `Codex failed: ${problem}`);
  }
  const message = `Codex had not answered after ${timeoutMs / SECOND} s, and was stopped.`;
  return new KitError("ProcessError", message, "Allow more with --timeout, or give it less to review.");
}

async function readMaterial(ctx: Context): Promise<string> {
  const text = ctx.isTerminal("stdin") ? "" : await ctx.stdin(MAX_INPUT_BYTES);
  if (text.trim() === "") throw new KitError("ValidationError", "Nothing was piped in, so there is nothing to review.");
  if (Buffer.byteLength(text) <= MAX_INPUT_BYTES) return text;
  throw new KitError("ValidationError", "The input is over the limit of 1 MB.", "Review it in parts.");
}

const SCHEMA: Input = { name: "The schema", maxBytes: 1024 * 1024, limit: "1 MiB" };

async function readSchema(path: string): Promise<JsonObject> {
  const schema = parseJsonObject(await readNamed(path, SCHEMA));
  if (!schema)
    throw new KitError("ValidationError", `${path} is not a JSON object.`, "JSON has no comments or trailing commas.");
  if ([schema.type ?? "object"].flat().includes("object")) return schema;
  throw new KitError("ValidationError", `${path} does not describe an object.`, 'A verdict has "type": "object".');
}

/** Codex does not check that an answer fits the user's JSON Schema, so this does. */
function checkVerdict(answer: string, schema: JsonObject): JsonObject {
  const verdict = parseJsonObject(/^```\w*\n(.*)\n```$/s.exec(answer)?.[1] ?? answer);
  const problem = verdict ? schemaProblem(verdict, schema) : "is not a JSON object.";
  if (verdict && !problem) return verdict;
  throw new KitError("ValidationError", `Codex's verdict ${problem}`, `It began: ${truncate(oneLine(answer), 300)}`);
}

function schemaProblem(verdict: JsonObject, schema: JsonObject): string | undefined {
  try {
    const error = new Validator(schema as Schema, "2020-12").validate(verdict).errors.at(-1);
    return error && `does not fit the schema at ${error.instanceLocation}: ${error.error}`;
  } catch (error) {
    // The validator finds a broken reference or pattern only when a value leads it there.
    const [cause] = (error as Error).message.split(/\.\s/);
    return `cannot be checked, because the schema is faulty: ${cause}.`;
  }
}
