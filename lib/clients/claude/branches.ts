// A transcript is a tree: each row names its parent, and a prompt after a rewind starts a new branch beside the old one.
import * as v from "valibot";
import { maybeFlag, maybeText, parseEach } from "../../core/json.ts";
import { linesWith } from "../../core/lines.ts";

const Link = v.object({
  type: v.string(),
  subtype: maybeText,
  uuid: v.string(),
  parentUuid: maybeText,
  /** A compaction has no parent, and names the row that came before it here. */
  logicalParentUuid: maybeText,
  isSidechain: maybeFlag,
  sourceToolAssistantUUID: maybeText,
});

type Link = v.InferOutput<typeof Link>;

/** The ids of the rows that the user has taken back. The live branch ends at `lastId`, or else at the last row. */
export function rewoundRows(transcript: string, lastId?: string): Set<string> {
  const links = [...parseEach(Link, linesWith(transcript, ['"parentUuid"']))].filter((link) => !link.isSidechain);
  const live = liveBranch(links, lastId);
  const rewound = new Set<string>();
  // The results of parallel tool calls are side branches too, so only a prompt begins a rewound one.
  for (const link of links.filter(({ uuid }) => !live.has(uuid))) {
    const isPrompt = link.type === "user" && !link.sourceToolAssistantUUID;
    if (isPrompt || rewound.has(parentOf(link))) rewound.add(link.uuid);
  }
  return rewound;
}

function liveBranch(links: Link[], lastId: string | undefined): Set<string> {
  const positions = new Map(links.map(({ uuid }, index) => [uuid, index] as const).reverse());
  const live = new Set<string>();
  let index = positions.get(lastId ?? "") ?? links.length - 1;
  for (let link = links[index]; link; link = links[index]) {
    live.add(link.uuid);
    const isTyped = link.type === "user" || link.subtype === "local_command";
    if (isTyped && !link.parentUuid) break;
    // Where the parent's line is torn or missing, the branch is taken to go on with the row before.
    index = Math.min(positions.get(parentOf(link)) ?? index, index - 1);
  }
  return live;
}

function parentOf({ parentUuid, logicalParentUuid }: Link): string {
  return parentUuid ?? logicalParentUuid ?? "";
}
