import { expect, test } from "bun:test";
import { mkdirSync, readdirSync, utimesSync } from "node:fs";
import { fileStamp } from "../../../lib/core/files.ts";
import { StatuslineSandbox } from "./sandbox.ts";

const inFolder = (current_dir: string) => ({ workspace: { current_dir } });

test("shows the branch and the dirty mark, in subfolders, worktrees and on a detached head", async () => {
  await using box = new StatuslineSandbox();
  await box.commitProject();
  await box.inspect();
  expect(await box.render()).toContain("project (main)");
  box.write("project/deep/b.txt", "new");
  await box.inspect();
  expect(await box.render(inFolder(box.path("project/deep")))).toContain("deep (main*)");
  await box.git("worktree", "add", "-b", "feat/x", "../tree");
  expect(await box.render(inFolder(box.path("tree")))).toContain("tree (feat/x)");
  await box.git("checkout", "--detach");
  expect(await box.render()).toContain(`(${(await box.git("rev-parse", "HEAD")).slice(0, 7)}*)`);
});

test("takes the branch from git's last answer where HEAD is the reftable format's decoy", async () => {
  await using box = new StatuslineSandbox();
  await box.commitProject();
  await box.inspect();
  box.write("project/.git/HEAD", "ref: refs/heads/.invalid\n");
  expect(await box.render()).toContain("project (main)");
});

test("control characters in a folder or branch name stay out of the terminal", async () => {
  await using box = new StatuslineSandbox();
  const folder = box.path("a\x1b[2J\nb\x07");
  mkdirSync(folder);
  box.write(`${folder}/.git/HEAD`, "ref: refs/heads/x\x1b]0;t\x9b\u202ey\n");
  expect(await box.render(inFolder(folder))).toContain("a[2J b (x]0;ty)");
});

test("looking for changes writes nothing to the repository and runs no program that it names", async () => {
  await using box = new StatuslineSandbox();
  box.write("project/.gitattributes", "* filter=a=b\n");
  await box.commitProject();
  const program = box.write("marker.sh", `#!/bin/sh\ntouch ${box.path("ran")}\ncat\n`, 0o755);
  for (const key of ["core.fsmonitor", "filter.a=b.clean"]) await box.git("config", key, program);
  await box.git("config", "filter.a=b.required", "true");
  utimesSync(box.path("project/a.txt"), 1, 1);
  box.write("project/b.txt", "new");
  const repository = () => [
    fileStamp(box.path("project/.git")),
    fileStamp(box.path("project/.git/index")),
    readdirSync(box.path("project/.git")),
  ];
  const before = repository();
  await box.inspect();
  expect(await box.render()).toContain("(main*)");
  expect(box.exists("ran")).toBe(false);
  expect(repository()).toEqual(before);
});
