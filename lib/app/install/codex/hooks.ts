// overkit's entries in Codex's hooks.json. Trust is tied to each entry's content and position, so any change here makes
// every user trust them again, on every account.

import { readFileSync } from "node:fs";
import { askHooks } from "../../../clients/codex/app-server.ts";
import type { CodexHome } from "../../../clients/codex/homes.ts";
import type { Context } from "../../../core/context.ts";
import { unlessMissing } from "../../../core/files.ts";
import { parseJsonObject } from "../../../core/json.ts";
import { installedExecutable } from "../../../core/paths.ts";
import { shellQuote } from "../../../core/text.ts";
import { CODEX_HOOKS, CONTEXT_TOKENS } from "../../../features/handoff/codex/hooks.ts";
import type { Edit } from "../../../services/installer/edits/kinds.ts";

/** "modified" hooks were trusted once, and have changed since. Only "trusted" ones run. */
type TrustState = "trusted" | "untrusted" | "modified" | "disabled" | "missing";
type HookTrust = { state: TrustState; warnings: string[]; errors: string[] };

const TIMEOUT_SECONDS = 15;

export function hookEdits(ctx: Context, path: string): Edit[] {
  return Object.keys(CODEX_HOOKS).map((event) => {
    const limit = event === "SessionStart" && { additionalContextLimit: CONTEXT_TOKENS };
    const hooks = [{ type: "command", command: hookCommand(ctx), timeout: TIMEOUT_SECONDS, ...limit }];
    return { kind: "jsonEntry", path, keys: ["hooks", event], name: "overkit", value: { hooks } };
  });
}

/** Asks Codex whether it would run overkit's hooks in this home. Asking grants nothing. */
export async function hookTrust(ctx: Context, account: CodexHome): Promise<HookTrust> {
  const { hooks, warnings, errors } = await askHooks(ctx, account);
  const ours = hooks.filter(({ command }) => command === hookCommand(ctx));
  return { state: stateOf(ours), warnings, errors: errors.map(({ message }) => message) };
}

function stateOf(ours: { trustStatus: string; enabled: boolean }[]): TrustState {
  if (ours.length < Object.keys(CODEX_HOOKS).length) return "missing";
  if (ours.some(({ trustStatus }) => trustStatus === "untrusted")) return "untrusted";
  if (ours.some(({ trustStatus }) => trustStatus === "modified")) return "modified";
  return ours.every(({ enabled }) => enabled) ? "trusted" : "disabled";
}

/** Why Codex would skip every hook in the file, which it does silently. Install itself reads JSON more leniently. */
export function hooksFileProblem(path: string): string | undefined {
  const document = parseJsonObject(unlessMissing(() => readFileSync(path, "utf8")) ?? "{}");
  if (!document) return "it has a comment, a trailing comma or a byte-order mark";
  const unknown = Object.keys(document).find((key) => key !== "hooks" && key !== "description");
  return unknown && `it has the key "${unknown}"`;
}

function hookCommand(ctx: Context): string {
  return `${shellQuote(installedExecutable(ctx.paths, "ctx-watch"))} codex`;
}
