// sshd gives a command no PATH to Claude Code, no proxy and no company certificate, so install saves them.
import { rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { readText, writeAtomic } from "../../core/files.ts";
import { formatJson, parseJson } from "../../core/json.ts";
import type { Part } from "../installer/part.ts";
import { environmentToSave } from "../scheduler/tick.ts";

export const fleetPart: Part = {
  name: "Fleet",
  afterInstall(ctx) {
    writeAtomic(savedPath(ctx), formatJson(environmentToSave(ctx)), { mode: 0o600 });
    return [];
  },
  afterUninstall: (ctx) => rmSync(savedPath(ctx), { force: true }),
};

export function withInstalledEnvironment(ctx: Context): Context {
  const saved = parseJson(v.record(v.string(), v.string()), readText(savedPath(ctx)));
  const PATH = [saved?.PATH, ctx.env.PATH].filter(Boolean).join(":");
  return { ...ctx, env: { ...saved, ...ctx.env, PATH } };
}

function savedPath(ctx: Context): string {
  return join(ctx.paths.data, "ssh-environment.json");
}
