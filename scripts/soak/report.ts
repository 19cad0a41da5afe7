import { table } from "../../lib/core/text.ts";
import type { Session } from "./sessions.ts";
import { INVARIANTS, type Invariant, type World } from "./world.ts";

const DETAILS_SHOWN = 4;

export function report(world: World, sessions: Session[]): string {
  const turns = world.traffic.all().filter(({ kind }) => kind === "turn");
  const wakes = sessions.flatMap(({ identity }) => world.traffic.wakeTimes(identity.id));
  const counts = [
    tally(
      "Switches",
      world.switches().map(({ trigger }) => trigger),
    ),
    ["Caps", String(world.caps.length), `for days: ${world.caps.filter(({ isLong }) => isLong).length}`],
    ["Rotations", String(world.traffic.rotations().length)],
    tally("Kills", world.kills),
    ["Clients paused", String(world.pauses)],
    tally(
      "Requests",
      turns.map(({ status }) => `status ${status}`),
    ),
    ["Codex requests", String(world.openAi.turns.length)],
    ["Resends", String(sessions.reduce((sum, { identity }) => sum + world.traffic.resends(identity.id), 0))],
    ["Wakes", String(wakes.length)],
    ["Subagents finished", String(world.subagentsFinished)],
    ["Night jobs finished", String(world.nightJobsFinished)],
  ];
  const verdicts = Object.entries(INVARIANTS).map(([name, sentence]) => ({
    sentence,
    details: [...(world.violations.get(name as Invariant) ?? [])],
  }));
  return [
    table(counts),
    table([
      ["Invariant", "Violations"],
      ...verdicts.map(({ sentence, details }) => [sentence, String(details.length)]),
    ]),
    ...verdicts.flatMap(({ sentence, details }) =>
      details.slice(0, DETAILS_SHOWN).map((detail) => `Broken: ${sentence}. ${detail}`),
    ),
  ].join("\n\n");
}

function tally(label: string, kinds: string[]): string[] {
  const parts = [...Map.groupBy(kinds.toSorted(), (kind) => kind)].map(([kind, some]) => `${kind}: ${some.length}`);
  return [label, String(kinds.length), parts.join(", ")];
}
