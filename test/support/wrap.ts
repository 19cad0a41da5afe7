import { existsSync, mkdirSync, renameSync, symlinkSync } from "node:fs";
import { EXECUTABLES } from "../../lib/core/paths.ts";
import { PROGRAM } from "../app/install/helpers.ts";
import type { Sandbox } from "./sandbox.ts";

/** What the client starts for a hook, whether hooks.json or a function hook asks for it. */
export const HOOK_PROGRAMS = ["swap-guard", "ctx-watch"];

/** Puts a shell script in the place of an installed executable. Its `"$@"` is the real one's whole command line. */
export function wrapInstalled(box: Sandbox, name: string, script: string): void {
  const [installed, moved] = [box.path(PROGRAM, "bin", name), box.path("wrapped", name)];
  mkdirSync(box.path("wrapped"), { recursive: true });
  // An executable starts the others from its own folder.
  for (const other of EXECUTABLES) {
    const beside = box.path("wrapped", other);
    if (!existsSync(beside)) symlinkSync(box.path(PROGRAM, "bin", other), beside);
  }
  renameSync(installed, moved);
  box.write(installed, `#!/bin/sh\nset -- '${moved}' "$@"\n${script}\n`, 0o755);
}
