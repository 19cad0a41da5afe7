import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { type NightJob, shortId, statusLabel } from "../../lib/features/overnight/job.ts";
import { insertJobs, openJobs, readJob } from "../../lib/features/overnight/queue.ts";
import { add, bash, job as jobWith, play, startRegistry, trustedRepo } from "../features/overnight/helpers.ts";
import { deskWith } from "../features/swap/account-sandbox.ts";
import { CHECKOUT } from "../support/build.ts";

const RUN = ["overnight", "run", "--force"];
const ADA = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"];
const report = (message: string) => `It works.\n\n\`\`\`commit\n${message}\n\`\`\``;

test("a Node repository with husky and a submodule goes from trust to a merged change", async () => {
  await using desk = await deskWith({ alice: {} });
  await desk.succeed(["cp", "-RL", join(CHECKOUT, "node_modules/husky"), desk.path("package")]);
  await desk.succeed(["tar", "czf", "husky.tgz", "package"], { cwd: desk.home });
  const manifest = desk.readJson("package/package.json");
  const versions = { [manifest.version]: { ...manifest, dist: { tarball: "http://packages.test/husky.tgz" } } };
  startRegistry(desk, {
    "/husky": JSON.stringify({ name: "husky", versions, "dist-tags": { latest: manifest.version } }),
    "/husky.tgz": Bun.file(desk.path("husky.tgz")),
  });
  const git = (...args: string[]) => desk.succeed(["git", ...ADA, "-c", "protocol.file.allow=always", ...args]);
  desk.write("numbers/two.js", "module.exports = 2;\n");
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Two"]]) await git("-C", "../numbers", ...args);
  await git("init", "--initial-branch=main");
  await git("submodule", "add", desk.path("numbers"), "vendor/numbers");
  const scripts = { prepare: "husky", test: "node test.js" };
  desk.writeJson("project/package.json", { scripts, devDependencies: { husky: manifest.version } });
  desk.write("project/.npmrc", "registry=http://packages.test/\naudit=false\nupdate-notifier=false\n");
  desk.write("project/.gitignore", "node_modules\n");
  desk.write("project/test.js", 'require("assert").equal(require("./vendor/numbers/two.js"), 2);\n');
  desk.write("project/.husky/commit-msg", 'grep -q "^feat: " "$1" || { echo "Start with feat:"; exit 1; }\n');
  await desk.succeed(["npm", "install", `--https-proxy=${desk.env.HTTP_PROXY}`]);
  await git("add", ".");
  await git("commit", "-m", "feat: start");
  expect(await desk.succeed(["overnight", "trust", "--rehearse"])).toMatch(/npm ci.*npm run test.*check passes/s);

  const job = await add(desk, "Add four", "--repo", ".");
  const edit =
    "echo 'module.exports = 4;' >four.js; echo .husky | xargs rm -rf; git add -A; git commit --no-verify -m sneaked";
  play(desk, bash(edit), report("Add four"), report("feat: add four"));
  await desk.succeed(RUN);
  expect(desk.service.requests("turn").at(-1)?.prompt).toContain("Start with feat:");
  expect(statusLabel(job())).toBe("checks pass");
  await desk.succeed(["overnight", "merge", shortId(job())]);
  expect(await git("log", "--format=%s")).toBe("feat: add four\nfeat: start\n");
  expect(await git("show", "--format=", "--name-only")).toBe("four.js\n");
  await desk.succeed(["npm", "test"]);
  expect(desk.exists(job().code?.worktree ?? "")).toBe(false);
});

