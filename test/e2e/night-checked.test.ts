import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { type NightJob, shortId, statusLabel } from "../../lib/features/overnight/job.ts";
import { insertJobs, openJobs, readJob } from "../../lib/features/overnight/queue.ts";
import { add, bash, job as jobWith, play, startRegistry, trustedRepo } from "../features/overnight/helpers.ts";
import { boxWith } from "../features/swap/account-sandbox.ts";
import { CHECKOUT } from "../support/build.ts";

const RUN = ["overnight", "run", "--force"];
const ADA = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"];
const report = (message: string) => `It works.\n\n\`\`\`commit\n${message}\n\`\`\``;

test("a Node repository with husky and a submodule goes from trust to a merged change", async () => {
  await using box = await boxWith({ alice: {} });
  await box.succeed(["cp", "-RL", join(CHECKOUT, "node_modules/husky"), box.path("package")]);
  await box.succeed(["tar", "czf", "husky.tgz", "package"], { cwd: box.home });
  const manifest = box.readJson("package/package.json");
  const versions = { [manifest.version]: { ...manifest, dist: { tarball: "http://packages.test/husky.tgz" } } };
  startRegistry(box, {
    "/husky": JSON.stringify({ name: "husky", versions, "dist-tags": { latest: manifest.version } }),
    "/husky.tgz": Bun.file(box.path("husky.tgz")),
  });
  const git = (...args: string[]) => box.succeed(["git", ...ADA, "-c", "protocol.file.allow=always", ...args]);
  box.write("numbers/two.js", "module.exports = 2;\n");
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Two"]]) await git("-C", "../numbers", ...args);
  await git("init", "--initial-branch=main");
  await git("submodule", "add", box.path("numbers"), "vendor/numbers");
  const scripts = { prepare: "husky", test: "node test.js" };
  box.writeJson("project/package.json", { scripts, devDependencies: { husky: manifest.version } });
  box.write("project/.npmrc", "registry=http://packages.test/\naudit=false\nupdate-notifier=false\n");
  box.write("project/.gitignore", "node_modules\n");
  box.write("project/test.js", 'require("assert").equal(require("./vendor/numbers/two.js"), 2);\n');
  box.write("project/.husky/commit-msg", 'grep -q "^feat: " "$1" || { echo "Start with feat:"; exit 1; }\n');
  await box.succeed(["npm", "install", `--https-proxy=${box.env.HTTP_PROXY}`]);
  await git("add", ".");
  await git("commit", "-m", "feat: start");
  expect(await box.succeed(["overnight", "trust", "--rehearse"])).toMatch(/npm ci.*npm run test.*check passes/s);

  const job = await add(box, "Add four", "--repo", ".");
  const edit =
    "echo 'module.exports = 4;' >four.js; echo .husky | xargs rm -rf; git add -A; git commit --no-verify -m sneaked";
  play(box, bash(edit), report("Add four"), report("feat: add four"));
  await box.succeed(RUN);
  expect(box.service.requests("turn").at(-1)?.prompt).toContain("Start with feat:");
  expect(statusLabel(job())).toBe("checks pass");
  await box.succeed(["overnight", "merge", shortId(job())]);
  expect(await git("log", "--format=%s")).toBe("feat: add four\nfeat: start\n");
  expect(await git("show", "--format=", "--name-only")).toBe("four.js\n");
  await box.succeed(["npm", "test"]);
  expect(box.exists(job().code?.worktree ?? "")).toBe(false);
});

