import { expect, test } from "bun:test";
import { readdirSync, rmSync } from "node:fs";
import { updateUsage } from "../../lib/accounts/usage/record.ts";
import { NO_USAGE } from "../../lib/accounts/usage/usage.ts";
import { shortId } from "../../lib/features/overnight/job.ts";
import { countJobs, isBatchRunning, openJobs } from "../../lib/features/overnight/queue.ts";
import { isRunning } from "../../lib/os/processes.ts";
import { newestTranscript } from "../../lib/services/runner/claude.ts";
import { add, bash, configure, trustedRepo, write } from "../features/overnight/helpers.ts";
import { boxWith } from "../features/swap/account-sandbox.ts";
import { askOnce } from "../support/claude.ts";
import { logIn } from "../support/logins.ts";
import { MODES } from "../support/mac.ts";
import { otherMachine, SshClient } from "../support/ssh.ts";
import { waitFor } from "../support/wait.ts";

const topicOf = (text: string) => /topic-\d/.exec(text)?.[0] ?? "";

test.each(MODES)(
  "$mode: six jobs over three accounts, one capped halfway, give six reports and a digest",
  async ({ mac }) => {
    await using box = await boxWith({ alice: {}, bob: {}, carol: {}, work: { plan: "team" } }, { mac });
    configure(box);
    await box.succeed(["overnight", "install"], { env: { OVERKIT_SCHEDULER: "cron" } });
    const typed = await askOnce(box, "/queue --first topic-0 $(touch made) `id`");
    expect(JSON.stringify(typed)).toContain("Queued");
    expect([box.turns(), openJobs(box.ctx)[0]?.prompt]).toEqual([[], "topic-0 $(touch made) `id`"]);
    for (const number of [1, 2, 3, 4, 5]) await add(box, `topic-${number}`);

    const finished: string[] = [];
    const arrived = new Set<string | undefined>();
    let capped = "";
    box.service.script = async ({ account, text }) => {
      arrived.add(account);
      await waitFor(() => arrived.size === 3);
      if (account === "bob") {
        capped = topicOf(text);
        box.seats.bob.cap();
        return { text: "Half of the work.", tools: [bash("true")] };
      }
      box.seats.alice.setUsage({ week: 23 });
      finished.push(topicOf(text));
      return `The answer to ${topicOf(text)}. <script>alert(1)</script>\x1b]0;title\x07`;
    };
    const [entry, ...others] = box.read(box.tools.crontab).trim().split("\n");
    expect(others).toEqual([]);
    await box.succeed(["env", "-i", `HOME=${box.home}`, "/bin/sh", "-c", entry?.replace("* * * * * ", "") ?? ""]);
    await box.notified(/6 done, 0 failed, 0 still queued/);

    expect(finished.sort()).toEqual([0, 1, 2, 3, 4, 5].map((number) => `topic-${number}`));
    expect(box.turns().filter((turn) => /bob|work/.test(turn))).toEqual(["bob 200", "bob 429"]);
    const resumed = box.service.requests("turn").findLast(({ text }) => topicOf(text) === capped);
    expect(resumed?.text).toContain("Half of the work.");
    const { jobs } = JSON.parse(await box.succeed(["overnight", "list", "--json"]));
    const page = box.read(".overnight/results/latest.html");
    for (const { id, prompt, report, attempts, accounts } of jobs) {
      expect([attempts, accounts.length]).toEqual([1, topicOf(prompt) === capped ? 2 : 1]);
      expect(box.read(report)).toContain(`The answer to ${topicOf(prompt)}.`);
      expect(box.read(report)).not.toContain("\x1b");
      expect(box.read(".overnight/results/index.md")).toContain(report.split("/results/")[1]);
      expect(page).toContain(`The answer to ${topicOf(prompt)}.`);
      expect(page).toContain(`overkit queue resume ${shortId({ id })}`);
    }
    expect([jobs.length, page.includes("<script")]).toEqual([6, false]);
    expect(JSON.parse(await box.succeed(["overnight", "status", "--json"])).savedFromExpiry).toBe(3);
    const calls = (...names: string[]) => names.flatMap((name) => box.tools.calls(name));
    expect(calls("systemd-inhibit", "caffeinate")).toHaveLength(1);
    expect(await waitFor(() => calls("xdg-open", "open")[0])).toEqual([box.path(".overnight/results/latest.html")]);
  },
);

