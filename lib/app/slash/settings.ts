// /swap auto, instant, resume, retry, loop and guard, which show and change settings.

import { INSTANT_SWAP } from "../../accounts/routing/settings.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { saveSetting } from "../../core/save-setting.ts";
import { readSetting, type Setting } from "../../core/settings.ts";
import { oneLine, table } from "../../core/text.ts";
import type { TypedCall, TypedReply } from "../../core/typed-command.ts";
import { describeRoutingGuard, LOOP_GUARD, ROUTING_GUARD } from "../../features/guards/settings.ts";
import { AUTO_SWAP } from "../../features/swap/auto/settings.ts";
import { RESUME_AFTER_RESET, RETRY_SERVER_ERRORS } from "../../features/swap/settings.ts";
import { TICK_ENABLED } from "../../services/scheduler/tick.ts";
import { syncLoopPlugin } from "../install/loop-plugin.ts";

type Automation = { word: string; title: string; setting: Setting<boolean> };

const AUTOMATIONS: Automation[] = [
  { word: "auto", title: "Auto-swap before a limit", setting: AUTO_SWAP },
  { word: "instant", title: "Instant swap at a limit", setting: INSTANT_SWAP },
  { word: "resume", title: "Resume after a reset", setting: RESUME_AFTER_RESET },
  { word: "retry", title: "Resume after server errors", setting: RETRY_SERVER_ERRORS },
  { word: "loop", title: "Loop guard", setting: LOOP_GUARD },
];

const USAGE = `${AUTOMATIONS.map(({ word }) => word).join("|")} on|off`;

/** `first` is the word that chose this handler. "auto" alone lists them all, and may also stand beside another's name. */
export async function automation(ctx: Context, call: TypedCall, first: string): Promise<TypedReply> {
  const typed = [first, ...call.words.map((word) => word.toLowerCase())];
  const words = typed.filter((word) => word !== "status" && word !== "auto");
  const states: string[] = words.filter((word) => word === "on" || word === "off");
  const names = words.filter((word) => !states.includes(word));
  const chosen = AUTOMATIONS.find(({ word }) => word === (names[0] ?? "auto"));
  if (!chosen || names.length > 1 || states.length > 1) {
    throw new KitError("UsageError", `"${oneLine(call.text)}" is not a setting.`, `Type: /swap ${USAGE}`);
  }
  if (!states[0]) return { answer: table((names[0] ? [chosen] : AUTOMATIONS).map((one) => row(ctx, one))) };
  const isOn = await saveSetting(ctx, chosen.setting, states[0]);
  if (chosen.setting === LOOP_GUARD) await syncLoopPlugin(ctx);
  const isIdle = isOn && chosen.setting === AUTO_SWAP && !readSetting(ctx, TICK_ENABLED);
  const caveat = isIdle ? `\nIt needs background tasks. Run: overkit config set ${TICK_ENABLED.key} true` : "";
  return { answer: `${chosen.title} is ${states[0]}.${caveat}` };
}

function row(ctx: Context, { word, title, setting }: Automation): string[] {
  const isOn = readSetting(ctx, setting);
  return [title, isOn ? "on" : "off", `/swap ${word} ${isOn ? "off" : "on"}`];
}

export async function guard(ctx: Context, call: TypedCall): Promise<TypedReply> {
  const word = call.text.toLowerCase() || "status";
  if (word === "on" || word === "off") await saveSetting(ctx, ROUTING_GUARD, word);
  else if (word !== "status") {
    throw new KitError("UsageError", `"${oneLine(call.text)}" is neither on nor off.`, "Type: /swap guard on|off");
  }
  return { answer: describeRoutingGuard(ctx) };
}
