import * as v from "valibot";
import type { Context } from "./context.ts";
import { unlessItFails } from "./errors.ts";

export type JsonObject = Record<string, unknown>;

/** The text's value if it is JSON that fits the schema. The parser's own message is dropped: it quotes the text. */
export function parseJson<Schema extends v.GenericSchema>(
  schema: Schema,
  text: string | undefined,
): v.InferOutput<Schema> | undefined {
  const result = v.safeParse(schema, parseJsonValue(text));
  return result.success ? result.output : undefined;
}

/** The lines that are JSON and fit the schema. */
export function parseJsonLines<Schema extends v.GenericSchema>(schema: Schema, text: string): v.InferOutput<Schema>[] {
  return [...parseEach(schema, text.split("\n"))];
}

/** The same for lines that are read one at a time, and no further than the caller goes. */
export function* parseEach<Output>(
  schema: v.GenericSchema<unknown, Output>,
  lines: Iterable<string>,
): Generator<Output> {
  for (const line of lines) {
    const value = parseJson(schema, line);
    if (value !== undefined) yield value;
  }
}

/** The text's value with its keys in their own order, for an object that will be written back. */
export function parseJsonObject(text: string | undefined): JsonObject | undefined {
  const value = parseJsonValue(text);
  return isJsonObject(value) ? value : undefined;
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A field of another program's payload: absent, null and unexpected all read as unknown. */
export function lenient<Schema extends v.GenericSchema>(
  schema: Schema,
): v.SchemaWithFallback<v.OptionalSchema<Schema, undefined>, undefined> {
  return v.fallback(v.optional(schema), undefined);
}

export const maybeText = lenient(v.string());
export const maybeNumber = lenient(v.number());
export const maybeFlag = lenient(v.boolean());

/** Fit for a terminal too: `JSON.stringify` alone lets through the 8-bit controls and those that reverse text. */
export function formatJson(value: unknown, indent = 2): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value, null, indent).replace(/[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, escaped);
}

/** A command's `--json` output. Within one schema version fields may be added, and never changed. */
export function versionedJson(body: object, indent?: number): string {
  return formatJson({ schemaVersion: 1, ...body }, indent);
}

export function printJson(ctx: Context, body: object): Promise<void> {
  return ctx.print(versionedJson(body));
}

function parseJsonValue(text: string | undefined): unknown {
  return text ? unlessItFails(() => JSON.parse(text)) : undefined;
}
