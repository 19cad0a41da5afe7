// Claude Code 2.1.358's Artifact tool: its input and result, as a hook gets them and as a transcript keeps them.
import { resolve } from "node:path";
import * as v from "valibot";
import { lenient, maybeFlag, maybeText, parseEach } from "../../core/json.ts";
import { linesWith } from "../../core/lines.ts";

export type Publish = {
  url: string;
  /** The UUID. The link may end in a short code instead. */
  id?: string;
  title?: string;
  description?: string;
  /** False when the publisher updated someone else's artifact. */
  isOwned: boolean;
  page: string;
  /** The source of each supporting file, by the path that the page knows it by. Null for one that was removed. */
  files: Record<string, string | null>;
};

/** The transcript names the account that began the session, and each organization that it went on to use. */
export type PastPublish = Publish & {
  at: number;
  folder?: string;
  organizationUuid?: string;
  firstAccountUuid?: string;
};

const Source = v.nullable(v.union([v.string(), v.object({ from: v.string() })]));
const Files = v.union([v.array(v.object({ path: v.string() })), v.record(v.string(), Source)]);

const Input = v.object({
  action: maybeText,
  url: maybeText,
  description: maybeText,
  root: maybeText,
  files: lenient(Files),
});

const Result = v.object({
  url: v.pipe(v.string(), v.regex(/\/artifact\//)),
  path: v.string(),
  artifact_id: maybeText,
  title: maybeText,
  owned: maybeFlag,
});

const Block = v.object({
  id: maybeText,
  name: maybeText,
  input: v.optional(v.unknown()),
  tool_use_id: maybeText,
  is_error: maybeFlag,
});

const Row = v.object({
  type: v.string(),
  timestamp: maybeText,
  cwd: maybeText,
  accountUuid: maybeText,
  organizationUuid: maybeText,
  attachment: lenient(v.object({ type: v.literal("credential_org"), organizationUuid: v.string() })),
  message: lenient(v.object({ content: v.array(Block) })),
  toolUseResult: v.optional(v.unknown()),
});

/** Nothing for the tool's other actions, such as list and read. */
export function parsePublish(input: unknown, result: unknown, cwd: string): Publish | undefined {
  const { action = "publish", description, root = "", files = {} } = v.parse(lenient(Input), input) ?? {};
  const published = v.parse(lenient(Result), result);
  if (!published || action !== "publish") return undefined;
  const { url, artifact_id: id, title, owned, path } = published;
  const listed = Array.isArray(files) ? files.map(({ path }) => [path, path] as const) : Object.entries(files);
  const sources = listed.map(([name, at]) => [name, at && resolve(cwd, root, typeof at === "string" ? at : at.from)]);
  const page = resolve(cwd, path);
  return { url, id, title, description, isOwned: owned ?? true, page, files: Object.fromEntries(sources) };
}

/** The link of the artifact whose page or files a call reads, without the query that may follow it. */
export function parseRead(input: unknown): string | undefined {
  const { action = "", url = "" } = v.parse(lenient(Input), input) ?? {};
  return /^(read|list_files)/.test(action)
    ? /^(https:\/\/)?claude\.ai\/(code\/)?artifact\/[\w-]+/.exec(url)?.[0]
    : undefined;
}

/** The links that a transcript's calls have read. One that was refused is left out. */
export function readLinks(transcript: string): string[] {
  const links = new Map<string | undefined, string | undefined>();
  for (const row of parseEach(Row, linesWith(transcript, ['"name":"Artifact"', '"is_error":true']))) {
    for (const block of row.message?.content ?? []) {
      if (block.name === "Artifact") links.set(block.id, parseRead(block.input));
      if (block.is_error) links.delete(block.tool_use_id);
    }
  }
  return [...links.values()].flatMap((link) => link ?? []);
}

export function readPublishes(transcript: string): PastPublish[] {
  const publishes: PastPublish[] = [];
  const inputs = new Map<string | undefined, unknown>();
  const payer: Pick<PastPublish, "organizationUuid" | "firstAccountUuid"> = {};
  for (const row of parseEach(Row, linesWith(transcript, ['"name":"Artifact"', "/artifact/", '"organizationUuid"']))) {
    if (row.type === "session-owner") {
      payer.firstAccountUuid = row.accountUuid;
      payer.organizationUuid ??= row.organizationUuid;
    }
    if (row.attachment) payer.organizationUuid = row.attachment.organizationUuid;
    for (const block of row.message?.content ?? []) {
      if (block.name === "Artifact") inputs.set(block.id, block.input);
      if (!block.tool_use_id || !inputs.has(block.tool_use_id)) continue;
      const publish = parsePublish(inputs.get(block.tool_use_id), row.toolUseResult, row.cwd ?? "/");
      if (publish) publishes.push({ ...publish, ...payer, at: Date.parse(row.timestamp ?? "") || 0, folder: row.cwd });
    }
  }
  return publishes;
}

/** The UUID or short code that ends a link, or the word itself if it is no link. */
export function artifactCode(link: string): string {
  const code = /\/artifact\/([\w-]+)/.exec(link)?.[1] ?? link.trim();
  return /^[\da-f-]{36}$/i.test(code) ? code.toLowerCase() : code;
}
