// Starts a session on another machine, for a goal or for a handoff.
import { realpathSync } from "node:fs";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { abbreviatePath } from "../../core/paths.ts";
import { oneLine, truncate } from "../../core/text.ts";
import { tryAsking } from "../../services/remote/ask.ts";
import { shortName } from "../../services/remote/machines.ts";
import { MachineError } from "../../services/remote/trouble.ts";
import { START } from "./requests/start.ts";

/** `folder` is an absolute path on this machine. */
export type Errand = { goal: string; folder: string; handoff?: string };

// It becomes one argument of the client there, and Linux allows one 128 KiB.
const MAX_GOAL_BYTES = 64 * 1024;

/** Returns what to tell the user. */
export async function startSession(ctx: Context, host: string, errand: Errand): Promise<string> {
  const goal = checkGoal(errand.goal);
  const folder = folderOnOtherMachine(ctx, errand.folder);
  const name = `${shortName(host)}: ${truncate(oneLine(goal), 48)}`;
  const outcome = await tryAsking(ctx, host, START, { name, goal, folder, handoff: errand.handoff });
  if (outcome.trouble?.kind === "timeout") {
    const advice = `The session may have started all the same. Look with: fleet remote list ${host}`;
    throw new MachineError({ ...outcome.trouble, advice });
  }
  if (outcome.trouble) throw new MachineError(outcome.trouble);
  const started = outcome.output;
  if (started.outcome !== "started") throw folderError(host, oneLine(folder), started.outcome);
  return [
    `Started "${name}" on ${host} in ${oneLine(folder)}, as session ${started.id}.`,
    started.blockers.length > 0
      ? `Remote Control will not connect, because ${started.blockers.join(" and ")} is set there.`
      : `Remote Control was asked for. If it connects, ${started.account ?? "the account there"} shows it at claude.ai/code.`,
    `To open it here: fleet remote attach ${host} ${started.id}`,
  ].join("\n");
}

/** A folder in the home is the same one relative to the other machine's home. Any other path stays as it is. */
export function folderOnOtherMachine({ paths: { home } }: Context, folder: string): string {
  return abbreviatePath(abbreviatePath(folder, home), realpathSync(home));
}

function checkGoal(text: string): string {
  const goal = text.trim();
  if (goal === "") throw new KitError("UsageError", "The session needs a goal.");
  if (Buffer.byteLength(goal) <= MAX_GOAL_BYTES && !goal.includes("\0")) return goal;
  throw new KitError("ValidationError", "A goal must be text of at most 64 KiB.", "Name a file there instead.");
}

function folderError(host: string, folder: string, cause: "no-folder" | "untrusted"): KitError {
  if (cause === "no-folder") {
    const fix = "Put the project there, or name another folder with: fleet remote start --dir <folder>";
    return new KitError("ValidationError", `There is no folder ${folder} on ${host}.`, fix);
  }
  const fix = `If you trust it, run \`ssh ${host}\`, start claude once in that folder and accept its question.`;
  return new KitError("ValidationError", `Claude Code on ${host} has not been told to trust ${folder}.`, fix);
}
