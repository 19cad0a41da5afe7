import { realpathSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Context } from "../../../core/context.ts";
import type { Executable } from "../../../core/executables.ts";
import { EXECUTABLES } from "../../../core/executables.ts";
import { installedExecutable } from "../../../core/paths.ts";
import { findProgram } from "../../../core/subprocess.ts";
import { shellQuote } from "../../../core/text.ts";
import { isInstalled } from "../../../services/installer/manifest.ts";
import type { Diagnosis, Problem } from "../../../services/installer/problem.ts";

export default function examineCommands(ctx: Context): Diagnosis {
  if (!isInstalled(ctx)) return { problems: [] };
  const { bin } = ctx.paths;
  const putFirst = `export PATH=${shellQuote(bin)}:"$PATH"`;
  if (!ctx.env.PATH?.split(":").some((folder) => resolve(folder) === bin)) {
    return { problems: [{ problem: `${bin} is not on PATH.`, fix: `Open a new terminal, or run: ${putFirst}` }] };
  }
  const problems = EXECUTABLES.flatMap((name): Problem[] => {
    const found = findProgram(ctx, name);
    if (!found || isKits(ctx, name, found)) return [];
    const fix =
      dirname(found) === bin
        ? `Run: mv -i ${shellQuote(found)} ${shellQuote(`${found}.other`)} && overkit install`
        : `Uninstall that one, or end your shell's start-up file with: ${putFirst}`;
    return [{ problem: `${name} runs another program, ${found}.`, fix }];
  });
  return { summary: "all on PATH", problems };
}

// Any copy of this build will do, and so will the npm package's. A damaged install is another check's news.
function isKits(ctx: Context, name: Executable, path: string): boolean {
  const sizes = [ctx.executable, installedExecutable(ctx.paths, name)].map(
    (known) => statSync(known, { throwIfNoEntry: false })?.size,
  );
  return sizes.includes(statSync(path).size) || realpathSync(path).includes("/node_modules/overkit/");
}
