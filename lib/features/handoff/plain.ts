// A package for when no model can write one.
import type { Conversation } from "../../clients/claude/conversation.ts";
import { KitError } from "../../core/errors.ts";
import { redactSecrets } from "../../core/failures.ts";
import { oneLine, truncate } from "../../core/text.ts";
import { shortList } from "./facts.ts";
import type { Package } from "./package.ts";
import { excerpt } from "./parts.ts";

const LABEL =
  "This is a plain package. A program put it together from the transcript and git, with no model, so it quotes the " +
  "conversation and has no account of the decisions made in it.";

/** `inheritedGoal` is that of the package which the session itself began with. */
export function plainPackage(story: Conversation, inheritedGoal?: string): Package {
  const { requests, lastAnswer, summary, openTasks, files } = story;
  const [first, ...later] = requests;
  const goal = inheritedGoal ?? first;
  if (!goal) throw new KitError("ValidationError", "This conversation has nothing to hand off yet.");
  const next = [
    "Check whether the user's last request was finished, and finish it if not:",
    quote(requests.at(-1) ?? goal, 2000),
    ...(openTasks.length > 0 ? ["\nTasks still open:", ...shortList(openTasks)] : []),
  ];
  const sections = [
    { heading: "Goal", text: quote(goal, 2000) },
    { heading: "Current state", text: lastAnswer && `The last answer was:\n${quote(lastAnswer, 4000)}` },
    { heading: "Later requests, oldest first", text: later.map((request) => quote(request, 400)).join("\n\n") },
    { heading: "Summary at the last compaction", text: summary && quote(summary, 8000) },
    { heading: "Files touched", text: shortList(files.toReversed()).join("\n") },
    { heading: "Next steps", text: next.join("\n") },
  ];
  return {
    goal: truncate(oneLine(redactSecrets(excerpt(goal, 2000))), 80),
    lead: LABEL,
    sections: sections.flatMap(({ heading, text }) => (text ? [{ heading, text }] : [])),
  };
}

// Quoted, so that a heading or a code fence in the conversation does not become one of the package's.
function quote(text: string, size: number): string {
  return excerpt(redactSecrets(text), size).replace(/^/gm, "> ");
}