test("a research job keeps one web-only conversation", async () => {
  await using box = await boxWith({ alice: {} });
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `touch ${box.path("hooked")}` }] }] };
  box.mergeJson(".claude/settings.json", {
    hooks,
    env: { ANTHROPIC_CUSTOM_HEADERS: "X-Team: birds" },
    permissions: { allow: ["Bash"], deny: ["WebFetch(domain:127.0.0.1)"], defaultMode: "bypassPermissions" },
  });
  const fetching = { name: "WebFetch", input: { url: box.service.proxyEnvironment().HTTP_PROXY, prompt: "Read it" } };
  box.service.script = ({ toolResults }) =>
    toolResults[0] ? "Herons wade." : { tools: [bash(`touch ${box.path("made")}`), fetching] };
  const job = await add(box, "What do herons do?");
  await box.succeed(["overnight", "followup", shortId(job()), "And egrets?"]);
  const env = { ANTHROPIC_API_KEY: box.service.tokens.apiKey(box.seats.alice) };
  const { stdout, stderr } = await box.run(["overnight", "run", "--force"], { env });
  const [first, second, followup] = box.service.requests("turn");
  expect(first?.tools.filter((name) => name !== "DeferredToolPlaceholder").sort()).toEqual(["WebFetch", "WebSearch"]);
  expect(first?.prompt).toContain("Assumptions");
  expect(second?.toolResults).toMatchObject([{ isError: true }, { text: expect.stringContaining("denied") }]);
  expect(first?.headers.get("x-team")).toBe("birds");
  expect([box.exists("made"), box.exists("hooked")]).toEqual([false, false]);
  expect(followup?.text).toMatch(/Herons wade.*And egrets/s);
  expect(stdout).toContain("2 done");
  expect(stderr).toContain("ANTHROPIC_API_KEY is left out");
  expect(first?.token).not.toBe(env.ANTHROPIC_API_KEY);
  expect(await box.succeed(["overnight", "results", shortId(job())])).toContain("Herons wade.");

  box.service.script = ({ text }) => (text.includes("And egrets?") ? "I remember." : "I forget.");
  const resume = ["overnight", "resume", shortId(job()), "--", "--permission-mode=plan", "-p", "Well?"];
  expect(await box.succeed(resume)).toContain("I remember.");

  rmSync(newestTranscript(box.ctx, job().sessionId) ?? "");
  await box.succeed(["overnight", "followup", shortId(job()), "And storks?"]);
  await box.succeed(["overnight", "run", "--force"]);
  expect(box.service.requests("turn").at(-1)?.prompt).toMatch(/What do herons do.*Herons wade.*And storks/s);
});

test.each(MODES)("$mode: a coding job keeps its edits through a limit", async ({ mac }) => {
  await using box = await boxWith({ alice: {} }, { mac });
  const git = await trustedRepo(box);
  configure(box);
  box.write("project/sum.js", "// my own unfinished edit\n");
  const checkout = () => Promise.all([git("status", "--porcelain", "--branch"), git("diff"), git("rev-parse", "HEAD")]);
  const before = await checkout();
  const job = await add(box, "Add a check", "--repo", ".");
  const { worktree = "", branch = "" } = job().code ?? {};
  box.service.script = () => {
    box.seats.alice.cap();
    return {
      tools: [write(`${worktree}/check.sh`, "echo checked | tee out.log\n"), write(box.path("project/new.js"), "")],
    };
  };
  expect(await box.succeed(["overnight", "run"])).toContain("0 done, 0 failed, 1 still queued");
  expect(job()).toMatchObject({ status: "queued", attempts: 0, problem: expect.stringContaining("limit") });
  expect(box.exists(`${worktree}/check.sh`)).toBe(true);

  box.seats.alice.setUsage({ fiveHour: 0 });
  await box.succeed(["cswap", "unblock", "alice"]);
  box.recordUsage("alice");
  const tools = [bash("sh check.sh"), bash("git branch stray")];
  let calls = 0;
  box.service.script = () => (calls++ === 0 ? { tools } : "I added check.sh.");
  await box.succeed(["overnight", "run"]);
  const results = box.service.requests("turn").at(-1)?.toolResults;
  expect(results).toMatchObject([{ isError: false, text: expect.stringContaining("checked") }, { isError: false }]);
  expect(await git("show", `${branch}:check.sh`)).toContain("echo checked");
  expect(await git("log", "-1", "--format=%s", branch)).toBe("Add a check\n");
  expect(await git("branch", "--list", "stray")).toBe("");
  for (const path of [job().report ?? "", ".overnight/results/latest.html"]) {
    expect(box.read(path)).toMatch(/unchecked.*check\.sh \| 1 \+/s);
  }
  expect([await checkout(), box.read(`${worktree}/out.log`)]).toEqual([before, "checked\n"]);
});

