import type { CommandGroup } from "../../core/command.ts";
import type { Context } from "../../core/context.ts";
import type { Executable } from "../../core/paths.ts";

export type Executables = Record<Executable, () => Promise<{ cli: CommandGroup }>>;

/** Runs a worker or a verb. Both load lazily, because hooks and renders start from the same scripts and need neither. */
export async function runExecutable(
  ctx: Context,
  name: Executable,
  cli: CommandGroup,
  argv: string[],
  loadOverkit: () => Promise<{ COMMAND_LINES: Executables }>,
): Promise<number> {
  if (argv[0] === "--worker") return await (await import("../workers/run.ts")).runWorker(ctx, argv[1], argv[2]);
  const otherPrograms = async (): Promise<[string, CommandGroup][]> => {
    const others = Object.entries((await loadOverkit()).COMMAND_LINES).filter(([other]) => other !== name);
    return await Promise.all(others.map(async ([other, load]) => [other, (await load()).cli]));
  };
  const code = await (await import("../../core/cli.ts")).runCli(ctx, name, { ...cli, otherPrograms }, argv);
  await (await import("./_damage.ts")).warnOfDamage(ctx, name, argv[0]);
  return code;
}
