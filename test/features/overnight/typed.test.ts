import { expect, test } from "bun:test";
import { followup, queue } from "../../../lib/app/slash/queue.ts";
import { splitWords } from "../../../lib/core/typed-command.ts";
import { shortId } from "../../../lib/features/overnight/job.ts";
import { openJobs } from "../../../lib/features/overnight/queue.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";

test("a mistyped option, or a word that asks for help or the status, is never queued as a question", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  const type = (handler: typeof queue, text: string) => handler(ctx, { text, words: splitWords(text), cwd: ctx.cwd });
  const slips = ["--frist why", "-first why", "—first why", "--first --on mini why", "--model", "--model --first why"];
  for (const text of slips) await expect(type(queue, text)).rejects.toThrow("Nothing was queued");
  for (const text of ["", "status", "List"]) expect((await type(queue, text)).answer).toContain("the queue is empty");
  for (const text of ["help", "--help"]) expect((await type(queue, text)).answer).toContain("[--after DAY]");
  expect(openJobs(ctx)).toEqual([]);

  await type(queue, "--model opus --first -- --force or --force-with-lease?");
  await type(queue, "list the flags of git push --force");
  const jobs = openJobs(ctx);
  expect(jobs).toMatchObject([
    { prompt: "--force or --force-with-lease?", model: "opus" },
    { prompt: "list the flags of git push --force" },
  ]);
  const [id] = jobs.map(shortId);
  await expect(type(followup, `${id} --repo . and then?`)).rejects.toThrow("--repo is no option here");
});

test("a misplaced option is told apart from a question about one", async () => {
  await using box = new Sandbox({ kit: false });
  const ctx = contextIn(box);
  const type = (text: string) => queue(ctx, { text, words: splitWords(text), cwd: ctx.cwd });
  for (const late of ["--first", "--model opus", "--account=work", '--repo "my app"', "--after 3d --first"]) {
    await expect(type(`Why is it slow? ${late}`)).rejects.toThrow("comes after the question");
  }
  const questions = ["What does --model do?", "Is --first-parent faster", "Explain how --after works in git log"];
  for (const text of [...questions, "-- Explain claude --model opus"]) await type(text);
  expect(openJobs(ctx).map((job) => job.prompt)).toEqual([...questions, "Explain claude --model opus"]);
});
