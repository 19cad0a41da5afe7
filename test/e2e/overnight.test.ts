import { expect, test } from "bun:test";
import { readdirSync, rmSync } from "node:fs";
import { updateUsage } from "../../lib/accounts/usage/record.ts";
import { NO_USAGE } from "../../lib/accounts/usage/usage.ts";
import { shortId } from "../../lib/features/overnight/job.ts";
import { countJobs, isBatchRunning, openJobs } from "../../lib/features/overnight/queue.ts";
import { isRunning } from "../../lib/os/processes.ts";
import { newestTranscript } from "../../lib/services/runner/claude.ts";
import { add, bash, configure, trustedRepo, write } from "../features/overnight/helpers.ts";
import { deskWith } from "../features/swap/account-sandbox.ts";
import { askOnce } from "../support/claude.ts";
import { logIn } from "../support/logins.ts";
import { MODES } from "../support/mac.ts";
import { otherMachine, SshClient } from "../support/ssh.ts";
import { waitFor } from "../support/wait.ts";

const topicOf = (text: string) => /topic-\d/.exec(text)?.[0] ?? "";

test.each(MODES)(
  "$mode: six jobs over three accounts, one capped halfway, give six reports and a digest",
  async ({ mac }) => {
    await using desk = await deskWith({ alice: {}, bob: {}, carol: {}, work: { plan: "team" } }, { mac });
    configure(desk);
    await desk.succeed(["overnight", "install"], { env: { OVERKIT_SCHEDULER: "cron" } });
    const typed = await askOnce(desk, "/queue --first topic-0 $(touch made) `id`");
    expect(JSON.stringify(typed)).toContain("Queued");
    expect([desk.turns(), openJobs(desk.ctx)[0]?.prompt]).toEqual([[], "topic-0 $(touch made) `id`"]);
    for (const number of [1, 2, 3, 4, 5]) await add(desk, `topic-${number}`);

    const finished: string[] = [];
    const arrived = new Set<string | undefined>();
    let capped = "";
    desk.service.script = async ({ account, text }) => {
      arrived.add(account);
      await waitFor(() => arrived.size === 3);
      if (account === "bob") {
        capped = topicOf(text);
        desk.seats.bob.cap();
        return { text: "Half of the work.", tools: [bash("true")] };
      }
      desk.seats.alice.setUsage({ week: 23 });
      finished.push(topicOf(text));
      return `The answer to ${topicOf(text)}. <script>alert(1)</script>\x1b]0;title\x07`;
    };
    const [entry, ...others] = desk.read(desk.tools.crontab).trim().split("\n");
    expect(others).toEqual([]);
    await desk.succeed(["env", "-i", `HOME=${desk.home}`, "/bin/sh", "-c", entry?.replace("* * * * * ", "") ?? ""]);
    await desk.notified(/6 done, 0 failed, 0 still queued/);

    expect(finished.sort()).toEqual([0, 1, 2, 3, 4, 5].map((number) => `topic-${number}`));
    expect(desk.turns().filter((turn) => /bob|work/.test(turn))).toEqual(["bob 200", "bob 429"]);
    const resumed = desk.service.requests("turn").findLast(({ text }) => topicOf(text) === capped);
    expect(resumed?.text).toContain("Half of the work.");
    const { jobs } = JSON.parse(await desk.succeed(["overnight", "list", "--json"]));
    const page = desk.read(".overnight/results/latest.html");
    for (const { id, prompt, report, attempts, accounts } of jobs) {
      expect([attempts, accounts.length]).toEqual([1, topicOf(prompt) === capped ? 2 : 1]);
      expect(desk.read(report)).toContain(`The answer to ${topicOf(prompt)}.`);
      expect(desk.read(report)).not.toContain("\x1b");
      expect(desk.read(".overnight/results/index.md")).toContain(report.split("/results/")[1]);
      expect(page).toContain(`The answer to ${topicOf(prompt)}.`);
      expect(page).toContain(`overkit queue resume ${shortId({ id })}`);
    }
    expect([jobs.length, page.includes("<script")]).toEqual([6, false]);
    expect(JSON.parse(await desk.succeed(["overnight", "status", "--json"])).savedFromExpiry).toBe(3);
    const calls = (...names: string[]) => names.flatMap((name) => desk.tools.calls(name));
    expect(calls("systemd-inhibit", "caffeinate")).toHaveLength(1);
    expect(await waitFor(() => calls("xdg-open", "open")[0])).toEqual([desk.path(".overnight/results/latest.html")]);
  },
  120_000,
);

