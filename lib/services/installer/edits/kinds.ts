// What a part of the set-up may ask for. To add a kind: write it in edits/, then name it in both lists here.

import type { Context } from "../../../core/context.ts";
import { KitError } from "../../../core/errors.ts";
import { type ExecutableEdit, executableKind } from "./executable.ts";
import { type FileEdit, fileKind } from "./file.ts";
import { type JsonEntryEdit, type JsonKeyEdit, jsonEntryKind, jsonKeyKind } from "./json.ts";
import { type BlockEdit, blockKind, type LineEdit, lineKind } from "./text.ts";
import { type TomlDefaultsEdit, tomlDefaultsKind } from "./toml-defaults.ts";

export type Edit = FileEdit | ExecutableEdit | BlockEdit | LineEdit | JsonKeyEdit | JsonEntryEdit | TomlDefaultsEdit;

const KINDS: Record<Edit["kind"], unknown> = {
  file: fileKind,
  executable: executableKind,
  block: blockKind,
  line: lineKind,
  jsonKey: jsonKeyKind,
  jsonEntry: jsonEntryKind,
  tomlDefaults: tomlDefaultsKind,
};

/** An edit's state, and the function that makes it. A `receipt` is plain JSON with all that is needed to undo it. */
export type EditStep<Receipt> =
  | { state: "current"; receipt?: Receipt }
  | { state: "kept"; reason: string }
  | { state: "missing" | "different"; receipt: Receipt; remark?: string; apply(): void | Promise<void> };

export type UndoStep =
  { state: "gone" } | { state: "kept"; reason: string } | { state: "present"; apply(): void | Promise<void> };

/** Both plans only read. They throw a KitError for a file that must be fixed first. */
export type EditKind<Wanted, Receipt> = {
  /** Tells apart several edits of this kind to one path. */
  slot?(edit: Wanted): string;
  plan(ctx: Context, edit: Wanted, earlier: Receipt | undefined): EditStep<Receipt> | Promise<EditStep<Receipt>>;
  planUndo(ctx: Context, path: string, receipt: Receipt): UndoStep | Promise<UndoStep>;
};

export function kindOf({ kind, path }: { kind: string; path: string }): EditKind<Edit, unknown> {
  const found = KINDS[kind as Edit["kind"]];
  if (found) return found as EditKind<Edit, unknown>;
  throw new KitError("MigrationError", `A newer overkit changed ${path}.`, "Uninstall with that version first.");
}
