import { expect, test } from "bun:test";
import { main } from "../../../bin/overnight.ts";
import type { NightJob } from "../../../lib/features/overnight/job.ts";
import { insertJobs, readJob } from "../../../lib/features/overnight/queue.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { job, trustedRepo } from "./helpers.ts";

const BRANCH = "overnight/fix-abc123";

/** A finished job whose branch changes sum.js and adds two files and a hook. */
async function finishedJob(box: Sandbox, { isOld = false, fields = {} as Partial<NightJob> } = {}) {
  box.write(".gitconfig", "[user]\nname = Ada\nemail = ada@example.com\n[merge]\nautoStash = true\nff = false\n");
  box.write("project/notes.txt", "one\n");
  const git = await trustedRepo(box);
  await git("config", "core.hooksPath", "hooks");
  const base = (await git("rev-parse", "HEAD")).trim();
  const worktree = box.path(".overnight/worktrees/abc123");
  await git("worktree", "add", "-b", BRANCH, worktree);
  for (const name of ["sum.js", "new.js", "out.log"]) box.write(`${worktree}/${name}`, "by the job\n");
  box.write(`${worktree}/hooks/post-merge`, `#!/bin/sh\ntouch ${box.path("hook-ran")}\n`, 0o755);
  await git("-C", worktree, "add", "--force", ".");
  await git("-C", worktree, "commit", "-m", "Fix the sum");
  const commit = (await git("rev-parse", BRANCH)).trim();
  if (!isOld) await git("worktree", "remove", worktree);
  const code = { repo: box.project, branch: BRANCH, worktree };
  const checked = { commit, verdict: "checks pass", code: { ...code, from: "refs/heads/main" } } as const;
  const ctx = contextIn(box);
  insertJobs(ctx, [job("abc123", { status: "done", base, code, diffstat: "x", ...(!isOld && checked), ...fields })]);
  const overnight = async (...args: string[]) => {
    const own = contextIn(box);
    return { code: await main(own, args), text: own.stdout + own.stderr };
  };
  const state = async () => [await git("status", "--porcelain"), await git("diff", "HEAD"), await git("stash", "list")];
  return { git, ctx, overnight, state, worktree, code };
}

test("a merge into a branch that has moved adds nothing but the job's work to the checkout", async () => {
  await using box = new Sandbox();
  const { git, ctx, overnight, state, code } = await finishedJob(box);
  await git("commit", "--allow-empty", "-m", "Meanwhile");
  box.write("project/notes.txt", "staged\n");
  await git("add", ".");
  box.write("project/notes.txt", "edited\n");
  box.write("project/draft.txt", "new\n");
  const before = await state();
  expect((await overnight("diff", "abc123")).text).toContain("+by the job");
  expect((await overnight("merge", "abc123")).text).toContain(`Merged ${BRANCH} into main`);
  expect(await state()).toEqual(before);
  expect([box.read("project/sum.js"), box.exists("hook-ran")]).toEqual(["by the job\n", false]);
  expect(await git("branch")).toBe("* main\n");
  expect(readJob(ctx, "abc123")?.closedAs).toBe("merged");
  expect((await overnight("merge", "abc123")).text).toContain("already merged");
  await git("branch", BRANCH);
  const commit = (await git("rev-parse", BRANCH)).trim();
  insertJobs(ctx, [job("def456", { sessionId: "abc123", status: "done", code, commit })]);
  expect((await overnight("discard", "abc123")).text).toContain("now holds its follow-up");
});

test("a merge changes nothing where it would overwrite an edited, untracked or ignored file, or conflict", async () => {
  await using box = new Sandbox();
  const { git, overnight, state } = await finishedJob(box);
  for (const name of ["sum.js", "new.js", "out.log", "sum.js committed"]) {
    const [file = "", isCommitted] = name.split(" ");
    box.write(`project/${file}`, "mine\n");
    if (isCommitted) await git("commit", "-am", "Mine");
    const before = [await state(), await git("show-ref")];
    expect(await overnight("merge", "abc123")).toEqual({ code: 1, text: expect.stringContaining(file) });
    expect([await state(), await git("show-ref"), box.read(`project/${file}`)]).toEqual([...before, "mine\n"]);
    await git("reset", "--hard");
    await git("clean", "-fx");
  }
});

