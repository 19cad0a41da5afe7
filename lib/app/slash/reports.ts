// /swap artifacts, /swap doctor and /swap spend.

import { parseInvocation } from "../../core/cli.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { oneLine, withoutColour } from "../../core/text.ts";
import { answerColumns, type TypedCall, type TypedReply } from "../../core/typed-command.ts";
import { describeSearch } from "../../features/artifacts/search.ts";
import { printSpend, SPEND_FLAGS } from "../../features/spend/print.ts";
import { GROUPINGS } from "../../features/spend/report.ts";
import { checkUp, describeCheckup } from "../doctor/checkup.ts";
import { CHECKS } from "../doctor/table.ts";

export async function artifacts(ctx: Context, call: TypedCall): Promise<TypedReply> {
  return { answer: describeSearch(ctx, call.words) };
}

export async function doctor(ctx: Context, call: TypedCall): Promise<TypedReply> {
  const repair = /^(--)?fix$/i.test(call.text);
  if (!repair && call.text !== "") {
    throw new KitError("UsageError", `"${oneLine(call.text)}" is not an option of doctor.`, "Type: /swap doctor [fix]");
  }
  return { answer: describeCheckup(await checkUp(ctx, CHECKS, repair), withoutColour, "/swap doctor fix") };
}

const USAGE = `Type: /swap spend [DAYS|DATE|all] [limits|plans] [${GROUPINGS.join("|")}] [--html FILE]`;

/** Takes the command's flags, and also plain words: `/swap spend 30 project`, `/swap spend all`. */
export async function spend(ctx: Context, call: TypedCall): Promise<TypedReply> {
  const argv = call.words.map((word, index) => {
    const plain = word.toLowerCase();
    if (/^--(days|since|until|by|project|account|session|html)$/.test(call.words[index - 1] ?? "")) return word;
    if (GROUPINGS.some((grouping) => grouping === plain)) return `--by=${plain}`;
    if (/^\d{4}-/.test(plain)) return `--since=${plain}`;
    return /^(all|limits|plans)$/.test(plain) ? `--${plain}` : word.replace(/^(\d+)d?$/i, "--days=$1");
  });
  const printed: string[] = [];
  const answering: Context = {
    ...ctx,
    cwd: call.cwd,
    print: async (text) => void printed.push(text),
    columns: () => answerColumns(ctx),
  };
  const invocation = await Promise.try(parseInvocation, { args: SPEND_FLAGS }, argv).catch((error: unknown) => {
    throw error instanceof KitError ? new KitError(error.type, error.message, USAGE) : error;
  });
  await printSpend(answering, invocation.args);
  return { answer: printed.join("\n") };
}
