import { version } from "../../../../package.json";
import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import { KitError } from "../../../core/errors.ts";
import { scratchFolder } from "../../../core/files.ts";
import { printJson } from "../../../core/json.ts";
import { oneLine } from "../../../core/text.ts";
import { applyOffer, findOffer, unlessInterrupted } from "../../../features/update/offer.ts";
import { absoluteSource, recordedSource, sourcePart } from "../../../features/update/source.ts";
import { isNewer, noteLatest } from "../../../features/update/status.ts";
import { applyOnePart } from "../../../services/installer/engine.ts";

export default defineCommand({
  summary: "Upgrade overkit from where it was installed",
  examples: ["overkit update", "overkit update --check", "overkit update --source ~/Downloads"],
  args: {
    check: { type: "boolean", description: "Say whether there is a newer version, and change nothing" },
    source: { type: "string", description: "Use this checkout, git URL, or release folder or URL from now on" },
    force: { type: "boolean", description: "Install the source's version even if it is not newer" },
    ...JSON_FLAG,
  },
  async run(ctx, { args }) {
    if (args.json && !args.check) throw new KitError("UsageError", "--json goes with --check.");
    const source = args.source ? absoluteSource(ctx, args.source) : recordedSource(ctx);
    if (!source) {
      const fix = "Name the place with: overkit update --source <folder or URL>";
      throw new KitError("ConfigError", "This install has no record of where updates come from.", fix);
    }
    using scratch = scratchFolder(ctx);
    const offer = await unlessInterrupted(() => findOffer(ctx, source, scratch.path));
    const available = isNewer(offer.version);
    if (args.json) {
      await printJson(ctx, { version, latest: offer.version, available, source });
    } else if (!available && (args.check || !args.force)) {
      await ctx.print(`overkit ${version} is up to date. ${oneLine(source)} has ${offer.version}.`);
      if (args.source && !args.check) await applyOnePart(ctx, sourcePart, { source });
    } else if (args.check) {
      await ctx.print(`overkit ${offer.version} is available, and this is ${version}. Run: overkit update`);
    } else {
      await applyOffer(ctx, offer, source);
    }
    if (!args.source || !args.check) noteLatest(ctx, offer.version);
  },
});