test("a research job keeps one web-only conversation", async () => {
  await using desk = await deskWith({ alice: {} });
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `touch ${desk.path("hooked")}` }] }] };
  desk.mergeJson(".claude/settings.json", {
    hooks,
    env: { ANTHROPIC_CUSTOM_HEADERS: "X-Team: birds" },
    permissions: { allow: ["Bash"], deny: ["WebFetch(domain:127.0.0.1)"], defaultMode: "bypassPermissions" },
  });
  const fetching = { name: "WebFetch", input: { url: desk.service.proxyEnvironment().HTTP_PROXY, prompt: "Read it" } };
  desk.service.script = ({ toolResults }) =>
    toolResults[0] ? "Herons wade." : { tools: [bash(`touch ${desk.path("made")}`), fetching] };
  const job = await add(desk, "What do herons do?");
  await desk.succeed(["overnight", "followup", shortId(job()), "And egrets?"]);
  const env = { ANTHROPIC_API_KEY: desk.service.tokens.apiKey(desk.seats.alice) };
  const { stdout, stderr } = await desk.run(["overnight", "run", "--force"], { env });
  const [first, second, followup] = desk.service.requests("turn");
  expect(first?.tools.filter((name) => name !== "DeferredToolPlaceholder").sort()).toEqual(["WebFetch", "WebSearch"]);
  expect(first?.prompt).toContain("Assumptions");
  expect(second?.toolResults).toMatchObject([{ isError: true }, { text: expect.stringContaining("denied") }]);
  expect(first?.headers.get("x-team")).toBe("birds");
  expect([desk.exists("made"), desk.exists("hooked")]).toEqual([false, false]);
  expect(followup?.text).toMatch(/Herons wade.*And egrets/s);
  expect(stdout).toContain("2 done");
  expect(stderr).toContain("ANTHROPIC_API_KEY is left out");
  expect(first?.token).not.toBe(env.ANTHROPIC_API_KEY);
  expect(await desk.succeed(["overnight", "results", shortId(job())])).toContain("Herons wade.");

  desk.service.script = ({ text }) => (text.includes("And egrets?") ? "I remember." : "I forget.");
  const resume = ["overnight", "resume", shortId(job()), "--", "--permission-mode=plan", "-p", "Well?"];
  expect(await desk.succeed(resume)).toContain("I remember.");

  rmSync(newestTranscript(desk.ctx, job().sessionId) ?? "");
  await desk.succeed(["overnight", "followup", shortId(job()), "And storks?"]);
  await desk.succeed(["overnight", "run", "--force"]);
  expect(desk.service.requests("turn").at(-1)?.prompt).toMatch(/What do herons do.*Herons wade.*And storks/s);
});

test.each(MODES)("$mode: a coding job keeps its edits through a limit", async ({ mac }) => {
  await using desk = await deskWith({ alice: {} }, { mac });
  const git = await trustedRepo(desk);
  configure(desk);
  desk.write("project/sum.js", "// my own unfinished edit\n");
  const checkout = () => Promise.all([git("status", "--porcelain", "--branch"), git("diff"), git("rev-parse", "HEAD")]);
  const before = await checkout();
  const job = await add(desk, "Add a check", "--repo", ".");
  const { worktree = "", branch = "" } = job().code ?? {};
  desk.service.script = () => {
    desk.seats.alice.cap();
    return {
      tools: [write(`${worktree}/check.sh`, "echo checked | tee out.log\n"), write(desk.path("project/new.js"), "")],
    };
  };
  expect(await desk.succeed(["overnight", "run"])).toContain("0 done, 0 failed, 1 still queued");
  expect(job()).toMatchObject({ status: "queued", attempts: 0, problem: expect.stringContaining("limit") });
  expect(desk.exists(`${worktree}/check.sh`)).toBe(true);

  desk.seats.alice.setUsage({ fiveHour: 0 });
  await desk.succeed(["cswap", "unblock", "alice"]);
  desk.recordUsage("alice");
  const tools = [bash("sh check.sh"), bash("git branch stray")];
  let calls = 0;
  desk.service.script = () => (calls++ === 0 ? { tools } : "I added check.sh.");
  await desk.succeed(["overnight", "run"]);
  const results = desk.service.requests("turn").at(-1)?.toolResults;
  expect(results).toMatchObject([{ isError: false, text: expect.stringContaining("checked") }, { isError: false }]);
  expect(await git("show", `${branch}:check.sh`)).toContain("echo checked");
  expect(await git("log", "-1", "--format=%s", branch)).toBe("Add a check\n");
  expect(await git("branch", "--list", "stray")).toBe("");
  for (const path of [job().report ?? "", ".overnight/results/latest.html"]) {
    expect(desk.read(path)).toMatch(/unchecked.*check\.sh \| 1 \+/s);
  }
  expect([await checkout(), desk.read(`${worktree}/out.log`)]).toEqual([before, "checked\n"]);
});

