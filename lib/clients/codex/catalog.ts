// The models that the installed Codex knows, from `codex debug models` as of 0.177.4.
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { parseJson } from "../../core/json.ts";
import { scratchFolder } from "../../core/scratch.ts";
import { run } from "../../core/subprocess.ts";
import { MINUTE } from "../../core/time.ts";
import { findCodex } from "./client.ts";

export type Model = { slug: string; efforts: string[] };

const Catalog = v.object({
  models: v.array(
    v.object({
      slug: v.string(),
      visibility: v.string(),
      priority: v.number(),
      /** Names the successor of a model that is being retired. */
      upgrade: v.optional(v.unknown()),
      supported_reasoning_levels: v.array(v.object({ effort: v.string() })),
    }),
  ),
});

/** The current models, the one that Codex ranks highest first. None when Codex is not there to ask. */
export async function readCatalog(ctx: Context): Promise<Model[]> {
  const codex = findCodex(ctx);
  if (!codex) return [];
  // Codex writes to its home whatever it is asked, and a dry run must leave the user's as it is.
  using home = scratchFolder(ctx);
  const options = { env: { ...ctx.env, CODEX_HOME: home.path }, cwd: home.path, timeoutMs: MINUTE };
  const { stdout } = await run(ctx, [codex, "debug", "models", "--bundled"], options);
  return (parseJson(Catalog, stdout)?.models ?? [])
    .filter(({ visibility, upgrade }) => visibility === "list" && !upgrade)
    .sort((one, other) => one.priority - other.priority)
    .map((model) => ({ slug: model.slug, efforts: model.supported_reasoning_levels.map(({ effort }) => effort) }));
}