test("a Python repository with a venv goes from trust to a merged change, after a failed check", async () => {
  await using box = await boxWith({ alice: {} });
  const wheel = "two-1.0-py3-none-any.whl";
  box.write("wheel/two.py", "TWO = 2\n");
  box.write("wheel/two-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: two\nVersion: 1.0\n");
  box.write("wheel/two-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
  box.write("wheel/two-1.0.dist-info/RECORD", "");
  await box.succeed(["python3", "-m", "zipfile", "-c", wheel, "two.py", "two-1.0.dist-info"], { cwd: "wheel" });
  startRegistry(box, {
    "/simple/two/": `<a href="/${wheel}">${wheel}</a>`,
    [`/${wheel}`]: Bun.file(box.path("wheel", wheel)),
  });
  box.write("project/requirements.txt", "--index-url http://packages.test/simple\n--trusted-host packages.test\ntwo\n");
  box.write("project/calc.py", "from two import TWO\nFOUR = TWO\n");
  const body = "import calc, unittest\nclass T(unittest.TestCase):\n  def test(self): self.assertEqual(calc.FOUR, 4)\n";
  box.write("project/tests/test_calc.py", body);
  const git = await trustedRepo(box);
  const job = await add(box, "Make the tests pass", "--repo", ".");
  await git("switch", "--create", "experiment");
  await git(...ADA, "commit", "--allow-empty", "-m", "Wild");
  const leak = "sk-ant-oat01-MADEUPMADEUP ghp_madeupmadeupmadeupmadeup";
  play(box, "All tests pass.", bash("echo 'FOUR *= 2' >>calc.py"), `${leak} ${report(`Double it\n\n${leak}`)}`);
  await box.succeed(RUN);
  expect(box.service.requests("turn")[1]?.prompt).toContain("2 != 4");
  expect(statusLabel(job())).toBe("checks pass");
  await git("switch", "main");
  await box.succeed(["overnight", "merge", shortId(job())]);
  expect(await git("log", "--format=%s%b")).toBe("Double it[secret] [secret]\n\nStart\n");
  expect(await git("show", "--format=", "--name-only")).toBe("calc.py\n");
  const stored = await box.run([
    "grep",
    "-rliE",
    "madeupmadeup",
    "--include=*.md",
    "--include=*.html",
    "--include=*.db*",
    box.home,
  ]);
  expect(stored.stdout).toBe("");
});

test("what a hook refuses stays out and is kept, and a follow-up waits until a retry succeeds", async () => {
  await using box = await boxWith({ alice: {} });
  box.write("project/.env.log", "copied\n");
  const git = await trustedRepo(box, "--check=grep copied .env.log", "--copy=.env.log");
  const hook = "#!/bin/sh\n! git diff --cached | grep -q SECRET_KEY || { echo 'A secret!'; exit 1; }\n";
  box.write("project/.git/hooks/pre-commit", hook, 0o755);
  const job = await add(box, "Add settings", "--repo", ".");
  const { worktree = "", branch = "" } = job().code ?? {};
  await box.succeed(["overnight", "followup", shortId(job()), "And more"]);
  play(box, bash("echo SECRET_KEY=made-up >settings"), "Added.");
  expect(await box.succeed(RUN)).toMatch(/1 still queued.*has not succeeded/s);
  expect([statusLabel(job()), box.turns().length]).toEqual(["checks fail", 3]);
  expect(box.read(job().report ?? "")).toMatch(/A secret!.*settings \| 1 \+/s);
  expect([await git("branch"), box.read(`${worktree}/settings`)]).toEqual(["* main\n", "SECRET_KEY=made-up\n"]);
  expect(await git("fsck", "--unreachable")).toBe("");

  await box.succeed(["overnight", "retry", shortId(job())]);
  play(box, bash("echo safe >settings"), report("Add settings"), bash("touch more"), report("Add more"));
  await box.succeed(RUN);
  expect(box.service.requests("turn")[3]?.prompt).toContain("A secret!");
  expect(await git("log", "--format=%s", branch)).toBe("Add more\nAdd settings\nStart\n");
  expect([box.exists(worktree), openJobs(box.ctx)]).toEqual([false, []]);

  await git("switch", branch);
  await box.succeed(["overnight", "followup", shortId(job()), "Once more"]);
  play(box, bash("touch last"), report("Add the last"));
  await box.succeed(RUN);
  expect(await git("branch", "--format=%(subject)", "--list", "overnight/*")).toBe("Add more\nAdd the last\n");
});

test("edits inside a submodule never pass, and a merge keeps what the branch cannot hold", async () => {
  await using box = await boxWith({ alice: {} });
  const git = await trustedRepo(box, "--check=test -e numbers/sum.js");
  await git("clone", "--bare", ".", "../numbers");
  await git("-c", "protocol.file.allow=always", "submodule", "add", box.path("numbers"));
  await git(...ADA, "commit", "-m", "Add numbers");
  const job = await add(box, "Edit it", "--repo", ".");
  play(box, bash("echo mine >numbers/sum.js"), "Edited.");
  await box.succeed(RUN);
  expect([statusLabel(job()), job().problem]).toEqual(["checks fail", expect.stringContaining("submodule numbers")]);
  await box.succeed(["overnight", "retry", shortId(job())]);
  play(box, bash(`git -C numbers ${ADA.join(" ")} commit -am Mine`), "Committed.");
  await box.succeed(RUN);
  expect(await box.succeed(["overnight", "merge", shortId(job())])).toContain("stay in");
  expect(box.read(`${job().code?.worktree}/numbers/sum.js`)).toBe("mine\n");

  await git("reset", "--hard", "main~");
  const rule = await add(box, "Add a rule", "--repo", ".");
  play(box, bash("echo 'mkdir -p .claude/rules; echo tabs >.claude/rules/style.md' >make.sh; sh make.sh"), "Added.");
  await box.succeed(RUN);
  expect(rule().warnings).toEqual([expect.stringContaining(".claude/rules/style.md")]);
  expect(await box.succeed(["overnight", "merge", shortId(rule())])).toContain("stay in");
});

test("each way to end has its state, and a job that throws harms no other", async () => {
  await using box = await boxWith({ alice: {} });
  const git = await trustedRepo(box, "--setup=test ! -e broken || { echo no-such-package; false; }");
  box.write(".overnight/config.toml", "[run]\nmax_attempts = 1\n");
  await git("switch", "--create", "other");
  box.write("project/broken", "");
  await git("add", "broken");
  await git(...ADA, "commit", "-m", "Break");
  await git("switch", "main");
  const blocked = await add(box, "Blocked", "--repo", ".");
  box.write(`${blocked().code?.worktree}/in-the-way`, "");
  const broken = await add(box, "Broken", "--base", "other");
  const jobs = [blocked, broken, await add(box, "Idle", "--repo", "."), await add(box, "Unsure", "--repo", ".")];
  play(box, "Nothing to do.", bash("touch half"), "**NEEDS YOUR ANSWER:** Which database?");
  expect(await box.succeed(RUN)).toContain("1 done, 1 waiting for your answer, 2 failed");
  expect(jobs.map((job) => `${statusLabel(job())} ${job().attempts}`)).toEqual([
    "failed 1",
    "failed 1",
    "no changes 1",
    "needs your answer 1",
  ]);
  expect([broken().problem, await git("branch")]).toEqual([
    expect.stringContaining("no-such-package"),
    "* main\n  other\n",
  ]);
  expect((await box.run(["overnight", "add", "x", "--base", "nowhere"])).stderr).toContain(
    'no branch or commit "nowhere"',
  );
});

test("jobs and worktrees that 0.1.0 left are run, followed up, merged and discarded", async () => {
  await using box = await boxWith({ alice: {} });
  const git = await trustedRepo(box);
  rmSync(box.path(".overnight/profiles.json"));
  const base = (await git("rev-parse", "HEAD")).trim();
  const left = async (id: string, fields: Partial<NightJob>) => {
    const code = { repo: box.project, branch: `overnight/${id}`, worktree: box.path(".overnight/worktrees", id) };
    await git("worktree", "add", code.worktree, "-b", code.branch);
    insertJobs(box.ctx, [jobWith(id, { sessionId: crypto.randomUUID(), code, base, ...fields })]);
    return code.worktree;
  };
  box.write(`${await left("paused", {})}/half.txt`, "half\n");
  box.write(
    `${await left("killed", { status: "running", conclusion: { status: "done", answer: "Did it." } })}/all.txt`,
    "",
  );
  const ended = await left("worked", { status: "done" });
  box.write(`${ended}/out.log`, "kept\n");
  await git("-C", ended, ...ADA, "commit", "--allow-empty", "-m", "Earlier");
  const clean = await left("unused", { status: "done" });
  const unread = await left("unread", { status: "done" });
  box.write(`${unread}/old.txt`, "");
  await git("-C", unread, "add", ".");
  await git("-C", unread, ...ADA, "commit", "-m", "Old");
  await box.succeed(["overnight", "merge", "unread"]);
  const unwanted = await left("unwanted", { status: "done" });
  await box.succeed(["overnight", "discard", "unwanted"]);
  expect([unread, unwanted, "project/old.txt"].map((path) => box.exists(path))).toEqual([false, false, true]);
  await box.succeed(["overnight", "followup", "worked", "Go on"]);
  play(box, bash("echo rest >>half.txt"), "Finished.", bash("cp out.log next.txt"), report("Next"));
  expect(await box.succeed(RUN)).toContain("0 failed, 0 still queued");
  expect([await git("show", "overnight/paused:half.txt"), readJob(box.ctx, "killed")?.verdict]).toEqual([
    "half\nrest\n",
    "unchecked",
  ]);
  expect(await git("log", "--format=%s", "overnight/worked")).toBe("Next\nEarlier\nStart\n");
  await box.succeed(["overnight", "remove", "unused"]);
  expect([box.exists(clean), box.read(`${ended}/out.log`)]).toEqual([false, "kept\n"]);
  expect((await git("worktree", "list")).trim().split("\n")).toHaveLength(1);
  await git("config", "user.name", "Ada");
  await git("config", "user.email", "ada@example.com");
  await box.succeed(["overnight", "merge", "killed"]);
  expect(box.exists("project/all.txt")).toBe(true);
});
