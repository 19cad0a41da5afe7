import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { expandPath } from "../../core/paths.ts";
import { oneLine, shellQuote, withoutColour } from "../../core/text.ts";
import { answerColumns, splitWords, type TypedCall, type TypedReply } from "../../core/typed-command.ts";
import { renderMachines } from "../../features/fleet/overview.ts";
import {
  DEFAULT_MESSAGES,
  LOGS,
  listSessions,
  renderMessages,
  renderSessions,
  stopSession,
} from "../../features/fleet/sessions.ts";
import { startSession } from "../../features/fleet/start.ts";
import { surveyFleet } from "../../features/fleet/survey.ts";
import { applyPlan, planSwap } from "../../features/fleet/swap.ts";
import { findOrigin } from "../../features/handoff/session.ts";
import { ask } from "../../services/remote/ask.ts";
import { matchMachines, readMachines, resolveMachine } from "../../services/remote/machines.ts";

const VERBS = ["start", "list", "logs", "stop", "attach"] as const;

type RemoteWords = { verb: (typeof VERBS)[number]; host?: string; rest: string; dir?: string };

const DIR = String.raw`--dir(?:=|\s+)(?<dir>"[^"]+"|'[^']+'|\S+)`;
// --dir counts only before or after the goal. In the middle, it is part of the goal.
const DIR_AT_AN_END = [new RegExp(String.raw`^${DIR}\s*`), new RegExp(String.raw`\s${DIR}$`)];

/** The subcommand may follow the machine too, or `mini stop` would start a session with the goal "stop". */
export function readRemoteWords(text: string, isMachine: (word: string) => boolean): RemoteWords {
  const [first = "", second, third, ...more] = splitWords(text);
  const leading = isMachine(first) ? undefined : verbNamed(first);
  if (leading === "start") return { verb: leading, host: second, ...withoutDir(after(text, 2)) };
  if (leading) return { verb: leading, host: second, rest: after(text, 2) };
  const trailing = more.length === 0 && /^[\da-f]*$/.test(third ?? "") ? verbNamed(second) : undefined;
  if (trailing) return { verb: trailing, host: first, rest: third ?? "" };
  if (second === undefined) return { verb: "list", host: first || undefined, rest: "" };
  return { verb: "start", host: first, ...withoutDir(after(text, 1)) };
}

function verbNamed(word: string | undefined): RemoteWords["verb"] | undefined {
  return VERBS.find((verb) => verb === word?.toLowerCase());
}

function after(text: string, words: number): string {
  return text.trim().replace(new RegExp(String.raw`^(\S+\s*){0,${words}}`), "");
}

function withoutDir(goal: string): Pick<RemoteWords, "rest" | "dir"> {
  const match = DIR_AT_AN_END.map((pattern) => pattern.exec(goal)).find(Boolean);
  if (!match) return { rest: goal };
  const rest = goal.slice(0, match.index) + goal.slice(match.index + match[0].length);
  return { rest: rest.trim(), dir: match.groups?.dir?.replace(/^(["'])(.*)\1$/s, "$2") };
}

// /swap fleet and /swap remote.

export async function fleet(ctx: Context, { words }: TypedCall): Promise<TypedReply> {
  if (words.length === 0) {
    const reports = await surveyFleet(ctx);
    return {
      answer: `\n${renderMachines(reports, { now: ctx.now(), columns: answerColumns(ctx), paint: withoutColour })}`,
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