test("a runner killed at any stage loses no job or result", async () => {
  await using desk = await deskWith({ alice: {} });
  const git = await trustedRepo(desk);
  configure(desk);
  const job = await add(desk, "Write the notes", "--repo", desk.project);
  const { worktree = "", branch = "" } = job().code ?? {};
  const run = ["overnight", "run", "--force"];
  // The runner is the parent of each git that it starts.
  const killAfterGit = async (step: string) => {
    desk.tools.standIn("git", `${Bun.which("git")} "$@" || exit\ncase "$*" in *"${step}"*) kill -9 $PPID ;; esac`);
    expect((await desk.run(run)).stdout).toBe("");
    desk.tools.link("git", Bun.which("git") ?? "");
  };
  await killAfterGit("clone --quiet");
  await killAfterGit("config core.excludesFile");

  desk.service.script = () => ({ tools: [write(`${worktree}/notes.txt`, "First\n"), bash("sleep 600")] });
  const runner = desk.start(run);
  await waitFor(() => desk.exists(`${worktree}/notes.txt`));
  expect(await desk.succeed(run)).toContain("Another batch is running");
  const client = job().client?.group.id ?? 0;
  runner.kill("SIGKILL");
  await runner.result();
  expect([job().status, isRunning(client)]).toEqual(["running", true]);

  desk.service.script = () => "The notes are written.";
  await killAfterGit(".bundle refs/overkit/result");
  expect(isRunning(client)).toBe(false);
  await killAfterGit(":refs/heads/overnight");
  await killAfterGit("--git-path worktrees");
  expect(await desk.succeed(run)).toContain("1 done");
  expect(desk.turns()).toEqual(["alice 200", "alice 200"]);
  expect(job()).toMatchObject({ status: "done", attempts: 1, diffstat: expect.stringContaining("notes.txt") });
  expect(desk.read(job().report ?? "")).toContain("The notes are written.");
  expect(await git("log", "--format=%s", branch)).toBe("Write the notes\nStart\n");
  expect(desk.read(".overnight/results/index.md").match(/Write the notes/g)).toHaveLength(1);
  expect(readdirSync(desk.path(".overnight/clones"))).toEqual([]);
  await git("switch", branch);
});

test("with usage unknown, the first reply's figures end the batch", async () => {
  await using desk = await deskWith({ alice: {} });
  // With its usage unknown, a job might open a 5-hour window, which has to end in time.
  configure(desk, `ready_by = "${new Date(Date.now() + 8 * 3_600_000).toISOString().slice(11, 16)}"`);
  desk.seats.alice.setUsage({ fiveHour: 45 });
  const probe = { startedAt: Date.now() - 120_000, failures: 3 };
  updateUsage(desk.ctx, desk.account("alice").id, () => ({ ...NO_USAGE, probe }));
  for (const prompt of ["one", "two"]) await add(desk, prompt);
  expect(await desk.succeed(["overnight", "run"])).toMatch(/1 done, 0 failed, 1 still queued.*alice: 5h at 45%/s);
});

test("an account's billing or login problem is not charged to the job", async () => {
  await using desk = await deskWith({ alice: {}, bob: {} });
  configure(desk);
  desk.seats.alice.extraUsage = { used: 0, limit: null };
  desk.seats.alice.cap();
  desk.service.tokens.revoke(desk.seats.bob);
  for (const prompt of ["one", "two", "three"]) await add(desk, prompt);
  await desk.succeed(["overnight", "run"]);
  expect(desk.turns().filter((turn) => turn.endsWith("200"))).toEqual(["alice 200"]);
  expect(openJobs(desk.ctx).map(({ attempts }) => attempts)).toEqual([0, 0]);
});

test("a job that keeps timing out fails until it is retried", async () => {
  await using desk = await deskWith({ alice: {} });
  configure(desk, "[run]\njob_timeout_minutes = 0.01");
  desk.tools.standIn("claude", "exec sleep 600");
  const job = await add(desk, "Slow");
  expect(await desk.succeed(["overnight", "run"])).toContain("0 done, 1 failed");
  expect([job().attempts, desk.tools.calls("claude").length]).toEqual([2, 2]);
  expect(desk.read(job().report ?? "")).toContain("It ran out of time.");

  configure(desk);
  await desk.succeed(["overnight", "retry", shortId(job())]);
  const runner = desk.start(["overnight", "run"]);
  const client = await waitFor(() => job().client);
  await desk.succeed(["overnight", "remove", job().id]);
  expect((await runner.result()).code).toBe(0);
  expect([isRunning(client.group.id), await isBatchRunning(desk.ctx), openJobs(desk.ctx)]).toEqual([false, false, []]);
});

test("another machine's queue works over ssh", async () => {
  await using desk = await deskWith({ alice: {} });
  const mini = await otherMachine(new SshClient(desk), "mini");
  await desk.succeed(["fleet", "add", "mini"]);
  const prompt = '-it\'s "odd" $(touch made)\n`id`';
  const queue = ["overnight", "add", "--on", "mini", "--", prompt];
  expect((await desk.run(queue)).stderr).toContain("No account there is in the pool");
  logIn(mini.box, desk.service.addAccount("bob"));
  await mini.box.succeed(["cswap", "add"]);
  expect(await desk.succeed(queue)).toStartWith("mini: Queued");
  const { jobs } = JSON.parse(await desk.succeed(["overnight", "list", "--on", "mini", "--json"]));
  expect([jobs, countJobs(desk.ctx).queued]).toMatchObject([[{ prompt, status: "queued" }], 0]);
  await mini.box.succeed(["overnight", "run", "--force"]);
  expect(await desk.succeed(["overnight", "results", shortId(jobs[0]), "--on", "mini"])).toContain("Reply from bob.");
  expect(await desk.succeed(["overnight", "list", "--on", "mini"])).toContain("done");
  expect([mini.commands().join().includes("odd"), mini.box.exists("made")]).toEqual([false, false]);
});
