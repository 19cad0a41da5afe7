// One turn of `codex exec` that can change nothing and leaves no thread behind.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Schema, Validator } from "@cfworker/json-schema";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { describeError, KitError } from "../../core/errors.ts";
import { scratchFolder } from "../../core/files.ts";
import { type Input, readNamed } from "../../core/input.ts";
import { type JsonObject, lenient, parseJson, parseJsonLines, parseJsonObject } from "../../core/json.ts";
import { onSignals, run, STOP_SIGNALS, spawn } from "../../core/subprocess.ts";
import { oneLine, shellQuote, truncate } from "../../core/text.ts";
import { SECOND } from "../../core/time.ts";
import { within } from "../../core/wait.ts";
import { endProcessGroup, groupLedBy } from "../../os/processes.ts";
import { codexEnvironment, requireCodex } from "./client.ts";
import type { CodexHome } from "./homes.ts";

/** `material` is what the question is about, such as a diff. */
export type Question = { request: string; material?: string; schema?: object; model?: string; timeoutMs: number };

// Hooks, the notifier, connectors and commands that a rule allows all run outside the sandbox.
const FEATURES_OFF = ["hooks", "apps", "plugins"].flatMap((feature) => ["--disable", feature]);
const OVERRIDES = ['approval_policy="never"', "notify=[]"].flatMap((setting) => ["-c", setting]);
const READ_ONLY = ["--sandbox", "read-only", "--ignore-rules", ...OVERRIDES, ...FEATURES_OFF];
// They all go in one argument, of which Linux allows 128 KiB.
const MOST_SKILLS_OFF = 1000;

// Codex sends a schema as strict, and the server then turns down one with an optional or an unlisted property.
const SCHEMA_REFUSED = "invalid_json_schema";
const LOGIN_REFUSED = /\b401 Unauthorized|sign in again/i;

const Event = v.object({
  type: v.string(),
  item: lenient(v.object({ type: v.string(), text: v.string() })),
  error: lenient(v.object({ message: v.string() })),
});

/** The model's last message. */
export async function askReadOnly(ctx: Context, account: CodexHome, question: Question): Promise<string> {
  const deadline = ctx.now() + question.timeoutMs;
  try {
    return await runTurn(ctx, account, question, deadline);
  } catch (error) {
    const { request, schema } = question;
    if (!schema || !describeError(error).includes(SCHEMA_REFUSED)) throw error;
    const inWords = `${request}\n\nAnswer with JSON alone, fitting this schema:\n${JSON.stringify(schema)}`;
    return await runTurn(ctx, account, { ...question, request: inWords, schema: undefined }, deadline);
  }
}

async function runTurn(ctx: Context, account: CodexHome, question: Question, deadline: number): Promise<string> {
  const { request, material, schema, model, timeoutMs } = question;
  const prompt = material === undefined ? request : `${request}\n\n<material>\n${material}\n</material>`;
  using scratch = scratchFolder(ctx);
  const schemaFile = join(scratch.path, "schema.json");
  if (schema) writeFileSync(schemaFile, JSON.stringify(schema));
  const command = [
    ...[requireCodex(ctx), "exec", "--json", "--ephemeral", "--skip-git-repo-check", ...READ_ONLY],
    ...(await withoutToolServers(ctx, account)),
    ...withoutSkillsIn(material ?? ""),
    ...(schema ? [`--output-schema=${schemaFile}`] : []),
    ...(model ? [`--model=${model}`] : []),
    "-",
  ];
  // In a group of its own, because npm's `codex` is a script that starts the real one.
  const child = spawn(ctx, command, {
    env: codexEnvironment(ctx, account),
    cwd: ctx.cwd,
    detached: true,
    stdio: [new Blob([prompt]), "pipe", "pipe"],
  });
  const group = groupLedBy(child.pid);
  using _endings = onSignals(STOP_SIGNALS, () => void endProcessGroup(ctx, group));
  const ending = Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  const ended = await within(ending, Math.max(0, deadline - ctx.now()));
  if (ended) return lastMessage(account, ...ended);
  await endProcessGroup(ctx, group);
  const message = `Codex had not answered after ${timeoutMs / SECOND} s, and was stopped.`;
  throw new KitError("ProcessError", message, "Allow more with --timeout, or give it less to review.");
}

// An MCP server's tools are not sandboxed either, and no one switch turns them all off.
async function withoutToolServers(ctx: Context, account: CodexHome): Promise<string[]> {
  const command = [requireCodex(ctx), "mcp", "list", "--json", ...FEATURES_OFF];
  const listed = await run(ctx, command, { env: codexEnvironment(ctx, account), cwd: ctx.cwd, timeoutMs: 30 * SECOND });
  const servers = parseJson(v.array(v.object({ name: v.string() })), listed.stdout);
  if (!servers) throw failure(listed.timedOut ? "it did not list its MCP servers in time" : listed.stderr);
  const entries = servers.map(({ name }) => `${JSON.stringify(name)} = { enabled = false }`);
  return entries.length > 0 ? ["-c", `mcp_servers={ ${entries.join(", ")} }`] : [];
}

// Codex loads the skill of any `$name` in a prompt, and in a diff that is a variable.
function withoutSkillsIn(material: string): string[] {
  const names = [...new Set(material.match(/(?<=\$)[a-z][\w-]{0,63}/g))].slice(0, MOST_SKILLS_OFF);
  const entries = names.map((name) => `{ name = "${name}", enabled = false }`);
  return entries.length > 0 ? ["-c", `skills.config=[${entries.join(", ")}]`] : [];
}

function lastMessage(account: CodexHome, stdout: string, stderr: string, code: number): string {
  const events = parseJsonLines(Event, stdout);
  const failed = events.findLast(({ type }) => type === "turn.failed")?.error?.message;
  if (code !== 0 && LOGIN_REFUSED.test(failed ?? "")) {
    const name = oneLine(account.name);
    const fix = `Run: codex-swap login ${shellQuote(name)}`;
    throw new KitError("CredentialError", `The Codex account ${name} has no login that works.`, fix);
  }
  if (code !== 0) throw failure(failed ?? (stderr || `it ended with code ${code}`));
  const answer = events.findLast(({ item }) => item?.type === "agent_message")?.item?.text.trim();
  if (!answer) throw failure("its answer was empty");
  return answer;
}

function failure(cause: string): KitError {
  return new KitError("ProcessError", `Codex failed: ${cause.trim().slice(-1000)}`);
}

const SCHEMA: Input = { name: "The schema", maxBytes: 1024 * 1024, limit: "1 MiB" };

export async function readSchema(path: string): Promise<JsonObject> {
  const schema = parseJsonObject(await readNamed(path, SCHEMA));
  if (!schema)
    throw new KitError("ValidationError", `${path} is not a JSON object.`, "JSON has no comments or trailing commas.");
  if ([schema.type ?? "object"].flat().includes("object")) return schema;
  throw new KitError("ValidationError", `${path} does not describe an object.`, 'A verdict has "type": "object".');
}

/** Codex does not check that an answer fits the user's JSON Schema, so this does. */
export function checkVerdict(answer: string, schema: JsonObject): JsonObject {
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
