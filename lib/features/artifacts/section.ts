// What the next session is told of the artifacts that it inherits.
import type { Party } from "../../accounts/logins/moves.ts";
import { oneLine } from "../../core/text.ts";
import type { Artifact } from "./catalog.ts";
import { ownerName } from "./search.ts";

// Claude Code publishes supporting files only from the project or the scratchpad.
const HOW_TO_REUSE =
  "To work on a saved source, copy its whole folder into your scratchpad under the same name. Any other files in it " +
  "are the page's supporting files: publish them with it, with that copy as `root`.";

/** `next` is the account that the reader will be on. */
export function describeInheritance(artifacts: Artifact[], next: Party | undefined): string {
  const lines = artifacts
    .filter(({ title }) => title)
    .flatMap((artifact) => [
      `- ${artifact.title}: ${artifact.url}`,
      `  Owner: ${ownerName(artifact)}`,
      `  Saved source: ${artifact.saved ?? "none; read the page with the Artifact tool"}`,
      `  ${advise(artifact.owner, next)}`,
    ]);
  for (const { url, title } of artifacts) if (!title) lines.push(`- Only read, and its owner is not known: ${url}`);
  if (artifacts.some(({ saved }) => saved)) lines.push(HOW_TO_REUSE);
  return lines.map(oneLine).join("\n");
}

function advise(owner: Party | undefined, next: Party | undefined): string {
  const republish = "republish the saved source as a new artifact, which gets a new link.";
  if (!owner || !next) return `Try to update it in place, with its link as \`url\`. If that is refused, ${republish}`;
  if (owner.id === next.id) return "You are on its owner's account: update it in place, with its link as `url`.";
  return (
    `Another account owns it, so an update will be refused. To keep the link, ask the user to give ${next.email} ` +
    `edit access from the owner's account. Otherwise ${republish}`
  );
}
