// The JSON Schema that a user gives for a reviewer's verdict.

import { type Schema, Validator } from "@cfworker/json-schema";
import { KitError } from "../../../core/errors.ts";
import { type Input, readNamed } from "../../../core/input.ts";
import { type JsonObject, parseJsonObject } from "../../../core/json.ts";
import { oneLine, truncate } from "../../../core/text.ts";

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
