import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { scratchFolder } from "../../core/files.ts";
import { findOffer } from "./offer.ts";
import { recordedSource } from "./source.ts";
import { isCheckOff, noteLatest } from "./status.ts";

export default async function checkForUpdate(ctx: Context): Promise<void> {
  const source = recordedSource(ctx);
  if (!source || isCheckOff(ctx)) return;
  using scratch = scratchFolder(ctx);
  try {
    noteLatest(ctx, (await findOffer(ctx, source, scratch.path, true)).version);
  } catch (error) {
    // A machine that is offline, or whose checkout has been deleted, is not at fault. `update --check` tells why.
    if (!(error instanceof KitError)) throw error;
  }
}
