// Sets a key, or adds an array entry, in a user's JSON file.

import type { Node } from "jsonc-parser";
import type { JsonObject } from "../../../core/json.ts";
import { formatValue, type Insertion, insert, nodeAt, remove, replaceNode, textOf, valueAt } from "./json-document.ts";
import type { EditKind } from "./kinds.ts";
import { fileError, readUserFile, restore, rewrite, type UserFile } from "./user-file.ts";

/** A key in a user's JSON file. */
export type JsonKeyEdit = {
  kind: "jsonKey";
  path: string;
  keys: string[];
  value: unknown;
  /** The field that marks the value as overkit's, however the user tailors the others. */
  signature?: string;
  /** Matches that field as another machine or version wrote it, which a dotfile manager may have brought here. */
  variants?: RegExp;
  /** Keeps a value of the user's, and says so in these words. Without it, theirs is replaced until uninstall. */
  ifTaken?: string;
};

type KeyReceipt = Pick<JsonKeyEdit, "keys" | "value" | "signature"> & { insertion?: Insertion; replaced?: string };

/** An entry at the end of an array in a user's JSON file. A new value for the same `name` takes the old one's place. */
export type JsonEntryEdit = {
  kind: "jsonEntry";
  path: string;
  keys: string[];
  name: string;
  value: unknown;
  /** Matches the JSON of the entry as another machine or version wrote it. */
  variants?: RegExp;
};

type EntryReceipt = { keys: string[]; value: unknown; insertion: Insertion };

export const jsonKeyKind: EditKind<JsonKeyEdit, KeyReceipt> = {
  slot: (edit) => edit.keys.join("."),

  plan(_ctx, { path, keys, value, signature, variants, ifTaken }, earlier) {
    const file = readUserFile(path);
    const wanted = { keys, value, signature };
    const byHand = `"${keys.join(".")}": ${JSON.stringify(value)}`;
    const node = nodeAt(file, keys);
    if (!node) {
      const { text, insertion } = insert(file, { keys, value });
      return rewrite(file, { state: "missing", text, receipt: { ...wanted, insertion }, byHand });
    }
    const found = valueAt(file, node);
    const renewed = { ...earlier, ...wanted };
    const isOutdated = earlier && Bun.deepEquals(found, earlier.value) && !Bun.deepEquals(found, value);
    if (isOurs(found, wanted) && !isOutdated) return { state: "current", receipt: renewed };
    const mark = signature && (found as JsonObject | null)?.[signature];
    const isVariant = typeof mark === "string" && variants?.test(mark);
    const wasOurs = isVariant || (earlier && isOurs(found, earlier));
    if (!wasOurs && ifTaken) return { state: "kept", reason: ifTaken };
    // What the user has tailored stays.
    const markNode = isVariant && !isOutdated && signature && nodeAt(file, [...keys, signature]);
    const text = markNode
      ? replaceNode(file, markNode, formatValue(file, (value as JsonObject)[signature], 0))
      : replaceNode(file, node, formatValue(file, value, keys.length));
    const receipt = wasOurs ? renewed : { ...wanted, replaced: textOf(file, node) };
    return rewrite(file, { state: "different", text, receipt, byHand });
  },

  planUndo(_ctx, path, receipt) {
    const file = readUserFile(path);
    const node = nodeAt(file, receipt.keys);
    if (!node || !isOurs(valueAt(file, node), receipt)) return { state: "gone" };
    const { replaced, insertion = { depth: receipt.keys.length - 1 } } = receipt;
    return restore(file, replaced === undefined ? remove(file, node, insertion) : replaceNode(file, node, replaced));
  },
};

function isOurs(found: unknown, { value, signature }: KeyReceipt): boolean {
  const mark = (whole: unknown): unknown => (signature ? (whole as JsonObject | null)?.[signature] : whole);
  return Bun.deepEquals(mark(found), mark(value));
}

export const jsonEntryKind: EditKind<JsonEntryEdit, EntryReceipt> = {
  slot: (edit) => [...edit.keys, edit.name].join("."),

  plan(_ctx, { path, keys, value, variants }, earlier) {
    const file = readUserFile(path);
    const receipt = { keys, value, insertion: earlier?.insertion ?? { depth: keys.length } };
    const current = findEntry(file, receipt);
    const outdated = earlier && !current ? findEntry(file, earlier) : undefined;
    const entries = nodeAt(file, keys)?.children ?? [];
    const [first, ...others] = entries.filter(
      (entry) => entry.offset === (current ?? outdated)?.offset || variants?.test(JSON.stringify(valueAt(file, entry))),
    );
    if (current && others.length === 0) return { state: "current", receipt };
    const byHand = `In "${keys.join(".")}": ${JSON.stringify(value)}`;
    if (first) {
      // Each machine that shares the file may have added its own. Removing the last first keeps the offsets right.
      const rest = others.reduceRight((text, other) => {
        const shorter = { ...file, text };
        return remove(shorter, nodeAt(shorter, keys)?.children?.[entries.indexOf(other)] as Node, receipt.insertion);
      }, file.text);
      const text = replaceNode({ ...file, text: rest }, first, formatValue(file, value, keys.length + 1));
      return rewrite(file, { state: "different", text, receipt, byHand });
    }
    const { text, insertion } = insert(file, { keys, value, asEntry: true });
    return rewrite(file, { state: "missing", text, receipt: { ...receipt, insertion }, byHand });
  },

  planUndo(_ctx, path, receipt) {
    const file = readUserFile(path);
    const entry = findEntry(file, receipt);
    return entry ? restore(file, remove(file, entry, receipt.insertion)) : { state: "gone" };
  },
};

function findEntry(file: UserFile, { keys, value }: EntryReceipt): Node | undefined {
  const array = nodeAt(file, keys);
  if (array && array.type !== "array") throw fileError(file.path, `has no array at "${keys.join(".")}"`);
  return array?.children?.findLast((entry) => Bun.deepEquals(valueAt(file, entry), value));
}
