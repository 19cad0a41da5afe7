import { artifactCode } from "../../../clients/claude/artifact-tool.ts";
import { type CommandGroup, defineCommand, JSON_FLAG, verbsOf } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { KitError } from "../../../core/errors.ts";
import { printJson, versionedJson } from "../../../core/json.ts";
import { oneLine, plural } from "../../../core/text.ts";
import { isoSeconds } from "../../../core/time.ts";
import { indexEverything } from "../../../features/artifacts/backfill.ts";
import {
  type Artifact,
  artifactByCode,
  publishedKeys,
  putArtifact,
  republishings,
} from "../../../features/artifacts/catalog.ts";
import { describeSearch, findArtifacts } from "../../../features/artifacts/search.ts";

const PROGRESS_EVERY = 250;

const find = defineCommand({
  summary: "List the artifacts that match every word, from all accounts",
  examples: ["swap-guard artifacts find villa plan"],
  args: JSON_FLAG,
  variadic: true,
  async run(ctx, { args, words }) {
    if (!args.json) return await ctx.print(describeSearch(ctx, words));
    const artifacts = findArtifacts(ctx, words).map((artifact) => ({
      url: artifact.url,
      title: artifact.title,
      owner: artifact.owner ?? null,
      ownerInferred: artifact.isOwnerInferred,
      publishedAt: isoSeconds(artifact.at),
      source: artifact.source ?? null,
      savedSource: artifact.saved ?? null,
      republishedAs: republishings(ctx, artifact).at(-1)?.url ?? null,
    }));
    await printJson(ctx, { artifacts });
  },
});

const index = defineCommand({
  summary: "Add the artifacts that old transcripts mention",
  examples: ["swap-guard artifacts index"],
  args: JSON_FLAG,
  async run(ctx, { args }) {
    const before = publishedKeys(ctx).length;
    const searched = await indexEverything(ctx, (done, total) => {
      if (done % PROGRESS_EVERY === 0) void ctx.notice(`Searched ${done} of ${total} sessions…`);
    });
    const total = publishedKeys(ctx).length;
    const added = total - before;
    const summary = `Searched ${plural(searched, "session")} and added ${plural(added, "artifact")}; ${total} in all.`;
    await ctx.print(args.json ? versionedJson({ searched, added, total }) : summary);
  },
});

const link = defineCommand({
  summary: "Record that one artifact is a republished copy of another",
  examples: ["swap-guard artifacts link https://claude.ai/artifact/Ab3dE https://claude.ai/artifact/Xy7zQ"],
  args: {
    original: { type: "positional", required: true, description: "Its link, UUID or short code" },
    copy: { type: "positional", required: true, description: "The same for the copy" },
  },
  async run(ctx, { args }) {
    const [original, copy] = [requireArtifact(ctx, args.original), requireArtifact(ctx, args.copy)];
    if ([copy, ...republishings(ctx, copy)].some(({ key }) => key === original.key)) {
      throw new KitError(
        "ValidationError",
        "That would make an artifact a copy of itself.",
        "Name the original first.",
      );
    }
    putArtifact(ctx, { ...original, republishedAs: copy.key });
    await ctx.print(oneLine(`${original.title}: ${original.url} is republished as ${copy.url}`));
  },
});

function requireArtifact(ctx: Context, typed: string): Artifact {
  const artifact = artifactByCode(ctx, artifactCode(typed));
  if (artifact) return artifact;
  const fix = "Check the link, or run: swap-guard artifacts index";
  throw new KitError("ValidationError", `No recorded artifact has the link "${oneLine(typed)}".`, fix);
}

export default {
  summary: "Find the artifacts that any of your accounts has published",
  examples: ["swap-guard artifacts villa", "swap-guard artifacts index"],
  verbs: verbsOf({ find, index, link }),
  expand: (_ctx, argv) => ["find", ...argv],
} satisfies CommandGroup;
