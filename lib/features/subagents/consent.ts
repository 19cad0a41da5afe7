// Sending work to another vendor is the user's choice. The skills let a model start subagents and night jobs unasked,
// and an allow rule cannot leave out one flag, so a hook has Claude Code ask about a command that names Codex.
// The hook sees only the command's text, so the command itself checks that the question was asked.
import * as v from "valibot";
import type { HookInput, HookReply } from "../../clients/claude/hook-protocol.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { canPrompt } from "../../core/input.ts";
import { readSetting } from "../../core/settings.ts";
import { ASK_BEFORE_CODEX } from "../../services/runner/settings.ts";
import { choosesCodex, type TypedChoice } from "../../services/runner/typed-choice.ts";
import { shellLine } from "./grant.ts";
import { commandsIn, noteCommand } from "./note-mode.ts";
import { callingSession } from "./sessions.ts";

const TOPIC = "codex-questions";

const CommandInput = v.object({ command: v.string() });

const STARTS_WORK = /(?:(?:ccherd|overkit)\s+spawn|(?:overnight|overkit\s+queue)\s+(?:add|followup|retry|trust))\b.*/s;
const STARTS_REVIEW = /swap-guard\s+codex-review\b/;
const CHOICE = /\s--(?:(client|account|model)[=\s]+([^\s;&|)]+)|review(?![\w-]))/g;
const EXPANDED_LATER = /[$`{]/;

const NEEDS_APPROVAL = "This sends the task and its code to OpenAI, so it needs the user's approval.";
const STOP_ASKING = `To stop being asked, the user can run: overkit config set ${ASK_BEFORE_CODEX.key} false`;

/** PreToolUse, for the tools that run commands. */
export default async function askBeforeLeaving(ctx: Context, input: HookInput): Promise<HookReply | undefined> {
  if (!v.is(CommandInput, input.tool_input)) return undefined;
  const command = input.tool_input.command.replace(/["'\\]/g, "");
  const isLeaving = STARTS_REVIEW.test(command) || namesCodex(STARTS_WORK.exec(command)?.[0] ?? "");
  if (!isLeaving || !readSetting(ctx, ASK_BEFORE_CODEX)) return undefined;
  await noteCommand(ctx, TOPIC, input, command);
  return { ask: `${NEEDS_APPROVAL} ${STOP_ASKING}` };
}

/** Throws if a Claude session has chosen Codex unasked. A command that was asked about runs only if the user agreed. */
export async function requireConsent(ctx: Context, choice: TypedChoice): Promise<void> {
  if (!choosesCodex(choice) || canPrompt(ctx) || !readSetting(ctx, ASK_BEFORE_CODEX)) return;
  const session = await callingSession(ctx);
  if (!session && !ctx.env.CLAUDECODE) return;
  if (session && commandsIn(ctx, TOPIC, session.sessionId, shellLine(ctx, session)).length > 0) return;
  throw new KitError(
    "ValidationError",
    `${NEEDS_APPROVAL} Claude Code cannot ask about a command in a script or after "!".`,
    `The user can run it in a terminal, or Claude as a command of its own. ${STOP_ASKING}`,
  );
}

function namesCodex(command: string): boolean {
  return [...command.matchAll(CHOICE)].some(
    ([, flag, value = ""]) => !flag || EXPANDED_LATER.test(value) || choosesCodex({ [flag]: value }),
  );
}
