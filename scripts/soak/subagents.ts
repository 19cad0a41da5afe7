// The subagents, and the caller who starts one after another and sometimes kills the worker of one.
import { SECOND } from "../../lib/core/time.ts";
import { pollFor } from "../../lib/core/wait.ts";
import { type Agent, isActive, stateOf } from "../../lib/features/subagents/agent.ts";
import { readAgent } from "../../lib/features/subagents/store.ts";
import type { Chance } from "./chance.ts";
import { promptIn, REPORT } from "./model.ts";
import type { Folder } from "./places.ts";
import type { World } from "./world.ts";

export type Caller = { cwd: Folder; client: "claude" | "codex" | "any" };

// On a slow machine, a subagent can meet a new limit at each of a dozen starts.
const LONGEST_TASK = 360 * SECOND;

export async function keepDelegating(world: World, caller: Caller, slot: number): Promise<void> {
  const chance = world.chance(`subagents ${slot}`);
  let count = 0;
  await world.repeat(async () => {
    const name = `helper-${slot}-${++count}`;
    await world.expecting("subagent", name, () => delegate(world, name, caller, chance));
    await world.pause(chance.between(0, 10 * SECOND));
  });
}

async function delegate(world: World, name: string, { cwd, client }: Caller, chance: Chance): Promise<void> {
  const killAfter = chance.oneIn(3) ? chance.between(0, 4 * SECOND) : undefined;
  const spawned = await insist(world, cwd, [
    "spawn",
    name,
    promptIn(cwd, "Take the steps"),
    "--client",
    client,
    "--json",
  ]);
  const { id, account } = JSON.parse(spawned);
  const accounts = new Set<string>([account.alias]);
  if (client === "claude") world.pins.set(id, { who: `subagent ${name}`, accounts });
  const agent = (): Agent => readAgent(world.box.ctx, id) as Agent;
  const hasEnded = (waitMs: number): Promise<true | undefined> =>
    pollFor(() => !isActive(agent()) || undefined, waitMs);
  const resume = async (): Promise<void> => {
    const said = await insist(world, cwd, ["send", name, "Carry on"]);
    accounts.add(/ on (\w+)\./.exec(said)?.[1] ?? "");
  };
  const worker = killAfter !== undefined && !(await hasEnded(killAfter)) && agent().worker;
  if (worker) {
    process.kill(worker.id, "SIGKILL");
    world.kills.push("subagent worker");
    await hasEnded(LONGEST_TASK);
    await resume();
  }
  await hasEnded(LONGEST_TASK);
  const { stdout } = await world.box.run(["ccherd", "result", name], { cwd });
  if (stateOf(agent()) === "done" && stdout.includes(REPORT)) world.subagentsFinished++;
  else throw new Error(`It is ${stateOf(agent())}.\n${await world.box.succeed(["ccherd", "log", name], { cwd })}`);
}

// While every account is capped, ccherd rightly refuses.
async function insist(world: World, cwd: Folder, args: string[]): Promise<string> {
  for (const deadline = Date.now() + LONGEST_TASK; ; await Bun.sleep(2 * SECOND)) {
    const { code, stdout, stderr } = await world.box.run(["ccherd", ...args], { cwd });
    if (code === 0) return stdout;
    const said = stdout + stderr;
    if (!said.includes(" frees at ") || Date.now() > deadline) throw new Error(said);
  }
}
