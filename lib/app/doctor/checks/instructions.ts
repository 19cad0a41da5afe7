import { join } from "node:path";
import { readInstructions } from "../../../clients/claude/instructions.ts";
import { defaultProfile } from "../../../clients/claude/profile.ts";
import type { Context } from "../../../core/context.ts";
import { plural } from "../../../core/text.ts";
import type { Diagnosis } from "../../../services/installer/problem.ts";

const LIMIT_BYTES = 40 * 1024;

export default function examineInstructions(ctx: Context): Diagnosis {
  const { files, missing } = readInstructions(join(defaultProfile(ctx).dir, "CLAUDE.md"), ctx.paths.home);
  const [largest] = files.toSorted((one, other) => other.bytes - one.bytes);
  if (!largest) return { problems: [] };
  const total = files.reduce((sum, { bytes }) => sum + bytes, 0);
  const summary = `${kilobytes(total)} in ${plural(files.length, "file")}`;
  const tooLarge = {
    problem: `Every session loads ${summary} of global instructions, which is past ${kilobytes(LIMIT_BYTES)}.`,
    fix: `Shorten them. The largest is ${largest.path}, with ${kilobytes(largest.bytes)}.`,
  };
  const dangling = missing.map(({ path, from }) => ({
    problem: `${from} imports ${path}, which does not exist.`,
    fix: "Make that file, or remove the import.",
  }));
  return { summary, problems: [...(total > LIMIT_BYTES ? [tooLarge] : []), ...dangling] };
}

function kilobytes(bytes: number): string {
  return `${Math.ceil(bytes / 1024)} KB`;
}
