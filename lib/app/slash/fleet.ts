// /swap fleet and /swap remote.
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { expandPath } from "../../core/paths.ts";
import { oneLine, shellQuote, withoutColour } from "../../core/text.ts";
import type { TypedCall, TypedReply } from "../../core/typed-command.ts";
import { answerColumns } from "../../core/typed-command.ts";
import { renderOverview } from "../../features/fleet/overview.ts";
import { readRemoteWords } from "../../features/fleet/remote-words.ts";
import {
  DEFAULT_MESSAGES,
  LOGS,
  listSessions,
  renderMessages,
  renderSessions,
  stopSession,
} from "../../features/fleet/sessions.ts";
import { startSession } from "../../features/fleet/start.ts";
import surveyFleet from "../../features/fleet/survey.ts";
import { applyPlan, planSwap } from "../../features/fleet/swap.ts";
import { findOrigin } from "../../features/handoff/session.ts";
import { ask } from "../../services/remote/ask.ts";
import { matchMachines, readMachines, resolveMachine } from "../../services/remote/machines.ts";

export async function fleet(ctx: Context, { words }: TypedCall): Promise<TypedReply> {
  if (words.length === 0) {
    const reports = await surveyFleet(ctx);
    return {
      answer: `\n${renderOverview(reports, { now: ctx.now(), columns: answerColumns(ctx), paint: withoutColour })}`,
    };
  }
  const has = (keyword: string): boolean => words.some((word) => word.toLowerCase() === keyword);
  const names = words.filter((word) => !/^(swap|yes)$/i.test(word));
  if (!has("swap") || names.length > 1) throw new KitError("UsageError", "Type: /swap fleet [swap [account] [yes]]");
  const plan = await planSwap(ctx, names[0]);
  if (plan.moves.length === 0) return { answer: `No machine would move.\n${plan.text}` };
  if (!has("yes")) return { answer: `The plan:\n${plan.text}\nTo go ahead, type: /swap fleet ${words.join(" ")} yes` };
  return { answer: `The plan:\n${plan.text}\n\n${(await applyPlan(ctx, plan.moves)).text}` };
}

export async function remote(ctx: Context, call: TypedCall): Promise<TypedReply> {
  const isMachine = (word: string): boolean => matchMachines(readMachines(ctx), word).length > 0;
  const { verb, host: typed, rest, dir = "." } = readRemoteWords(call.text, isMachine);
  if (verb === "list") {
    return { answer: `\n${renderSessions(await listSessions(ctx, typed), ctx.now(), answerColumns(ctx))}` };
  }
  if (typed === undefined) throw new KitError("UsageError", `Which machine? Type: /swap remote ${verb} <machine>`);
  const host = resolveMachine(ctx, typed);
  const session = rest || undefined;
  if (verb === "stop") return { answer: await stopSession(ctx, host, session) };
  if (verb === "logs") {
    const messages = await ask(ctx, host, LOGS, { session, count: DEFAULT_MESSAGES });
    return { answer: `\n${renderMessages(messages, withoutColour)}` };
  }
  if (verb === "attach") {
    const words = [host, ...(session ? [shellQuote(oneLine(session))] : [])];
    return { answer: `That needs a terminal of its own. In one, run: fleet remote attach ${words.join(" ")}` };
  }
  const folder = expandPath(dir, ctx.paths.home, findOrigin(ctx, call).folder);
  return { answer: await startSession(ctx, host, { goal: rest, folder }) };
}
