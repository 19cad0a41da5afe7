import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { oneLine, withoutColour } from "../../core/text.ts";
import type { TypedCall, TypedReply } from "../../core/typed-command.ts";
import { checkUp } from "../doctor/examine.ts";
import { describeCheckup } from "../doctor/report.ts";

export default async function doctor(ctx: Context, call: TypedCall): Promise<TypedReply> {
  const repair = /^(--)?fix$/i.test(call.text);
  if (!repair && call.text !== "") {
    throw new KitError("UsageError", `"${oneLine(call.text)}" is not a word of doctor.`, "Type: /swap doctor [fix]");
  }
  return { answer: describeCheckup(await checkUp(ctx, { repair }), withoutColour, "/swap doctor fix") };
}