test("a merge commit has to pass the check", async () => {
  await using box = new Sandbox();
  const { git } = await finishedJob(box);
  await box.succeed(["overnight", "trust", "--check=! ls new.js old.js"]);
  box.write("project/old.js", "");
  await git("add", ".");
  await git("commit", "-m", "Meanwhile");
  const before = await git("show-ref");
  const refused = await box.run(["overnight", "merge", "abc123"]);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("fails the check") });
  expect(await git("show-ref")).toBe(before);
  await git("rm", "old.js");
  await git("commit", "-m", "Make room");
  expect(await box.succeed(["overnight", "merge", "abc123"])).toMatch(/The check passes.*Merged/s);
});

test("--no-check merges without the check", async () => {
  await using box = new Sandbox();
  const { git, overnight } = await finishedJob(box);
  await overnight("trust", "--check=false");
  await git("commit", "--allow-empty", "-m", "Meanwhile");
  expect((await overnight("merge", "abc123", "--no-check")).text).toStartWith("Merged");
});

test("a merge goes to the branch that the job started from, whichever is checked out", async () => {
  await using box = new Sandbox();
  const { git, ctx, overnight, code } = await finishedJob(box);
  await git("switch", "-c", "other");
  insertJobs(ctx, [job("def456", { sessionId: "abc123", parent: "abc123", code })]);
  expect((await overnight("merge", "abc123")).text).toContain("follow-up def456 is queued");
  await overnight("remove", "def456");
  await overnight("merge", "abc123");
  expect([await git("show", "main:sum.js"), box.exists("project/new.js")]).toEqual(["by the job\n", false]);
});

test("discard spares a branch that is checked out, or that the user has committed to", async () => {
  await using box = new Sandbox();
  const { git, overnight } = await finishedJob(box);
  await git("switch", BRANCH);
  expect((await overnight("discard", "abc123")).text).toContain("is checked out");
  await git("commit", "--allow-empty", "-m", "Mine");
  await git("switch", "main");
  expect((await overnight("discard", "abc123")).text).toContain("commits that no job made");
  expect((await overnight("discard", "abc123", "--force")).text).toContain(`git branch ${BRANCH} `);
  expect(await git("branch")).toBe("* main\n");
});

test.each(["merge", "discard"])(
  "%s takes a worktree that 0.1.0 left, and only discard deletes its edits",
  async (verb) => {
    await using box = new Sandbox();
    const { git, worktree } = await finishedJob(box, { isOld: true });
    box.write(`${worktree}/unsaved.js`, "1\n");
    await box.succeed(["overnight", verb, "abc123"]);
    expect([box.exists("project/new.js"), box.exists(`${worktree}/unsaved.js`)]).toEqual(
      Array(2).fill(verb === "merge"),
    );
    await box.succeed(["overnight", "discard", "abc123"]);
    expect([await git("branch"), box.exists(worktree)]).toEqual(["* main\n", false]);
    expect(await git("worktree", "list")).not.toContain("abc123");
  },
);

test("pr opens one pull request, only once gh is signed in and the hook agrees", async () => {
  await using box = new Sandbox();
  const { git, overnight } = await finishedJob(box);
  await git("init", "--bare", "../origin");
  await git("remote", "add", "origin", "../origin");
  box.tools.standIn("gh", "echo 'run: gh auth login' >&2; exit 4");
  expect((await overnight("pr", "abc123")).text).toContain("gh auth login");
  box.tools.standIn("gh", "");
  expect((await overnight("pr", "abc123")).text).toContain("1 commit that you have not pushed");
  await git("push", "--no-verify", "origin", "main");
  box.write("project/hooks/pre-push", "#!/bin/sh\necho 'Found a secret'; exit 1\n", 0o755);
  expect((await overnight("pr", "abc123")).text).toContain("Found a secret");
  expect(await git("ls-remote", "origin", "overnight/*")).toBe("");
  await git("config", "--unset", "core.hooksPath");
  box.tools.standIn("gh", '[ "$2" = create ] && echo https://example.com/pull/1 >"$state/pr"; cat "$state/pr"; true');
  for (const _ of [1, 2]) expect((await overnight("pr", "abc123")).text).toContain("https://example.com/pull/1");
  expect(await git("ls-remote", "origin", "overnight/*")).toMatch(/^\w+\trefs\/heads\/overnight\/fix-abc123\n$/);
  expect(box.tools.calls("gh").filter(([, verb]) => verb === "create")).toEqual([
    ["pr", "create", `--head=${BRANCH}`, "--base=main", "--fill"],
  ]);
});
