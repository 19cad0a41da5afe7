import { expect, test } from "bun:test";
import { mkdirSync, readdirSync, utimesSync } from "node:fs";
import { fileStamp } from "../../../lib/core/files.ts";
import { Desk } from "./desk.ts";

const inFolder = (current_dir: string) => ({ workspace: { current_dir } });

test("shows the branch and the dirty mark, in subfolders, worktrees and on a detached head", async () => {
  await using desk = new Desk();
  await desk.commitProject();
  await desk.inspect();
  expect(await desk.render()).toContain("project (main)");
  desk.write("project/deep/b.txt", "new");
  await desk.inspect();
  expect(await desk.render(inFolder(desk.path("project/deep")))).toContain("deep (main*)");
  await desk.git("worktree", "add", "-b", "feat/x", "../tree");
  expect(await desk.render(inFolder(desk.path("tree")))).toContain("tree (feat/x)");
  await desk.git("checkout", "--detach");
  expect(await desk.render()).toContain(`(${(await desk.git("rev-parse", "HEAD")).slice(0, 7)}*)`);
});

test("takes the branch from git's last answer where HEAD is the reftable format's decoy", async () => {
  await using desk = new Desk();
  await desk.commitProject();
  await desk.inspect();
  desk.write("project/.git/HEAD", "ref: refs/heads/.invalid\n");
  expect(await desk.render()).toContain("project (main)");
});

test("control characters in a folder or branch name stay out of the terminal", async () => {
  await using desk = new Desk();
  const folder = desk.path("a\x1b[2J\nb\x07");
  mkdirSync(folder);
  desk.write(`${folder}/.git/HEAD`, "ref: refs/heads/x\x1b]0;t\x9b\u202ey\n");
  expect(await desk.render(inFolder(folder))).toContain("a[2J b (x]0;ty)");
});

test("looking for changes writes nothing to the repository and runs no program that it names", async () => {
  await using desk = new Desk();
  desk.write("project/.gitattributes", "* filter=a=b\n");
  await desk.commitProject();
  const program = desk.write("marker.sh", `#!/bin/sh\ntouch ${desk.path("ran")}\ncat\n`, 0o755);
  for (const key of ["core.fsmonitor", "filter.a=b.clean"]) await desk.git("config", key, program);
  await desk.git("config", "filter.a=b.required", "true");
  utimesSync(desk.path("project/a.txt"), 1, 1);
  desk.write("project/b.txt", "new");
  const repository = () => [
    fileStamp(desk.path("project/.git")),
    fileStamp(desk.path("project/.git/index")),
    readdirSync(desk.path("project/.git")),
  ];
  const before = repository();
  await desk.inspect();
  expect(await desk.render()).toContain("(main*)");
  expect(desk.exists("ran")).toBe(false);
  expect(repository()).toEqual(before);
});
