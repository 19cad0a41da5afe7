import { chmodSync, copyFileSync, linkSync, lstatSync, renameSync, rmSync, statSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { errorCode } from "../../../core/errors.ts";
import { isWritable, requireWritable, unlessMissing } from "../../../core/files.ts";
import type { EditKind } from "./kinds.ts";

export type ExecutableEdit = {
  kind: "executable";
  path: string;
  source: string;
  /** An earlier edit's copy of the same source, to link to instead of copying again. */
  linkTo?: string;
  /** For a folder that other programs share: a file of theirs stays, and this says what to do about it. */
  ifTaken?: string;
};

type ExecutableReceipt = { digest: string };

const digests = new Map<string, string>();

export const executableKind: EditKind<ExecutableEdit, ExecutableReceipt> = {
  async plan(_ctx, edit, earlier) {
    const found = await digestAt(edit.path);
    const receipt = { digest: (await digestAt(edit.source)) ?? "" };
    if (found === receipt.digest && statSync(edit.path).mode & 0o100) return { state: "current", receipt };
    const isForeign = found !== undefined && found !== earlier?.digest && found !== receipt.digest;
    if (isForeign && edit.ifTaken) return { state: "kept", reason: edit.ifTaken };
    if (edit.linkTo && edit.ifTaken && !isWritable(edit.path))
      return {
        state: "kept",
        reason: `Left out, because its folder is read-only. Add ${dirname(edit.linkTo)} to PATH.`,
      };
    requireWritable(edit.path);
    return { state: found ? "different" : "missing", receipt, apply: () => putInPlace(edit) };
  },

  async planUndo(_ctx, path, { digest }) {
    const found = await digestAt(path);
    if (found === undefined) return { state: "gone" };
    if (found !== digest) return { state: "kept", reason: "Kept, because another program has taken its place." };
    return { state: "present", apply: () => rmSync(path) };
  },
};

// Writing over a running executable fails, or crashes it. A rename leaves it undisturbed.
function putInPlace({ path, source, linkTo }: ExecutableEdit): void {
  const temporary = `${path}.overkit-new`;
  rmSync(temporary, { force: true });
  try {
    if (linkTo) link(linkTo, temporary);
    else copyFileSync(source, temporary);
    chmodSync(temporary, 0o755);
    renameSync(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
}

function link(target: string, path: string): void {
  try {
    linkSync(target, path);
  } catch (error) {
    if (!["EXDEV", "EPERM", "ENOTSUP"].includes(errorCode(error))) throw error;
    symlinkSync(target, path);
  }
}

// The file is over 100 MB and has many names, so each inode is read once.
async function digestAt(path: string): Promise<string | undefined> {
  const stats = unlessMissing(() => statSync(path));
  if (!stats?.isFile()) return unlessMissing(() => lstatSync(path)) && "not a file";
  const inode = `${stats.dev}:${stats.ino}:${stats.size}:${stats.mtimeMs}`;
  if (!digests.has(inode)) {
    let sum = 0;
    for await (const chunk of Bun.file(path).stream()) sum = Bun.hash.crc32(chunk, sum);
    digests.set(inode, `${stats.size}:${sum}`);
  }
  return digests.get(inode);
}
