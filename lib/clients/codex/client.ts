// How to start Codex so that it runs on one account's login and nothing else.
import type { Context, Environment } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { findProgram } from "../../core/subprocess.ts";
import type { CodexAccount } from "./homes.ts";

export function findCodex(ctx: Context): string | undefined {
  return findProgram(ctx, "codex");
}

export function requireCodex(ctx: Context): string {
  const path = findCodex(ctx);
  if (path) return path;
  throw new KitError("ProcessError", "Codex is not on PATH.", "Install it: npm i -g @openai/codex");
}

/** A key or token in one of these outranks the login, and is billed for. */
export const CODEX_LOGIN_OVERRIDES = ["CODEX_API_KEY", "CODEX_ACCESS_TOKEN"];

/** For runs that the kit starts. */
export function codexEnvironment(ctx: Context, { home }: CodexAccount): Environment {
  return {
    ...ctx.env,
    CODEX_HOME: home,
    ...Object.fromEntries(CODEX_LOGIN_OVERRIDES.map((name) => [name, undefined])),
  };
}
