// Codex's accounts are switched and capped while subagents and night jobs run on them.
import { SECOND } from "../../lib/core/time.ts";
import { CODEX_ACCOUNTS } from "./places.ts";
import { commandRunner } from "./storm.ts";
import type { World } from "./world.ts";

export async function keepTroublingCodex(world: World): Promise<void> {
  const chance = world.chance("codex");
  const run = commandRunner(world, chance);
  await world.repeat(async () => {
    await run(["codex-swap", "use", chance.pick(CODEX_ACCOUNTS)], chance.oneIn(3));
    await run(["codex-swap", "list"], chance.oneIn(3));
    await world.pause(chance.between(2, 8) * SECOND);
    if (chance.oneIn(2)) await capCodex(world, chance.pick(CODEX_ACCOUNTS), chance.between(4, 10) * SECOND);
  });
}

// The stand-in's windows do not reset by themselves.
async function capCodex(world: World, name: string, lastsMs: number): Promise<void> {
  const account = world.openAi.account(name);
  const { windows } = account;
  const full = { percent: 100, resetsAt: Date.now() + lastsMs };
  account.windows = windows.map((window, index) => (index === 0 ? { ...window, ...full } : window));
  await Bun.sleep(lastsMs);
  account.windows = windows;
}
