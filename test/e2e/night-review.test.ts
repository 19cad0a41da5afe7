import { expect, test } from "bun:test";
import { shortId } from "../../lib/features/overnight/job.ts";
import { findJob, patchJob, sentJobs } from "../../lib/features/overnight/queue.ts";
import { register } from "../app/commands/cswap/setup.ts";
import { add, bash, configure, play, trustedRepo } from "../features/overnight/helpers.ts";
import { boxWith, installedBoxWith } from "../features/swap/account-sandbox.ts";
import { otherMachine, SshClient } from "../support/ssh.ts";
import { waitFor } from "../support/wait.ts";

const RUN = ["overnight", "run", "--force"];
const ADA = "[user]\nname = Ada\nemail = ada@example.com\n";

test("a night's jobs are followed, reported, announced in the statusline and settled in one review", async () => {
  await using box = await boxWith({ alice: {} });
  const git = await trustedRepo(box, "--check", "test ! -e broken");
  const good = await add(box, "Fix the sum", "--repo", ".");
  const bad = await add(box, "Break it", "--repo", ".");
  play(box, bash("echo fixed >sum.js"), bash("touch .git/hooks/x"), "Fixed.", bash("echo oops >broken"), "Broke it.");
  const following = box.start(["overnight", "log", good().id, "--follow"]);
  await box.succeed(RUN);
  expect((await following.result()).stdout).toMatch(/you: Fix the sum.*echo fixed.*refused: touch.*checks pass/s);
  const facts =
    /took \d+\w.*\$\d+\.\d\d at API prices.*check passed.*merges cleanly into main.*Refused 1 of 2.*alice: 5h \d+%/s;
  expect(await box.succeed(["overnight", "results", good().id])).toMatch(facts);
  expect(box.read(".overnight/results/latest.html")).toMatch(facts);
  expect(box.read(".overnight/results/latest.html")).toMatch(/\+fixed.*\+oops.*Meters, as the night left them/s);
  expect(await box.succeed(["overnight", "diff", bad().id])).toContain("+oops");
  expect((await box.run(["overnight", "merge", bad().id])).stderr).toContain("no work on a branch (checks fail)");
  const statusline = () => box.succeed(["statusline"], { stdin: "{}" });
  expect(await statusline()).toContain("2 night results: overkit queue review");

  const terminal = box.terminal(["overnight", "review"]);
  for (const [job, choice, steps] of [
    [good, "Merge", 3],
    [bad, "Discard", 4],
  ] as const) {
    await terminal.waitForScreen(new RegExp(`Job ${shortId(job())}\\s+.*● Mark as read`));
    terminal.type("\x1b[B".repeat(steps));
    await terminal.waitForScreen(`● ${choice}`);
    terminal.type("\r");
  }
  expect(await terminal.exitCode()).toBe(0);
  expect([box.read("project/sum.js"), await git("branch")]).toEqual(["fixed\n", "* main\n"]);
  expect([bad().closedAs, box.exists(bad().code?.worktree ?? "")]).toEqual(["discarded", false]);
  expect(await statusline()).not.toContain("night result");
});

test("a night that was slept through is announced once, and its job runs on waking", async () => {
  await using box = await installedBoxWith({ alice: {} });
  configure(box, "", -6);
  await box.succeed(["overnight", "install"]);
  const [missed, later] = [await add(box, "Why?"), await add(box, "And why not?")];
  patchJob(box.ctx, missed().id, { createdAt: Date.now() - 12 * 3_600_000 });
  await box.succeed(["overkit", "tick"], { env: { DISPLAY: ":0" } });
  await waitFor(() => missed().status === "done" && !missed().isNews, "the job to be caught up on");
  expect(later().status).toBe("queued");
  const told = () => box.tools.calls("notify-send").filter((args) => /asleep.*1 job waiting/.test(args.join(" ")));
  expect(await waitFor(() => told().length || undefined, "the notification")).toBe(1);
});

test("with --on an unpushed commit goes out, and the branch comes back to be followed up and merged", async () => {
  await using box = await installedBoxWith({ alice: {} });
  const server = await otherMachine(new SshClient(box), "mini");
  const mini = server.box;
  await register(mini, "there");
  box.write(".gitconfig", ADA);
  await box.succeed(["overkit", "config", "set", "fleet.deadlineSeconds", "60"]);
  await box.succeed(["fleet", "add", "mini"]);
  const git = await trustedRepo(box);
  await mini.succeed(["git", "clone", box.project, "."]);
  box.write("project/unpushed.txt", "mine\n");
  await git("add", ".");
  await git("commit", "-m", "Unpushed");
  const send = ["overnight", "add", "Copy it", "--repo", ".", "--on", "mini", "--account", "there", "--json"];
  expect((await box.run(send)).stdout + (await mini.succeed(["git", "log", "--all"]))).not.toContain("Unpushed");
  await mini.succeed(["overnight", "trust"]);
  const { id } = JSON.parse(await box.succeed(send)).job;
  await box.succeed(["overnight", "followup", id, "Once more"]);
  expect(await box.succeed(["overnight", "status"])).toMatch(/Copy it +queued on mini.*Once more/s);
  play(box, bash("cp unpushed.txt copy.txt"), "Copied.", bash("cp copy.txt again.txt"), "Again.");
  await mini.succeed(RUN);

  await box.succeed(["overkit", "tick"]);
  await waitFor(() => box.exists(".overnight/results/latest.html"), "the digest");
  expect(box.read(".overnight/results/latest.html")).toMatch(/on mini.*Copied.*Again/s);
  expect(await box.succeed(["overnight", "review"])).toMatch(/1\/2.*merges cleanly into main.*2\/2/s);
  expect(await box.succeed(["overnight", "log", id])).toContain("cp unpushed.txt");
  await box.succeed(["overnight", "merge", id]);
  expect([box.read("project/again.txt"), sentJobs(box.ctx), findJob(box.ctx, id).closedAs]).toEqual([
    "mine\n",
    [],
    "merged",
  ]);
  expect([await mini.succeed(["git", "branch"]), mini.exists("project/unpushed.txt")]).toEqual(["* main\n", false]);

  const next = JSON.parse(await box.succeed(["overnight", "followup", id, "A third", "--json"])).job;
  play(box, bash("cp again.txt third.txt"), "Third.");
  await mini.succeed(RUN);
  expect((await box.succeed(["overnight", "diff", next.id])).match(/^\+.*/gm)).toEqual(["+++ b/third.txt", "+mine"]);
  await box.succeed(["overnight", "followup", next.id, "A fourth"]);
  expect((await box.run(["overnight", "merge", next.id])).stderr).toMatch(/Its follow-up \w+ is queued/);
});
