// The source that install records, for the daily check and `overkit update`.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { readText } from "../../core/files.ts";
import { formatJson, parseJson } from "../../core/json.ts";
import type { Edit } from "../../services/installer/edits/kinds.ts";
import { applyOnePart } from "../../services/installer/engine.ts";
import type { Part } from "../../services/installer/part.ts";
import { CHECKSUMS, newestListed, thisTarget, UPDATE_ADDRESS } from "./checksums.ts";
import { upstreamOf } from "./git.ts";
import { absoluteSource, isCheckout, isOpenToOthers, parseSource } from "./source.ts";

export const sourcePart: Part = {
  name: "Update source",
  edits: (ctx, { source = recordedSource(ctx) }) => (source ? [recordOf(ctx, source)] : []),
};

export async function recordSource(ctx: Context, source: string): Promise<void> {
  await applyOnePart(ctx, { ...sourcePart, edits: () => [recordOf(ctx, source)] });
}

export function recordedSource(ctx: Context): string | undefined {
  return parseJson(v.object({ source: v.string() }), readText(recordPath(ctx)))?.source;
}

/** The source that the user named, or else the one that the running file's surroundings point to. */
export async function chooseSource(ctx: Context, typed: string | undefined): Promise<string | undefined> {
  const found = typed ?? (await surroundingSource(ctx));
  const source = found && absoluteSource(ctx, found);
  if (typed && source) parseSource(source);
  return source || undefined;
}

// The running file is <checkout>/dist/overkit, or <downloads>/<unpacked archive>/overkit, or is already installed.
async function surroundingSource(ctx: Context): Promise<string | undefined> {
  const folder = dirname(ctx.executable);
  const parent = dirname(folder);
  if (isCheckout(parent)) return (existsSync(join(parent, ".git")) && (await upstreamOf(ctx, parent))) || parent;
  if (!existsSync(join(folder, "install.sh"))) return undefined;
  const holdsRelease = !isOpenToOthers(parent) && newestListed(readText(join(parent, CHECKSUMS)) ?? "", thisTarget());
  return readText(join(folder, UPDATE_ADDRESS))?.trim() || (holdsRelease ? parent : undefined);
}

function recordOf(ctx: Context, source: string): Edit {
  return { kind: "file", path: recordPath(ctx), content: `${formatJson({ source })}\n` };
}

function recordPath(ctx: Context): string {
  return join(ctx.paths.program, "source.json");
}
