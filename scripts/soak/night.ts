// Night jobs in both pools and on both clients, and a runner that is sometimes killed.
import { SECOND } from "../../lib/core/time.ts";
import { findJob } from "../../lib/features/overnight/queue.ts";
import type { Chance } from "./chance.ts";
import { NIGHT_JOB, promptIn, REPORT } from "./model.ts";
import type { World } from "./world.ts";

const LONGEST_BATCH = 360 * SECOND;

export async function keepRunningNights(world: World): Promise<void> {
  const chance = world.chance("nights");
  await world.repeat(async () => {
    await world.expecting("night", "A batch", () => runBatch(world, chance));
    await world.pause(chance.between(0, 10 * SECOND));
  });
}

async function runBatch(world: World, chance: Chance): Promise<void> {
  const { box } = world;
  const add = async (cwd: "project" | "employer", client: string): Promise<string> => {
    const argv = ["overnight", "add", promptIn(cwd, NIGHT_JOB), "--client", client, "--json"];
    return JSON.parse(await box.succeed(argv, { cwd })).job.id;
  };
  const ids = [await add("project", chance.pick(["claude", "any", "codex"])), await add("employer", "claude")];
  const jobs = (): ReturnType<typeof findJob>[] => ids.map((id) => findJob(box.ctx, id));
  const isOpen = (): boolean => jobs().some(({ status }) => status === "queued" || status === "running");

  const deadline = Date.now() + LONGEST_BATCH;
  for (let isFirst = true; isOpen() && Date.now() < deadline; isFirst = false) {
    // The forecast may rightly find nothing spare, so later runs are forced. A reserve binds those too.
    const runner = box.start(["overnight", "run", ...(isFirst ? [] : ["--force"])]);
    const isDoomed = isFirst && chance.oneIn(2);
    using _fuse = isDoomed ? setTimeout(() => runner.kill("SIGKILL"), chance.between(0, 6 * SECOND)) : undefined;
    if ((await runner.result(LONGEST_BATCH)).code === 137) world.kills.push("night runner");
    if (isOpen()) await Bun.sleep(2 * SECOND);
  }
  for (const { id, status, problem, report } of jobs()) {
    if (status === "done" && box.read(report ?? "").includes(REPORT)) world.nightJobsFinished++;
    else world.violate("night", `The job ${id} is ${status}, without its report. ${problem ?? ""}`);
  }
}
