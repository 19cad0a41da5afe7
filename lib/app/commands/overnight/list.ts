import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { versionedJson } from "../../../core/json.ts";
import { readListing, renderListing } from "../../../features/overnight/listing.ts";
import { ON_FLAG } from "./_arguments.ts";

export default defineCommand({
  summary: "Show the queue in its order, then the latest finished jobs",
  examples: ["overnight list", "overnight list --all --json"],
  args: { all: { type: "boolean", description: "Show every finished job" }, ...ON_FLAG, ...JSON_FLAG },
  async run(ctx, { args }) {
    const { on, all = false } = args;
    const listing =
      on === undefined
        ? readListing(ctx, all)
        : await (await import("../../../features/overnight/remote.ts")).listOn(ctx, on, all);
    await ctx.print(args.json ? versionedJson(listing) : renderListing(ctx, listing));
  },
});
