// All that a start in an unmapped folder has to load.
import type { Context } from "../../core/context.ts";
import { folderKey, type Mapping, mappedAncestor, readMappings } from "./mappings.ts";

export type MappedFolder = { key: string; mapping: Mapping };

/** The mapping that applies in a folder, by default the working one. */
export function mappedFolder(ctx: Context, folder?: string): MappedFolder | undefined {
  const mappings = readMappings(ctx);
  const key = Object.keys(mappings).length > 0 ? mappedAncestor(mappings, folderKey(ctx, folder)) : undefined;
  const mapping = mappings[key ?? ""];
  return key && mapping ? { key, mapping } : undefined;
}
