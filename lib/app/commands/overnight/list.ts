import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { versionedJson } from "../../../core/json.ts";
import { renderListing } from "../../../features/overnight/listing.ts";
import { askQueue, LIST_JOBS } from "../../../features/overnight/remote.ts";
import { ON_FLAG } from "./_arguments.ts";

export default defineCommand({
  summary: "Show the queue in its order, then the latest finished jobs",
  examples: ["overnight list", "overnight list --all --json"],
  args: { all: { type: "boolean", description: "Show every finished job" }, ...ON_FLAG, ...JSON_FLAG },
  async run(ctx, { args }) {
    const listing = await askQueue(ctx, args.on, LIST_JOBS, { all: args.all === true });
    await ctx.print(args.json ? versionedJson(listing) : renderListing(ctx, listing));
  },
});
