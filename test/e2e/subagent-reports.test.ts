import { expect, test } from "bun:test";
import { bash, play, trustedRepo } from "../features/overnight/helpers.ts";
import { resultOf } from "../features/subagents/helpers.ts";
import { boxWith } from "../features/swap/account-sandbox.ts";
import { trustFolder } from "../support/logins.ts";

test("an isolated subagent stays in its clone, and only checked work reaches its branch", async () => {
  await using box = await boxWith({ alice: {} });
  trustFolder(box, "project");
  const git = await trustedRepo(box, "--check", "test ! -e broken");
  const spawn = ["ccherd", "spawn", "fix", "Fix the sum", "--isolated"];
  await box.succeed(["overnight", "untrust"]);
  expect((await box.run(spawn)).stderr).toContain("not trusted");
  await box.succeed(["overnight", "trust", "--check", "test ! -e broken", "--bypass-permissions"]);
  const outside = bash(`echo out >${box.project}/sum.js`);
  play(box, bash("echo fixed >sum.js; touch broken"), outside, bash("touch .git/hooks/x"), "Fix the sum");
  await box.succeed(spawn);
  expect(await box.succeed(["ccherd", "log", "fix", "--follow"])).toMatch(
    /caller: Fix the sum.*echo fixed.*ccherd: d/s,
  );
  const first = await resultOf(box, "fix");
  expect(first.answer).toContain("The check failed");
  expect(first.refused).toContain("touch .git/hooks/x");
  expect(await git("branch")).toBe("* main\n");
  play(box, bash("rm broken"), "Fix the sum\n\nIt adds now.");
  await box.succeed(["ccherd", "send", "fix", "Mend the check"]);
  const second = await resultOf(box, "fix");
  expect(second.answer).toContain(`has passed the check, and is on the branch ${first.branch}`);
  expect(second.costUsd).toBeGreaterThan(first.costUsd);
  expect(await git("show", "--format=%s", first.branch)).toMatch(/^Fix the sum\n.*\+fixed/s);
  expect(await git("status", "--porcelain")).toBe("");
  const nested = "git clone -q . inner && echo edited >inner/sum.js";
  play(box, bash(nested), "Edit a submodule");
  await box.succeed(["ccherd", "send", "fix", "Go on"]);
  expect((await resultOf(box, "fix")).answer).toContain("edits inside the submodule inner");
  for (const deleting of ["ccherd forget fix", "overkit uninstall --purge"])
    expect((await box.run(deleting.split(" "))).stderr).toMatch(/herd-clones.*on no branch/);
  await box.succeed(["ccherd", "forget", "fix", "--yes"]);
});

test("result waits for several, names what was refused, and loses no report to a later message", async () => {
  await using box = await boxWith({ alice: {} });
  trustFolder(box, "project");
  box.service.script = ({ prompt, toolResults }) => {
    if (prompt.includes("goats")) return "Goats: 3.";
    if (prompt.includes("sheep")) return "Sheep: 7.";
    return toolResults.length > 0 ? "Not allowed." : { tools: [bash("npm run deploy")] };
  };
  await box.succeed(["ccherd", "spawn", "count", "Count sheep"]);
  await box.succeed(["ccherd", "spawn", "ship", "Deploy"]);
  await box.service.waitForRequest(({ prompt }) => prompt.includes("Count sheep"));
  await resultOf(box, "count");
  await box.succeed(["ccherd", "send", "count", "Count goats"]);
  const both = await box.run(["ccherd", "result", "count", "ship", "--wait"]);
  expect(both.stdout).toMatch(/== count\nSheep: 7.*Goats: 3.*== ship\nNot allowed/s);
  expect(both.stderr).toMatch(/count: done, took \d+\w, \$\d.*ship: denied.*Refused: npm run deploy/s);
  expect(await box.succeed(["ccherd", "result", "count"])).toBe("Goats: 3.\n");
  expect(await box.succeed(["ccherd", "result", "count", "--all"])).toContain("Sheep: 7.");
});
