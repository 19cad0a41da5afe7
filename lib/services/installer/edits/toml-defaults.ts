import { parse } from "@decimalturn/toml-patch";
import { unlessItFails } from "../../../core/errors.ts";
import { isJsonObject, type JsonObject } from "../../../core/json.ts";
import { patchToml } from "../../../core/save-setting.ts";
import type { EditKind } from "./kinds.ts";
import { fileError, fromBytes, readUserFile, restore, rewrite, toBytes, type UserFile } from "./user-file.ts";

/** Keys for a table of a user's TOML file. If the user has set the first of them, none is added. */
export type TomlDefaultsEdit = { kind: "tomlDefaults"; path: string; table: string; values: JsonObject };

/** `inserted` is the text that the file gained. */
type TomlReceipt = { table: string; added: JsonObject; inserted: string };
type Document = Record<string, JsonObject | undefined>;

export const tomlDefaultsKind: EditKind<TomlDefaultsEdit, TomlReceipt> = {
  slot: (edit) => edit.table,

  plan(_ctx, { path, table, values }, earlier) {
    const file = readUserFile(path);
    const before = documentOf(file);
    const present = before[table] ?? {};
    if (!isJsonObject(present)) throw fileError(path, `has no table at "${table}"`);
    if ((Object.keys(values)[0] ?? "") in present) return { state: "current", receipt: earlier };

    const added = Object.fromEntries(Object.entries(values).filter(([key]) => !(key in present)));
    const lines = Object.entries(added).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
    const byHand = [`[${table}]`, ...lines].join("\n");
    const wanted = { ...before, [table]: { ...present, ...added } };
    // The patcher is for a table that is inline or dotted, which has no heading to add lines under.
    const text =
      splices(file, table, lines).find((candidate) => parsesTo(candidate, wanted)) ??
      patched(file, table, (keys) => Object.assign(keys, added));
    const inserted = insertionBetween(file.text, text);
    if (inserted === undefined || !parsesTo(text, wanted)) {
      return {
        state: "kept",
        reason: `It is laid out in a way that overkit does not edit. Add this yourself:\n${byHand}`,
      };
    }
    const receipt = { table, added: { ...earlier?.added, ...added }, inserted };
    return rewrite(file, { state: "missing", text, receipt, byHand });
  },

  planUndo(_ctx, path, { table, added, inserted }) {
    const file = readUserFile(path);
    const { [table]: present = {}, ...others } = documentOf(file);
    const ours = Object.keys(added).filter((key) => Bun.deepEquals(present[key], added[key]));
    if (ours.length === 0) return { state: "gone" };
    const left = Object.fromEntries(Object.entries(present).filter(([key]) => !ours.includes(key)));
    const isRight = (text: string): boolean =>
      parsesTo(text, { ...others, [table]: left }) || (Object.keys(left).length === 0 && parsesTo(text, others));
    const cut = file.text.replace(inserted, "");
    if (isRight(cut)) return restore(file, cut);
    const text = patched(file, table, (keys) => {
      for (const key of ours) delete keys[key];
    });
    return isRight(text) ? restore(file, text) : { state: "kept", reason: `Remove these yourself: ${ours.join(", ")}` };
  },
};

function documentOf(file: UserFile): Document {
  try {
    return parse(fromBytes(file.text));
  } catch (error) {
    const line = (error as { line?: number }).line;
    throw fileError(file.path, `is not valid TOML${line ? ` (line ${line})` : ""}`);
  }
}

/** The file with the lines under the table's heading, and with them in a new table at its end. */
function splices({ text, eol }: UserFile, table: string, lines: string[]): string[] {
  const block = toBytes(lines.map((line) => line + eol).join(""));
  const heading = new RegExp(`^[ \\t]*\\[[ \\t"']*${RegExp.escape(table)}[ \\t"']*\\][^\\n]*\\n`, "m");
  return [text.replace(heading, (line) => line + block), `${text}${text && eol}[${table}]${eol}${block}`];
}

function patched(file: UserFile, table: string, change: (keys: JsonObject) => unknown): string {
  // The patcher would replace each byte that is not UTF-8.
  if (toBytes(fromBytes(file.text)) !== file.text) return file.text;
  const document = documentOf(file);
  change(document[table] ?? {});
  return toBytes(patchToml(fromBytes(file.text), document));
}

function parsesTo(text: string, document: Document): boolean {
  const parsed = unlessItFails(() => parse(fromBytes(text)));
  return Bun.deepEquals(parsed, document);
}

/** What `after` has gained in one place, or nothing if it differs in any other way. */
function insertionBetween(before: string, after: string): string | undefined {
  let start = 0;
  while (start < before.length && before[start] === after[start]) start++;
  const end = start + after.length - before.length;
  return end > start && after.slice(end) === before.slice(start) ? after.slice(start, end) : undefined;
}
