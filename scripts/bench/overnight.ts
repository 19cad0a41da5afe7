// The daytime verbs, for someone who has had the queue for years.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeHome } from "./home.ts";
import { compare, measure, runOnce } from "./measure.ts";
import type { Bench, Result } from "./suite.ts";

const FINISHED = 5000;
const QUEUED = 5;

export default async function overnight(bench: Bench): Promise<Result[]> {
  // What `add` queues must not lengthen what the others read.
  const [reading, adding] = [await homeWithJobs(bench), await homeWithJobs(bench)];
  const { empty, ...verbs } = await measure({
    add: adding(/^Queued/, "add", "How do WAL checkpoints work?"),
    list: reading(/4990 earlier jobs/, "list"),
    status: reading(/5000 done/, "status"),
    empty: { ...reading(/^$/), command: [bench.empty] },
  });
  return Object.values(verbs).map((verb) =>
    compare(`overnight ${verb.name}, 5,000 finished jobs`, "ms CPU", verb, empty, 6),
  );
}

type Verb = (expect: RegExp, ...args: string[]) => { command: string[]; env: Record<string, string>; expect: RegExp };

async function homeWithJobs(bench: Bench): Promise<Verb> {
  const { dir, env, bin } = await makeHome(bench, 3);
  const queue = join(dir, ".overnight/queue");
  mkdirSync(queue, { recursive: true });
  for (let count = 0; count < FINISHED + QUEUED; count++) {
    const id = `20260101010000-${String(count).padStart(6, "0")}`;
    const job = {
      id,
      prompt: "A question of the usual length. ".repeat(6),
      status: count < FINISHED ? "done" : "pending",
    };
    writeFileSync(join(queue, `${id}.json`), JSON.stringify(job));
  }
  writeFileSync(join(dir, ".overnight/config.toml"), '[window]\nstart = "23:00"\nend = "6am"\n');
  // The first command takes those files over.
  await runOnce({ command: [bin("overnight"), "list"], env });
  return (expect, ...args) => ({ command: [bin("overnight"), ...args], env, expect });
}