test("a Python repository with a venv goes from trust to a merged change, after a failed check", async () => {
  await using desk = await deskWith({ alice: {} });
  const wheel = "two-1.0-py3-none-any.whl";
  desk.write("wheel/two.py", "TWO = 2\n");
  desk.write("wheel/two-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: two\nVersion: 1.0\n");
  desk.write("wheel/two-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
  desk.write("wheel/two-1.0.dist-info/RECORD", "");
  await desk.succeed(["python3", "-m", "zipfile", "-c", wheel, "two.py", "two-1.0.dist-info"], { cwd: "wheel" });
  startRegistry(desk, {
    "/simple/two/": `<a href="/${wheel}">${wheel}</a>`,
    [`/${wheel}`]: Bun.file(desk.path("wheel", wheel)),
  });
  desk.write(
    "project/requirements.txt",
    "--index-url http://packages.test/simple\n--trusted-host packages.test\ntwo\n",
  );
  desk.write("project/calc.py", "from two import TWO\nFOUR = TWO\n");
  const body = "import calc, unittest\nclass T(unittest.TestCase):\n  def test(self): self.assertEqual(calc.FOUR, 4)\n";
  desk.write("project/tests/test_calc.py", body);
  const git = await trustedRepo(desk);
  const job = await add(desk, "Make the tests pass", "--repo", ".");
  await git("switch", "--create", "experiment");
  await git(...ADA, "commit", "--allow-empty", "-m", "Wild");
  const leak = "sk-ant-oat01-MADEUPMADEUP ghp_madeupmadeupmadeupmadeup";
  play(desk, "All tests pass.", bash("echo 'FOUR *= 2' >>calc.py"), `${leak} ${report(`Double it\n\n${leak}`)}`);
  await desk.succeed(RUN);
  expect(desk.service.requests("turn")[1]?.prompt).toContain("2 != 4");
  expect(statusLabel(job())).toBe("checks pass");
  await git("switch", "main");
  await desk.succeed(["overnight", "merge", shortId(job())]);
  expect(await git("log", "--format=%s%b")).toBe("Double it[secret] [secret]\n\nStart\n");
  expect(await git("show", "--format=", "--name-only")).toBe("calc.py\n");
  const stored = await desk.run([
    "grep",
    "-rliE",
    "madeupmadeup",
    "--include=*.md",
    "--include=*.html",
    "--include=*.db*",
    desk.home,
  ]);
  expect(stored.stdout).toBe("");
});

test("what a hook refuses stays out and is kept, and a follow-up waits until a retry succeeds", async () => {
  await using desk = await deskWith({ alice: {} });
  desk.write("project/.env.log", "copied\n");
  const git = await trustedRepo(desk, "--check=grep copied .env.log", "--copy=.env.log");
  const hook = "#!/bin/sh\n! git diff --cached | grep -q SECRET_KEY || { echo 'A secret!'; exit 1; }\n";
  desk.write("project/.git/hooks/pre-commit", hook, 0o755);
  const job = await add(desk, "Add settings", "--repo", ".");
  const { worktree = "", branch = "" } = job().code ?? {};
  await desk.succeed(["overnight", "followup", shortId(job()), "And more"]);
  play(desk, bash("echo SECRET_KEY=made-up >settings"), "Added.");
  expect(await desk.succeed(RUN)).toMatch(/1 still queued.*has not succeeded/s);
  expect([statusLabel(job()), desk.turns().length]).toEqual(["checks fail", 3]);
  expect(desk.read(job().report ?? "")).toMatch(/A secret!.*settings \| 1 \+/s);
  expect([await git("branch"), desk.read(`${worktree}/settings`)]).toEqual(["* main\n", "SECRET_KEY=made-up\n"]);
  expect(await git("fsck", "--unreachable")).toBe("");

  await desk.succeed(["overnight", "retry", shortId(job())]);
  play(desk, bash("echo safe >settings"), report("Add settings"), bash("touch more"), report("Add more"));
  await desk.succeed(RUN);
  expect(desk.service.requests("turn")[3]?.prompt).toContain("A secret!");
  expect(await git("log", "--format=%s", branch)).toBe("Add more\nAdd settings\nStart\n");
  expect([desk.exists(worktree), openJobs(desk.ctx)]).toEqual([false, []]);

  await git("switch", branch);
  await desk.succeed(["overnight", "followup", shortId(job()), "Once more"]);
  play(desk, bash("touch last"), report("Add the last"));
  await desk.succeed(RUN);
  expect(await git("branch", "--format=%(subject)", "--list", "overnight/*")).toBe("Add more\nAdd the last\n");
});

test("edits inside a submodule never pass, and a merge keeps what the branch cannot hold", async () => {
  await using desk = await deskWith({ alice: {} });
  const git = await trustedRepo(desk, "--check=test -e numbers/sum.js");
  await git("clone", "--bare", ".", "../numbers");
  await git("-c", "protocol.file.allow=always", "submodule", "add", desk.path("numbers"));
  await git(...ADA, "commit", "-m", "Add numbers");
  const job = await add(desk, "Edit it", "--repo", ".");
  play(desk, bash("echo mine >numbers/sum.js"), "Edited.");
  await desk.succeed(RUN);
  expect([statusLabel(job()), job().problem]).toEqual(["checks fail", expect.stringContaining("submodule numbers")]);
  await desk.succeed(["overnight", "retry", shortId(job())]);
  play(desk, bash(`git -C numbers ${ADA.join(" ")} commit -am Mine`), "Committed.");
  await desk.succeed(RUN);
  expect(await desk.succeed(["overnight", "merge", shortId(job())])).toContain("stay in");
  expect(desk.read(`${job().code?.worktree}/numbers/sum.js`)).toBe("mine\n");

  await git("reset", "--hard", "main~");
  const rule = await add(desk, "Add a rule", "--repo", ".");
  play(desk, bash("echo 'mkdir -p .claude/rules; echo tabs >.claude/rules/style.md' >make.sh; sh make.sh"), "Added.");
  await desk.succeed(RUN);
  expect(rule().warnings).toEqual([expect.stringContaining(".claude/rules/style.md")]);
  expect(await desk.succeed(["overnight", "merge", shortId(rule())])).toContain("stay in");
});

test("each way to end has its state, and a job that throws harms no other", async () => {
  await using desk = await deskWith({ alice: {} });
  const git = await trustedRepo(desk, "--setup=test ! -e broken || { echo no-such-package; false; }");
  desk.write(".overnight/config.toml", "[run]\nmax_attempts = 1\n");
  await git("switch", "--create", "other");
  desk.write("project/broken", "");
  await git("add", "broken");
  await git(...ADA, "commit", "-m", "Break");
  await git("switch", "main");
  const blocked = await add(desk, "Blocked", "--repo", ".");
  desk.write(`${blocked().code?.worktree}/in-the-way`, "");
  const broken = await add(desk, "Broken", "--base", "other");
  const jobs = [blocked, broken, await add(desk, "Idle", "--repo", "."), await add(desk, "Unsure", "--repo", ".")];
  play(desk, "Nothing to do.", bash("touch half"), "**NEEDS YOUR ANSWER:** Which database?");
  expect(await desk.succeed(RUN)).toContain("1 done, 1 waiting for your answer, 2 failed");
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
  expect((await desk.run(["overnight", "add", "x", "--base", "nowhere"])).stderr).toContain(
    'no branch or commit "nowhere"',
  );
});

test("jobs and worktrees that 0.1.0 left are run, followed up, merged and discarded", async () => {
  await using desk = await deskWith({ alice: {} });
  const git = await trustedRepo(desk);
  rmSync(desk.path(".overnight/profiles.json"));
  const base = (await git("rev-parse", "HEAD")).trim();
  const left = async (id: string, fields: Partial<NightJob>) => {
    const code = { repo: desk.project, branch: `overnight/${id}`, worktree: desk.path(".overnight/worktrees", id) };
    await git("worktree", "add", code.worktree, "-b", code.branch);
    insertJobs(desk.ctx, [jobWith(id, { sessionId: crypto.randomUUID(), code, base, ...fields })]);
    return code.worktree;
  };
  desk.write(`${await left("paused", {})}/half.txt`, "half\n");
  desk.write(
    `${await left("killed", { status: "running", conclusion: { status: "done", answer: "Did it." } })}/all.txt`,
    "",
  );
  const ended = await left("worked", { status: "done" });
  desk.write(`${ended}/out.log`, "kept\n");
  await git("-C", ended, ...ADA, "commit", "--allow-empty", "-m", "Earlier");
  const clean = await left("unused", { status: "done" });
  const unread = await left("unread", { status: "done" });
  desk.write(`${unread}/old.txt`, "");
  await git("-C", unread, "add", ".");
  await git("-C", unread, ...ADA, "commit", "-m", "Old");
  await desk.succeed(["overnight", "merge", "unread"]);
  const unwanted = await left("unwanted", { status: "done" });
  await desk.succeed(["overnight", "discard", "unwanted"]);
  expect([unread, unwanted, "project/old.txt"].map((path) => desk.exists(path))).toEqual([false, false, true]);
  await desk.succeed(["overnight", "followup", "worked", "Go on"]);
  play(desk, bash("echo rest >>half.txt"), "Finished.", bash("cp out.log next.txt"), report("Next"));
  expect(await desk.succeed(RUN)).toContain("0 failed, 0 still queued");
  expect([await git("show", "overnight/paused:half.txt"), readJob(desk.ctx, "killed")?.verdict]).toEqual([
    "half\nrest\n",
    "unchecked",
  ]);
  expect(await git("log", "--format=%s", "overnight/worked")).toBe("Next\nEarlier\nStart\n");
  await desk.succeed(["overnight", "remove", "unused"]);
  expect([desk.exists(clean), desk.read(`${ended}/out.log`)]).toEqual([false, "kept\n"]);
  expect((await git("worktree", "list")).trim().split("\n")).toHaveLength(1);
  await git("config", "user.name", "Ada");
  await git("config", "user.email", "ada@example.com");
  await desk.succeed(["overnight", "merge", "killed"]);
  expect(desk.exists("project/all.txt")).toBe(true);
});
