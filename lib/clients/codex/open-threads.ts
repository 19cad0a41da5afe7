import { join } from "node:path";
import { listFolder } from "../../core/files.ts";
import { tryFileLocks } from "../../os/flock.ts";
import type { CodexHome } from "./homes.ts";

/** Codex 0.177.4 holds a lock on one file for each conversation that it has open. */
export function countOpenThreads({ home }: CodexHome): number {
  const folder = join(home, "thread-writer-locks");
  return listFolder(folder).filter((name) => {
    using lock = name.startsWith(".") ? new DisposableStack() : tryFileLocks([join(folder, name)]);
    return lock === undefined;
  }).length;
}
