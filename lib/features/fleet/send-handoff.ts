import type { Context } from "../../core/context.ts";
import { describeError, KitError } from "../../core/errors.ts";
import { oneLine, shellQuote } from "../../core/text.ts";
import { callOff } from "../handoff/leave.ts";
import { formatPackage } from "../handoff/package.ts";
import { packagePath, readPackage, updateHandoff } from "../handoff/store.ts";
import type { Handoff } from "../handoff/succession.ts";
import { startSession } from "./start-session.ts";

/** Has a session on that machine go on from a package that is already saved here. Returns what to tell the user. */
export async function sendHandoff(ctx: Context, host: string, handoff: Handoff): Promise<string> {
  const { goal, folder, from } = handoff;
  // An earlier handoff of this session may have arranged its end and a successor here.
  if (from) callOff(ctx, from);
  try {
    const news = await startSession(ctx, host, { goal, folder, handoff: formatPackage(readPackage(ctx, handoff)) });
    updateHandoff(ctx, handoff, { state: "sent" });
    return `${news}\nOnly the package was sent: no files, and no uncommitted changes.${from ? " This session stays open." : ""}`;
  } catch (error) {
    const path = shellQuote(oneLine(packagePath(ctx, handoff)));
    const fix = `The package is still here. To send it again, run in this folder: swap-guard handoff save ${host} < ${path}`;
    throw new KitError("ProcessError", `${describeError(error)}\n${fix}`);
  }
}
