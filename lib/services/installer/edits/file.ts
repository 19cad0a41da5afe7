import { lstatSync, readFileSync, renameSync, rmSync } from "node:fs";
import { basename } from "node:path";
import type { Context } from "../../../core/context.ts";
import { isWritable, readSmallText, requireWritable, unlessMissing, writeAtomic } from "../../../core/files.ts";
import { shortHash } from "../../../core/text.ts";
import type { EditKind } from "./kinds.ts";

/** A file that is wholly overkit's. Other content found there is moved aside, never lost. */
export type FileEdit = {
  kind: "file";
  path: string;
  content: string;
  /** For a name that users choose too, or a file that they may tailor: other content stays where it is. */
  keepsUserVersion?: boolean;
};

const MAX_OWN_BYTES = 1024 * 1024;
const READ_ONLY = "Left out, because its folder is read-only. Make that writable, and run: overkit install";

type FileReceipt = { digest: string; displaced?: string };

export const fileKind: EditKind<FileEdit, FileReceipt> = {
  plan(ctx, { path, content, keepsUserVersion }, earlier) {
    const found = digestAt(path);
    const receipt = { ...earlier, digest: digestOf(content) };
    if (found === receipt.digest) return { state: "current", receipt };
    const isForeign = found !== undefined && found !== earlier?.digest && !isForOtherHome(ctx, path, content);
    if (isForeign && keepsUserVersion) {
      return { state: "kept", reason: "Kept your version. To get overkit's, move it away and run: overkit install" };
    }
    if (!path.startsWith(ctx.paths.program) && !isWritable(path)) return { state: "kept", reason: READ_ONLY };
    requireWritable(path);
    const write = (): void => writeAtomic(path, content, { mode: 0o644 });
    if (!isForeign) return { state: found ? "different" : "missing", receipt, apply: write };
    const aside = `${path}.yours-${ctx.now()}`;
    return {
      state: "different",
      receipt: earlier ? receipt : { ...receipt, displaced: aside },
      remark: `Your version is kept beside it as ${basename(aside)}.`,
      apply() {
        renameSync(path, aside);
        write();
      },
    };
  },

  planUndo(_ctx, path, { digest, displaced }) {
    const found = digestAt(path);
    if (found === undefined) return { state: "gone" };
    if (found !== digest) return { state: "kept", reason: "Kept, because you have changed it." };
    if (!isWritable(path)) return { state: "kept", reason: "Its folder is read-only. Remove it yourself." };
    return {
      state: "present",
      apply() {
        rmSync(path);
        if (displaced) unlessMissing(() => renameSync(displaced, path));
      },
    };
  },
};

// A dotfile manager may have brought the file from a machine on which the home folder has another path.
function isForOtherHome(ctx: Context, path: string, content: string): boolean {
  const [head = "", ...rest] = content.split(`${ctx.paths.home}/`);
  const found = readSmallText(path, MAX_OWN_BYTES);
  if (rest.length === 0 || !found?.startsWith(head)) return false;
  const home = /^\/[^\n"']*?\/(?=\.(local|config)\/)/.exec(found.slice(head.length))?.[0];
  return home !== undefined && found === [head, ...rest].join(home);
}

function digestAt(path: string): string | undefined {
  const stats = unlessMissing(() => lstatSync(path));
  if (!stats) return undefined;
  return stats.isDirectory() ? "folder" : digestOf(unlessMissing(() => readFileSync(path, "utf8")) ?? "");
}

function digestOf(content: string): string {
  return shortHash(content, 32);
}
