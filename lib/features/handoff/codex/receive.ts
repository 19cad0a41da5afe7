import type { Context } from "../../../core/context.ts";
import { announce, folderSpellings, takePackage } from "../arrive.ts";
import { splitIntoParts } from "../parts.ts";
import { packagePath, readPackage } from "../store.ts";

/** In UTF-16 units, each of which is at most 3 bytes. */
const PACKAGE_SIZE = 40_000;
/** Codex counts 4 bytes as a token, and cuts the middle out of a hook's context past this many. */
export const CONTEXT_TOKENS = (PACKAGE_SIZE * 3) / 4;

/** Takes the package that waits for Codex in the folder: its text for the model, and a word for the user. */
export async function receive(
  ctx: Context,
  sessionId: string,
  folder: string,
): Promise<{ context?: string; message?: string }> {
  const arrival = { client: "codex", sessionId, folders: folderSpellings(ctx, folder) } as const;
  const succession = takePackage(ctx, arrival);
  const { taken } = succession;
  const allowance = { size: PACKAGE_SIZE, count: 1 };
  return {
    context: taken && splitIntoParts(readPackage(ctx, taken), packagePath(ctx, taken), allowance)[0],
    message: announce(ctx, arrival, succession, "$handoff restore"),
  };
}
