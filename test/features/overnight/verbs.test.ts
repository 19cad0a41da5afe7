import { expect, test } from "bun:test";
import { renameSync } from "node:fs";
import { main } from "../../../bin/overnight.ts";
import { HOUR, MINUTE } from "../../../lib/core/time.ts";
import { readConfig } from "../../../lib/features/overnight/config.ts";
import { shortId } from "../../../lib/features/overnight/job.ts";
import { noteAwake } from "../../../lib/features/overnight/plan.ts";
import { findJob, insertJobs, openJobs } from "../../../lib/features/overnight/queue.ts";
import startBatchIfDue from "../../../lib/features/overnight/task.ts";
import { contextIn, runMain } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { boxWith } from "../swap/account-sandbox.ts";
import { add, configure, job, trustedRepo } from "./helpers.ts";

const overnight = (box: Sandbox, ...argv: string[]) => runMain(box, main, argv);

test("jobs added in one second keep their order, behind those added with --first", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  ctx.setNow(Date.now());
  const prompts = [..."abcdefghij"];
  for (const prompt of prompts) await main(ctx, ["add", prompt]);
  await main(ctx, ["add", "urgent", "--first"]);
  const jobs = openJobs(ctx);
  expect(jobs.map(({ prompt }) => prompt)).toEqual(["urgent", ...prompts]);
  expect(jobs.map((one) => findJob(ctx, shortId(one).toUpperCase()))).toEqual(jobs);
  expect(() => findJob(ctx, jobs[0].id.slice(0, 4))).toThrow("fits several jobs");
});

test("a job's options are checked when it is added", async () => {
  await using box = await boxWith({ alice: {}, work: { plan: "team" } });
  const refusal = async (...flags: string[]) => (await overnight(box, "add", "x", ...flags)).output;
  expect(await refusal("--repo", ".")).toContain("not in a git checkout");
  expect(await refusal("--after", "soon")).toContain("--after takes a day");
  expect(await refusal("--model", "the best")).toContain("--model must be a model");
  expect(await refusal("--account", "nobody")).toContain("There is no account");
  expect(await refusal("y".repeat(200_000))).toContain("100,000 characters");
  await trustedRepo(box);
  box.write("project/src/a", "");
  const coding = await add(box, "Fix the café", "--repo", "src", "--after", "tomorrow");
  const code = { repo: box.project, branch: `overnight/fix-the-cafe-${shortId(coding())}` };
  expect(coding()).toMatchObject({ code, after: expect.stringMatching(/^\d{4}-\d\d-\d\d$/), pool: "personal" });
  await box.succeed(["overnight", "add", "y"], { env: { CLAUDE_CONFIG_DIR: box.account("work").home } });
  expect(openJobs(box.ctx).map(({ pool }) => pool)).toEqual(["personal", box.seats.work.organizationUuid]);
  await overnight(box, "untrust");
  expect(await refusal("--repo", ".")).toContain(`run: overnight trust ${box.project}`);
});

test("a job gets its pool from where it was queued", async () => {
  await using box = await boxWith({ alice: {}, work: { plan: "team" } });
  await trustedRepo(box);
  await box.succeed(["cswap", "map", "work"]);
  const queue = (cwd: string, env = {}, ...flags: string[]) =>
    box.run(["overnight", "add", "x", ...flags], { cwd, env });
  const desktop = { CLAUDE_CODE_ENTRYPOINT: "claude-desktop" };
  await queue(box.project);
  await queue(box.home, {}, "--repo", "project");
  await queue(box.project, desktop);
  await queue(box.home);
  expect((await queue(box.home, desktop)).stderr).toContain("no telling which accounts");
  const work = box.seats.work.organizationUuid;
  expect(openJobs(box.ctx).map(({ pool }) => pool)).toEqual([work, work, work, "personal"]);
});

test("a job that cannot start stays queued with its reason", async () => {
  await using box = await boxWith({ alice: {} });
  await trustedRepo(box);
  const jobs = [await add(box, "Code", "--repo", "."), await add(box, "Research")];
  await overnight(box, "untrust");
  box.tools.remove("claude");
  expect((await overnight(box, "run", "--force")).output).toContain("0 done, 0 failed, 2 still queued");
  expect(jobs.map((read) => read().attempts)).toEqual([0, 0]);
  for (const file of ["index.md", "latest.html"]) {
    expect(box.read(`.overnight/results/${file}`)).toMatch(/is not trusted.*Claude Code is not on PATH/s);
  }
});

