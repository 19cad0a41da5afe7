import { logInToCodex, setUpCodex } from "../../support/codex.ts";
import type { Sandbox } from "../../support/sandbox.ts";

export const homeOf = (name: string) => `.codex-accounts/${name}`;

/** Points Codex at the stand-in, with the primary home signed in as "ann" and a further account for each name. */
export async function codexWith(box: Sandbox, ...names: string[]) {
  const service = setUpCodex(box);
  logInToCodex(box, service, "ann");
  for (const name of names) {
    await box.succeed(["codex-swap", "add", name]);
    logInToCodex(box, service, name, homeOf(name));
  }
  return service;
}

export const listed = async (box: Sandbox, ...flags: string[]) =>
  JSON.parse(await box.succeed(["codex-swap", "list", "--json", ...flags]));

export function tokenCount(tokens: number, limits: object | null = null, at = Date.now()) {
  const info = { last_token_usage: { total_tokens: tokens }, model_context_window: 258_400 };
  const payload = { type: "token_count", info, rate_limits: limits };
  return `${JSON.stringify({ timestamp: new Date(at).toISOString(), type: "event_msg", payload })}\n`;
}

export const limit = (percent: number, minutes: number, inSeconds = 3630) => ({
  used_percent: percent,
  window_minutes: minutes,
  resets_at: Math.round(Date.now() / 1000) + inSeconds,
});
