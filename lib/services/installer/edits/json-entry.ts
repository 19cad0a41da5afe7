import type { Node } from "jsonc-parser";
import { formatValue, type Insertion, insert, nodeAt, remove, replaceNode, valueAt } from "./json-document.ts";
import type { EditKind } from "./kinds.ts";
import { readUserFile, restore, rewrite, type UserFile, unusable } from "./user-file.ts";

/** An entry at the end of an array in a user's JSON file. A new value for the same `name` takes the old one's place. */
export type JsonEntryEdit = { kind: "jsonEntry"; path: string; keys: string[]; name: string; value: unknown };

type Receipt = { keys: string[]; value: unknown; insertion: Insertion };

export const jsonEntryKind: EditKind<JsonEntryEdit, Receipt> = {
  slot: (edit) => [...edit.keys, edit.name].join("."),

  plan(_ctx, { path, keys, value }, earlier) {
    const file = readUserFile(path);
    const receipt = { keys, value, insertion: earlier?.insertion ?? { depth: keys.length } };
    if (findEntry(file, receipt)) return { state: "current", receipt };
    const byHand = `In "${keys.join(".")}": ${JSON.stringify(value)}`;
    const outdated = earlier && findEntry(file, earlier);
    if (outdated) {
      const text = replaceNode(file, outdated, formatValue(file, value, keys.length + 1));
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

function findEntry(file: UserFile, { keys, value }: Receipt): Node | undefined {
  const array = nodeAt(file, keys);
  if (array && array.type !== "array") throw unusable(file.path, `has no array at "${keys.join(".")}"`);
  return array?.children?.findLast((entry) => Bun.deepEquals(valueAt(file, entry), value));
}
