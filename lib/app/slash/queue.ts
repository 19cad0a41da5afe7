// /queue and /followup. Options come first, so that a question may hold anything.

import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import type { TypedCall, TypedReply } from "../../core/typed-command.ts";
import { describeQueued, enqueue, type JobRequest } from "../../features/overnight/enqueue.ts";
import { readQueueStatus, renderQueueStatus } from "../../features/overnight/status.ts";
import { repoAt } from "../../features/overnight/trust.ts";

const OPTION =
  /^--(?:(first|review|filler|read-only)|(model|budget|every|after|repo|base|account|client)[= ]\s*(?:"([^"]*)"|'([^']*)'|(?!--)(\S+)))(?:\s+|$)/;
// A question about an option, as in "what does --model do?", ends with its question mark.
const LATE_OPTION =
  /\s(--first$|--review$|--filler$|--read-only$|--(?:model|budget|every|after|repo|base|account|client|on)(?=[= ]\s*(?:"[^"]*"|'[^']*'|\S*[^\s?])$))/;
const OPTIONS = "[--first] [--model M] [--after DAY] [--account A] [--client C] [--review]";
const QUEUE_USAGE = `Type: /queue ${OPTIONS} [--repo DIR] [--base REF] [--read-only] [--budget N] [--every PERIOD] [--filler] [--] <question>`;
const OTHER_KINDS = "To change this repository, start with --repo . and to ask about its code, with --read-only.";
const FOLLOWUP_USAGE = `Type: /followup <id> ${OPTIONS} [--] <question>`;

export async function queue(ctx: Context, { text, cwd }: TypedCall): Promise<TypedReply> {
  if (/^(help|--help|-h)$/i.test(text)) return { answer: QUEUE_USAGE };
  if (!/^(status|list)?$/i.test(text)) {
    const job = await enqueue(ctx, parseRequest(text, QUEUE_USAGE), { cwd });
    const isInRepo = !job.code && (await repoAt(ctx, ".", cwd ?? ctx.cwd).catch(() => undefined));
    return { answer: `${describeQueued(ctx, job)}${isInRepo ? `\n${OTHER_KINDS}` : ""}` };
  }
  return { answer: renderQueueStatus(await readQueueStatus(ctx), ctx.columns()) };
}

export async function followup(ctx: Context, { text, words: [id] }: TypedCall): Promise<TypedReply> {
  if (id === undefined) throw new KitError("UsageError", FOLLOWUP_USAGE);
  const request = parseRequest(text.slice(id.length).trim(), FOLLOWUP_USAGE);
  const { followUp } = await import("../../features/overnight/sent.ts");
  return { answer: (await followUp(ctx, id, request)).message };
}

// `usage` names the options that the command takes.
function parseRequest(text: string, usage: string): JobRequest {
  if (/^--(\s|$)/.test(text)) return { prompt: text.slice(2).trim() };
  const [option, first, name = "", ...values] = OPTION.exec(text) ?? [];
  if (option && usage.includes(`[--${first ?? name}`)) {
    const rest = parseRequest(text.slice(option.length), usage);
    return {
      ...rest,
      ...(first ? { [first === "read-only" ? "readOnly" : first]: true } : { [name]: values.join("") }),
    };
  }
  const [mistyped] = /^(--?|—)[a-z][\w-]*/i.exec(text) ?? [];
  if (mistyped) {
    throw new KitError("UsageError", `Nothing was queued: ${mistyped} is no option here, or lacks its value.`, usage);
  }
  const [, late] = LATE_OPTION.exec(text) ?? [];
  if (!late) return { prompt: text };
  const advice = "Options go first. If it is part of the question, put -- before the question.";
  throw new KitError("UsageError", `Nothing was queued: ${late} comes after the question. ${advice}`, usage);
}
