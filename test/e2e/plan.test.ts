import { expect, test } from "bun:test";
import { readRoster } from "../../lib/accounts/logins/roster.ts";
import { readReadings, WEEKLY } from "../../lib/accounts/usage/readings.ts";
import { withoutColour } from "../../lib/core/text.ts";
import { dayOf, HOUR } from "../../lib/core/time.ts";
import { openJobs } from "../../lib/features/overnight/queue.ts";
import { readSnapshot } from "../../lib/views/dashboard/snapshot.ts";
import { add, bash, configure } from "../features/overnight/helpers.ts";
import { resultOf } from "../features/subagents/helpers.ts";
import { type AccountSandbox, boxWith } from "../features/swap/account-sandbox.ts";

/** A job that never ends by itself, and moves the weekly meter by five points with each reply. */
function workWithoutEnd(box: AccountSandbox<"alice">) {
  let week = 20;
  box.service.script = () => {
    week += 5;
    box.seats.alice.setUsage({ week });
    return { text: "Half of the work.", tools: [bash("true")] };
  };
}

test("a job stops at the reserve in mid-task, and goes on in its conversation once that is lifted", async () => {
  await using box = await boxWith({ alice: {} });
  configure(box);
  expect(await box.succeed(["cswap", "reserve", "alice", "70%"])).toContain("the last 70%");
  const job = await add(box, "A long question");
  workWithoutEnd(box);
  await box.succeed(["overnight", "run"]);
  expect(job()).toMatchObject({ status: "queued", attempts: 0, problem: expect.stringContaining("reserved") });
  expect(box.turns().length).toBeWithin(2, 5);
  const readings = readReadings(box.ctx, readRoster(box.ctx).accounts[0]?.id ?? "", WEEKLY);
  expect(readings.find(({ percent }) => percent === 30)?.isUnattended).toBe(true);

  await box.succeed(["cswap", "reserve", "alice", "0"]);
  box.service.script = () => "Done.";
  await box.succeed(["overnight", "run", "--force"]);
  expect(job().status).toBe("done");
  expect(box.service.requests("turn").at(-1)?.text).toContain("Half of the work.");
});

test("a job ends at its budget, and one that repeats is queued afresh for a later day", async () => {
  await using box = await boxWith({ alice: {} });
  configure(box);
  for (const flag of ["--budget=0", "--budget=lots", "--every=0d", "--every=hour"])
    expect((await box.run(["overnight", "add", flag, "Why?"])).stderr).toContain(`${flag.split("=")[0]} takes`);
  const job = await add(box, "--budget=8", "--every=week", "A long question");
  workWithoutEnd(box);
  await box.succeed(["overnight", "run", "--force"]);
  expect(job()).toMatchObject({ status: "failed", problem: "It has used its budget, 8% of a week." });
  const [next, ...others] = openJobs(box.ctx);
  expect([next, others]).toMatchObject([{ prompt: "A long question", budget: 8, everyDays: 7 }, []]);
  expect([(next?.after ?? "") > dayOf(Date.now() + 120 * HOUR), next?.sessionId === job().sessionId]).toEqual([
    true,
    false,
  ]);
});

test("the plan gives each pool's outlook, in words and as JSON", async () => {
  await using box = await boxWith({ alice: {}, bob: {}, work: { plan: "team" } });
  await box.succeed(["cswap", "list"]);
  const text = await box.succeed(["overkit", "plan"]);
  for (const part of ["last the next 7 days", "has most room", "expires unused", "Tonight's jobs", "Confidence: low"])
    expect(text.replaceAll("\n", " ")).toContain(part);
  const { pools } = JSON.parse(await box.succeed(["overkit", "plan", "--json"]));
  expect(pools.map(({ accounts }: { accounts: object[] }) => accounts.length).sort()).toEqual([1, 2]);
});

test("/swap plan and the dashboard give the same verdict", async () => {
  await using box = await boxWith({ alice: { usage: { week: 100 } } });
  expect(await box.succeed(["swap-guard", "swap", "plan"])).toContain("Your quota is used up until");
  const view = { now: Date.now(), columns: 100, paint: withoutColour };
  expect(JSON.stringify(readSnapshot(box.ctx, { accounts: view, work: view }))).toContain("is used up until");
});

test("a subagent that reaches a reserve in mid-task finishes on the next account", async () => {
  await using box = await boxWith({ alice: {}, bob: {} });
  await box.succeed(["cswap", "reserve", "alice", "100"]);
  await box.succeed(["cswap", "reserve", "bob", "70"]);
  box.write("project/flock.txt", "seven sheep");
  box.service.script = async ({ account }) => {
    if (account === "alice") return "Seven.";
    await box.succeed(["cswap", "reserve", "alice", "0"]);
    box.seats.bob.setUsage({ week: 35 });
    return { tools: [{ name: "Read", input: { file_path: `${box.project}/flock.txt` } }] };
  };
  await box.succeed(["ccherd", "spawn", "counter", "Count the sheep"]);
  const servedBy = [{ alias: "bob" }, { alias: "alice" }];
  expect(await resultOf(box, "counter")).toMatchObject({ state: "done", answer: "Seven.", servedBy });
  expect(await box.succeed(["ccherd", "log", "counter"])).toMatch(/is\s+reserved.*Continuing\s+on\s+alice/s);
});

test("the first line names a model that will not last the week", async () => {
  await using box = await boxWith({ alice: { usage: { week: 5, Fable: 100 } } });
  await box.succeed(["cswap", "list"]);
  expect(await box.succeed(["overkit", "plan"])).toStartWith(
    "Your quota should last the next 7 days, but not for Fable.",
  );
});
