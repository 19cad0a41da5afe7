// The executables. All of them go in overkit's own folder, which is where hooks and overkit itself look for them, and
// each whose name is free goes in ~/.local/bin as well.
import { join } from "node:path";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { formatJson } from "../../core/json.ts";
import { abbreviatePath, EXECUTABLES, installedExecutable, locationsPath } from "../../core/paths.ts";
import { spawn } from "../../core/subprocess.ts";
import type { Edit } from "../../services/installer/edits/kinds.ts";
import type { Part } from "../../services/installer/part.ts";

export const programPart: Part = {
  name: "Program",
  async edits(ctx) {
    await requireCombinedBuild(ctx);
    const { paths, executable: source } = ctx;
    const linkTo = installedExecutable(paths, "overkit");
    const locations = formatJson({ data: paths.data, settings: paths.settings });
    return [
      { kind: "executable", path: linkTo, source },
      ...EXECUTABLES.filter((name) => name !== "overkit").map(
        (name): Edit => ({ kind: "executable", path: installedExecutable(paths, name), source, linkTo }),
      ),
      { kind: "file", path: locationsPath(paths.home), content: `${locations}\n` },
    ];
  },
};

export const commandsPart: Part = {
  name: "Commands",
  edits: ({ paths, executable: source }) =>
    EXECUTABLES.map((name) => {
      const linkTo = installedExecutable(paths, name);
      const ours = abbreviatePath(linkTo, paths.home);
      const ifTaken = `Kept, because it is another program's. overkit's is ${ours}; to give it this name, remove the other and run: overkit install`;
      return { kind: "executable", path: join(paths.bin, name), source, linkTo, ifTaken };
    }),
};

// Bun itself, or an executable compiled alone, would be installed under names that it does not answer to.
async function requireCombinedBuild(ctx: Context): Promise<void> {
  const child = spawn(ctx, [ctx.executable, "--version"], { argv0: "cswap", stderr: "ignore" });
  if ((await child.stdout.text()).startsWith("cswap ")) return;
  throw new KitError("ProcessError", "Only the combined build can install itself.", "Run: ./install.sh");
}
