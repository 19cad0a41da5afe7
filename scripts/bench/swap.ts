// What a limit in mid-task costs, and what a task with none costs, with the real client in a terminal.

import { installedBoxWith } from "../../test/features/swap/account-sandbox.ts";
import { openClaude } from "../../test/support/claude.ts";
import { removeSandboxes, type Sandbox } from "../../test/support/sandbox.ts";
import { limitMidTask, Task } from "../../test/support/task.ts";
import { HOOK_PROGRAMS, wrapInstalled } from "../../test/support/wrap.ts";
import { median } from "./measure.ts";
import type { Result } from "./suite.ts";

const LIMITS = { fiveHour: "5-hour", week: "weekly", Fable: "per-model" } as const;
const ROUNDS = 7;
// For the processes that the last round started to end.
const REST_MS = 1500;

export default async function swap(): Promise<Result[]> {
  const results: Result[] = [];
  try {
    for (const [limit, name] of Object.entries(LIMITS)) {
      const value = median(await timeResends(limit as keyof typeof LIMITS));
      results.push({ work: `${name} limit, from refusal to resend`, unit: "ms wall", value, target: 100 });
    }
    const value = await countHookProcesses();
    results.push({ work: "hooks for a prompt with ten tool calls", unit: "processes", value, target: 4 });
  } finally {
    await removeSandboxes();
  }
  return results;
}

async function timeResends(limit: keyof typeof LIMITS): Promise<number[]> {
  const names = Array.from({ length: ROUNDS + 1 }, (_, index) => `seat${index}`);
  await using box = await installedBoxWith(Object.fromEntries(names.map((name) => [name, {}])));
  const claude = await openClaude(box, { args: ["--model", "fable"] });
  let serving = (await claude.ask("Hello")).account;
  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    await Bun.sleep(REST_MS);
    const seat = box.seats[serving ?? ""];
    if (!seat) throw new Error("A request was served by no known account.");
    const task = limitMidTask(box.service, seat, limit);
    await claude.submit(task.prompt);
    await task.finished();
    await claude.waitUntilIdle();
    const [, refused, resent] = task.requests();
    if (refused?.status !== 429 || resent?.status !== 200 || resent.prompt !== refused.prompt) {
      throw new Error(`The refused request was not sent again: ${task.route().join(", ")}`);
    }
    times.push(resent.at - (refused.answeredAt ?? 0));
    serving = resent.account;
  }
  return times;
}

async function countHookProcesses(): Promise<number> {
  await using box = await installedBoxWith({ one: {}, two: {} });
  const parents = recordParents(box);
  const claude = await openClaude(box);
  await claude.ask("Hello");
  await Bun.sleep(REST_MS);
  const earlier = parents().length;
  const task = new Task(box.service, { steps: 10 });
  await claude.submit(task.prompt);
  await task.finished();
  await claude.waitUntilIdle();
  await Bun.sleep(REST_MS);
  if (!parents().includes(claude.pid)) throw new Error("Not even the hook at session start was counted.");
  return parents().filter((pid, index) => index >= earlier && pid === claude.pid).length;
}

function recordParents(box: Sandbox): () => number[] {
  const log = box.write("parents", "");
  for (const name of HOOK_PROGRAMS) wrapInstalled(box, name, `echo $PPID >>'${log}'\nexec "$@"`);
  return () => box.read(log).split("\n").filter(Boolean).map(Number);
}
