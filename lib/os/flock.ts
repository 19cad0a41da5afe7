// flock(2), which Python programs lock their files with. The system frees such a lock when its holder dies.
import { dlopen } from "bun:ffi";
import { openFile, unlessMissing } from "../core/files.ts";

const EXCLUSIVE_WITHOUT_WAITING = 2 | 4;

/** Locks every file, or none of them. A file is made if need be, unless its folder is missing too. */
export function tryFileLocks(paths: string[]): Disposable | undefined {
  const library = dlopen(process.platform === "darwin" ? "libSystem.B.dylib" : "libc.so.6", {
    flock: { args: ["int", "int"], returns: "int" },
  });
  using stack = new DisposableStack();
  stack.defer(() => library.close());
  for (const path of paths) {
    const file = stack.use(unlessMissing(() => openFile(path, "a")));
    if (file && library.symbols.flock(file.descriptor, EXCLUSIVE_WITHOUT_WAITING) !== 0) return undefined;
  }
  return stack.move();
}