test("a runner killed at any stage loses no job or result", async () => {
  await using box = await boxWith({ alice: {} });
  const git = await trustedRepo(box);
  configure(box);
  const job = await add(box, "Write the notes", "--repo", box.project);
  const { worktree = "", branch = "" } = job().code ?? {};
  const run = ["overnight", "run", "--force"];
  // The runner is the parent of each git that it starts.
  const killAfterGit = async (step: string) => {
    box.tools.standIn("git", `${Bun.which("git")} "$@" || exit\ncase "$*" in *"${step}"*) kill -9 $PPID ;; esac`);
    expect((await box.run(run)).stdout).toBe("");
    box.tools.link("git", Bun.which("git") ?? "");
  };
  await killAfterGit("clone --quiet");
  await killAfterGit("config core.excludesFile");

  box.service.script = () => ({ tools: [write(`${worktree}/notes.txt`, "First\n"), bash("sleep 600")] });
  const runner = box.start(run);
  await waitFor(() => box.exists(`${worktree}/notes.txt`));
  expect(await box.succeed(run)).toContain("Another batch is running");
  const client = job().client?.group.id ?? 0;
  runner.kill("SIGKILL");
  await runner.result();
  expect([job().status, isRunning(client)]).toEqual(["running", true]);

  box.service.script = () => "The notes are written.";
  await killAfterGit(".bundle refs/overkit/result");
  expect(isRunning(client)).toBe(false);
  await killAfterGit(":refs/heads/overnight");
  await killAfterGit("--git-path worktrees");
  expect(await box.succeed(run)).toContain("1 done");
  expect(box.turns()).toEqual(["alice 200", "alice 200"]);
  expect(job()).toMatchObject({ status: "done", attempts: 1, diffstat: expect.stringContaining("notes.txt") });
  expect(box.read(job().report ?? "")).toContain("The notes are written.");
  expect(await git("log", "--format=%s", branch)).toBe("Write the notes\nStart\n");
  expect(box.read(".overnight/results/index.md").match(/Write the notes/g)).toHaveLength(1);
  expect(readdirSync(box.path(".overnight/clones"))).toEqual([]);
  await git("switch", branch);
});

test("with usage unknown, the first reply's figures end the batch", async () => {
  await using box = await boxWith({ alice: {} });
  // With its usage unknown, a job might open a 5-hour window, which has to end in time.
  configure(box, `ready_by = "${new Date(Date.now() + 8 * 3_600_000).toISOString().slice(11, 16)}"`);
  box.seats.alice.setUsage({ fiveHour: 45 });
  const probe = { startedAt: Date.now() - 120_000, failures: 3 };
  updateUsage(box.ctx, box.account("alice").id, () => ({ ...NO_USAGE, probe }));
  for (const prompt of ["one", "two"]) await add(box, prompt);
  expect(await box.succeed(["overnight", "run"])).toMatch(/1 done, 0 failed, 1 still queued.*alice: 5h at 45%/s);
});

test("an account's billing or login problem is not charged to the job", async () => {
  await using box = await boxWith({ alice: {}, bob: {} });
  configure(box);
  box.seats.alice.extraUsage = { used: 0, limit: null };
  box.seats.alice.cap();
  box.service.tokens.revoke(box.seats.bob);
  for (const prompt of ["one", "two", "three"]) await add(box, prompt);
  await box.succeed(["overnight", "run"]);
  expect(box.turns().filter((turn) => turn.endsWith("200"))).toEqual(["alice 200"]);
  expect(openJobs(box.ctx).map(({ attempts }) => attempts)).toEqual([0, 0]);
});

test("a job that keeps timing out fails until it is retried", async () => {
  await using box = await boxWith({ alice: {} });
  configure(box, "[run]\njob_timeout_minutes = 0.01");
  box.tools.standIn("claude", "exec sleep 600");
  const job = await add(box, "Slow");
  expect(await box.succeed(["overnight", "run"])).toContain("0 done, 1 failed");
  expect([job().attempts, box.tools.calls("claude").length]).toEqual([2, 2]);
  expect(box.read(job().report ?? "")).toContain("It ran out of time.");

  configure(box);
  await box.succeed(["overnight", "retry", shortId(job())]);
  const runner = box.start(["overnight", "run"]);
  const client = await waitFor(() => job().client);
  await box.succeed(["overnight", "remove", job().id]);
  expect((await runner.result()).code).toBe(0);
  expect([isRunning(client.group.id), await isBatchRunning(box.ctx), openJobs(box.ctx)]).toEqual([false, false, []]);
});

test("another machine's queue works over ssh", async () => {
  await using box = await boxWith({ alice: {} });
  const mini = await otherMachine(new SshClient(box), "mini");
  await box.succeed(["fleet", "add", "mini"]);
  const prompt = '-it\'s "odd" $(touch made)\n`id`';
  const queue = ["overnight", "add", "--on", "mini", "--", prompt];
  expect((await box.run(queue)).stderr).toContain("No account there is in the pool");
  logIn(mini.box, box.service.addAccount("bob"));
  await mini.box.succeed(["cswap", "add"]);
  expect(await box.succeed(queue)).toStartWith("mini: Queued");
  const { jobs } = JSON.parse(await box.succeed(["overnight", "list", "--on", "mini", "--json"]));
  expect([jobs, countJobs(box.ctx).queued]).toMatchObject([[{ prompt, status: "queued" }], 0]);
  await mini.box.succeed(["overnight", "run", "--force"]);
  expect(await box.succeed(["overnight", "results", shortId(jobs[0]), "--on", "mini"])).toContain("Reply from bob.");
  expect(await box.succeed(["overnight", "list", "--on", "mini"])).toContain("done");
  expect([mini.commands().join().includes("odd"), mini.box.exists("made")]).toEqual([false, false]);
});