test("a coding job whose repository has gone since its last run does not start again", async () => {
  await using box = await boxWith({ alice: {} });
  await trustedRepo(box);
  box.tools.standIn("claude", "exit 3");
  const coding = await add(box, "Code", "--repo", ".");
  configure(box);
  await overnight(box, "run");
  renameSync(box.path("project/.git"), box.path("moved.git"));
  await overnight(box, "run", "--force");
  expect(coding()).toMatchObject({ status: "failed", problem: expect.stringContaining("no longer a git checkout") });
  expect(box.tools.calls("claude")).toHaveLength(1);
});

test("permissions are bypassed only while the repository's trust says so", async () => {
  await using box = await boxWith({ alice: {} });
  await trustedRepo(box);
  box.tools.standIn("claude", `echo '{"type":"result","subtype":"success","result":"Done."}'`);
  for (const flags of [["--bypass-permissions"], []]) {
    await overnight(box, "trust", ...flags);
    await overnight(box, "add", "Code", "--repo", ".");
    await overnight(box, "run", "--force");
  }
  const modes = box.tools.calls("claude").map((args) => /--permission-mode=(\w+)/.exec(args.join(" "))?.[1]);
  expect(modes).toEqual(["bypassPermissions", "acceptEdits"]);
});

test("status and a dry run say whether a batch would run, and where", async () => {
  await using box = await boxWith({ alice: { usage: { fiveHour: 30 } }, bob: {} });
  await overnight(box, "add", "Why?");
  configure(box, "", 5);
  expect((await overnight(box, "status")).output).toMatch(/^Would not run now: the window .* opens at/);
  expect((await overnight(box, "run")).output).toMatch(/^Nothing to run: the window.*\n`overkit queue run --force`/);
  configure(box);
  expect((await overnight(box, "run", "--dry-run")).output).toMatch(/^Would run now.*on bob: 80% of its week expires/s);
  configure(box, "[limits]\nweekly_max_utilization = 5");
  expect((await overnight(box, "status")).output).toMatch(/no job can start.*alice: 5h at 30%; bob: week at 20%/s);
  expect(box.turns()).toEqual([]);
  box.ctx.advance(HOUR);
  await main(box.ctx, ["status"]);
  expect(box.ctx.stdout).toMatch(/alice +5h 30% · week 20% +skipped: 5h at 30% · figures 1h.* old/);
});

test("a tick starts a batch only in the window, or to catch up on one that was slept through", async () => {
  await using box = new Sandbox({ kit: false });
  const at = (hour: number) => new Date(2027, 0, 10, hour).getTime();
  let [starts, notifications] = [0, 0];
  const ctx = contextIn(box, {
    commandFor: (name) => ["true", String(name === "overnight" ? starts++ : notifications++)],
  });
  const tick = async (time: number) => {
    ctx.setNow(time);
    const before = starts;
    await startBatchIfDue(ctx);
    return starts > before;
  };
  insertJobs(ctx, [job("a", { createdAt: at(0) - HOUR })]);
  expect(await tick(at(2))).toBe(false);
  box.write(".config/overkit/config.toml", "[overnight]\nenabled = true");
  box.write(".overnight/config.toml", "[window]\ncatch_up_minutes = 0");
  expect([await tick(at(0)), await tick(at(1)), await tick(at(7)), await tick(at(9))]).toEqual([
    false,
    true,
    false,
    false,
  ]);
  box.write(".overnight/config.toml", "[window]\ncatch_up_minutes = 180");
  expect([await tick(at(9)), await tick(at(10))]).toEqual([true, false]);
  expect(notifications).toBe(1);
  ctx.setNow(at(7) - MINUTE);
  noteAwake(ctx, readConfig(ctx));
  expect(await tick(at(9))).toBe(false);
  insertJobs(ctx, [job("left by a killed runner", { status: "running" })]);
  expect(await tick(at(15))).toBe(true);
});
