import { expect, test } from "bun:test";
import { readRoster } from "../../lib/accounts/logins/roster.ts";
import { readReadings, WEEKLY } from "../../lib/accounts/usage/readings.ts";
import { withoutColour } from "../../lib/core/text.ts";
import { dayOf, HOUR } from "../../lib/core/time.ts";
import { openJobs } from "../../lib/features/overnight/queue.ts";
import { readSnapshot } from "../../lib/views/dashboard/snapshot.ts";
import { add, bash, configure } from "../features/overnight/helpers.ts";
import { resultOf } from "../features/subagents/helpers.ts";
import { type Desk, deskWith } from "../features/swap/account-sandbox.ts";

/** A job that never ends by itself, and moves the weekly meter by five points with each reply. */
function workWithoutEnd(desk: Desk<"alice">) {
  let week = 20;
  desk.service.script = () => {
    week += 5;
    desk.seats.alice.setUsage({ week });
    return { text: "Half of the work.", tools: [bash("true")] };
  };
}

test("a job stops at the reserve in mid-task, and goes on in its conversation once that is lifted", async () => {
  await using desk = await deskWith({ alice: {} });
  configure(desk);
  expect(await desk.succeed(["cswap", "reserve", "alice", "70%"])).toContain("the last 70%");
  const job = await add(desk, "A long question");
  workWithoutEnd(desk);
  await desk.succeed(["overnight", "run"]);
  expect(job()).toMatchObject({ status: "queued", attempts: 0, problem: expect.stringContaining("reserved") });
  expect(desk.turns().length).toBeWithin(2, 5);
  const readings = readReadings(desk.ctx, readRoster(desk.ctx).accounts[0]?.id ?? "", WEEKLY);
  expect(readings.find(({ percent }) => percent === 30)?.isUnattended).toBe(true);

  await desk.succeed(["cswap", "reserve", "alice", "0"]);
  desk.service.script = () => "Done.";
  await desk.succeed(["overnight", "run", "--force"]);
  expect(job().status).toBe("done");
  expect(desk.service.requests("turn").at(-1)?.text).toContain("Half of the work.");
});

test("a job ends at its budget, and one that repeats is queued afresh for a later day", async () => {
  await using desk = await deskWith({ alice: {} });
  configure(desk);
  for (const flag of ["--budget=0", "--budget=lots", "--every=0d", "--every=hour"])
    expect((await desk.run(["overnight", "add", flag, "Why?"])).stderr).toContain(`${flag.split("=")[0]} takes`);
  const job = await add(desk, "--budget=8", "--every=week", "A long question");
  workWithoutEnd(desk);
  await desk.succeed(["overnight", "run", "--force"]);
  expect(job()).toMatchObject({ status: "failed", problem: "It has used its budget, 8% of a week." });
  const [next, ...others] = openJobs(desk.ctx);
  expect([next, others]).toMatchObject([{ prompt: "A long question", budget: 8, everyDays: 7 }, []]);
  expect([(next?.after ?? "") > dayOf(Date.now() + 120 * HOUR), next?.sessionId === job().sessionId]).toEqual([
    true,
    false,
  ]);
});

test("the plan gives each pool's outlook, in words and as JSON", async () => {
  await using desk = await deskWith({ alice: {}, bob: {}, work: { plan: "team" } });
  await desk.succeed(["cswap", "list"]);
  const text = await desk.succeed(["overkit", "plan"]);
  for (const part of ["last the next 7 days", "has most room", "expires unused", "Tonight's jobs", "Confidence: low"])
    expect(text.replaceAll("\n", " ")).toContain(part);
  const { pools } = JSON.parse(await desk.succeed(["overkit", "plan", "--json"]));
  expect(pools.map(({ accounts }: { accounts: object[] }) => accounts.length).sort()).toEqual([1, 2]);
});

test("/swap plan and the dashboard give the same verdict", async () => {
  await using desk = await deskWith({ alice: { usage: { week: 100 } } });
  expect(await desk.succeed(["swap-guard", "swap", "plan"])).toContain("Your quota is used up until");
  const view = { now: Date.now(), columns: 100, paint: withoutColour };
  expect(JSON.stringify(readSnapshot(desk.ctx, { accounts: view, work: view }))).toContain("is used up until");
});

test("a subagent that reaches a reserve in mid-task finishes on the next account", async () => {
  await using desk = await deskWith({ alice: {}, bob: {} });
  await desk.succeed(["cswap", "reserve", "alice", "100"]);
  await desk.succeed(["cswap", "reserve", "bob", "70"]);
  desk.write("project/flock.txt", "seven sheep");
  desk.service.script = async ({ account }) => {
    if (account === "alice") return "Seven.";
    await desk.succeed(["cswap", "reserve", "alice", "0"]);
    desk.seats.bob.setUsage({ week: 35 });
    return { tools: [{ name: "Read", input: { file_path: `${desk.project}/flock.txt` } }] };
  };
  await desk.succeed(["ccherd", "spawn", "counter", "Count the sheep"]);
  const servedBy = [{ alias: "bob" }, { alias: "alice" }];
  expect(await resultOf(desk, "counter")).toMatchObject({ state: "done", answer: "Seven.", servedBy });
  expect(await desk.succeed(["ccherd", "log", "counter"])).toMatch(/is\s+reserved.*Continuing\s+on\s+alice/s);
});

test("the first line names a model that will not last the week", async () => {
  await using desk = await deskWith({ alice: { usage: { week: 5, Fable: 100 } } });
  await desk.succeed(["cswap", "list"]);
  expect(await desk.succeed(["overkit", "plan"])).toStartWith(
    "Your quota should last the next 7 days, but not for Fable.",
  );
});
