import { expect, test } from "bun:test";
import { mkdirSync, rmSync } from "node:fs";
import { noteRepository } from "../../../lib/accounts/usage/repositories.ts";
import { contextIn } from "../../support/context.ts";
import { logIn } from "../../support/logins.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { line, organizationRow, replyRow } from "../../support/transcripts.ts";
import { column, spend, TRANSCRIPT } from "./spend.ts";

test("a period with an end is grouped by week, month or 5-hour block", async () => {
  await using box = new Sandbox();
  const times = ["02-28T09:20", "03-01T09:20", "03-01T14:10", "03-01T14:15", "03-02T23:59", "03-03T00:00"];
  box.write(TRANSCRIPT, times.map((at, n) => replyRow({ id: at, at: `2026-${at}:00Z`, output: 10 ** n })).join(""));
  const report = await spend(box, ["--until", "2026-03-02", "--days", "3", "--by", "block"], { TZ: "UTC" });
  expect(report).toMatchObject({ since: "2026-02-28", until: "2026-03-02", total: { output: 11_111 } });
  expect(column(report.byWeek, "output")).toEqual({ "2026-02-23": 1111, "2026-03-02": 10_000 });
  expect(column(report.byMonth, "output")).toEqual({ "2026-02": 1, "2026-03": 11_110 });
  expect(column(report.byBlock, "output")).toEqual({
    "2026-02-28 09:15 unattributed": 1,
    "2026-03-01 09:15 unattributed": 110,
    "2026-03-01 14:15 unattributed": 1000,
    "2026-03-02 23:45 unattributed": 10_000,
  });
});

test("a repository is one row with its subfolders, worktrees and clones, also once they are gone", async () => {
  await using box = new Sandbox();
  const git = (...args) => box.succeed(["git", "-c", "user.name=A", "-c", "user.email=a@example.com", ...args]);
  await git("init", box.path());
  await git("init", box.path("app"));
  await git("-C", box.path("app"), "commit", "--allow-empty", "-m", "Start");
  await git("-C", box.path("app"), "worktree", "add", box.path("app-fix"));
  mkdirSync(box.path("notes"));
  noteRepository(contextIn(box), box.path("jobs/1"), box.path("app-fix"));
  const folders = ["app", "app/deleted/src", "app-fix", "jobs/1/src", "notes"];
  for (const [n, folder] of folders.entries()) {
    box.write(`.claude/projects/p/${n}.jsonl`, replyRow({ id: folder, cwd: box.path(folder), output: 10 ** n }));
  }
  const projects = async (...flags) => column((await spend(box, flags)).byProject, "output");
  expect(await projects()).toEqual({ "~/app": 1111, "~/notes": 10_000 });
  rmSync(box.path("app-fix"), { recursive: true });
  for (const typed of ["APP", "~/app/", "../app-fix"])
    expect(await projects("--project", typed)).toEqual({ "~/app": 1111 });
  expect(await projects("--project", "ap")).toEqual({});
});

test("a session is found by its title after its transcript is gone", async () => {
  await using box = new Sandbox();
  const alice = box.service.addAccount("alice");
  logIn(box, alice);
  await box.succeed(["cswap", "add", "--alias", "work"]);
  const titles = line({ type: "custom-title", customTitle: "Login bug" }) + line({ type: "ai-title", aiTitle: "Fix" });
  const long = replyRow({ id: "1", session: "session", output: 1, text: "x".repeat(3e5) });
  box.write(TRANSCRIPT, organizationRow(alice.organizationUuid) + long + titles);
  box.write(".claude/projects/project/other.jsonl", replyRow({ id: "2", session: "other", output: 20 }));
  await spend(box);
  rmSync(box.path(TRANSCRIPT));
  expect(await box.succeed(["swap-guard", "spend", "--by", "session"])).toMatch(/\nother in .*\nsession Login bug in/);
  const output = async (...flags) => (await spend(box, flags)).total.output;
  expect(await output("--session", "login")).toBe(1);
  expect(await output("--session", "oth")).toBe(20);
  expect(await output("--account", "1")).toBe(1);
  expect(await output("--account", "unattributed", "--session", "login")).toBe(0);
});
