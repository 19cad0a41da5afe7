import { expect, test } from "bun:test";
import { queue } from "../../../lib/app/slash/queue.ts";
import { splitWords } from "../../../lib/core/typed-command.ts";
import { proposeProfile, readProfile } from "../../../lib/features/overnight/profile.ts";
import { commitMessageIn } from "../../../lib/features/overnight/prompt.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { trustedRepo } from "./helpers.ts";

test.each([
  [{}, {}],
  [
    { "package.json": '\ufeff{"scripts":{"lint":"x","test":"y","deploy":"z"}}', "pnpm-lock.yaml": "" },
    { setup: "pnpm install --frozen-lockfile", check: "pnpm run lint && pnpm run test" },
  ],
  [
    {
      "package.json": '{"scripts":{"test":"echo Error: no test specified"}}',
      ".npmrc": "@a:registry=https://me:key@npm.example.com/\r\n# registry=https://old.example.com\r\n",
      Makefile: "all:\ntest: all\n",
    },
    { setup: "npm install --no-package-lock", check: "make test", hosts: ["npm.example.com"] },
  ],
  [
    { "pyproject.toml": "[tool.pytest]", "uv.lock": "", ".pre-commit-config.yaml": "- repo: https://github.com/a/b" },
    { setup: "uv sync --frozen --all-extras", check: "uv run --no-sync python -m pytest", hosts: ["github.com"] },
  ],
  [
    { "go.mod": "", ".env": "KEY=1" },
    { setup: "go mod download", check: "go test ./..." },
  ],
])("the profile proposed for %j", async (files, profile) => {
  await using box = new Sandbox({ kit: false });
  for (const [name, text] of Object.entries(files)) box.write(`project/${name}`, text);
  expect<object>(proposeProfile(box.project)).toEqual(profile);
});

test("without a sandbox, a rehearsal runs nothing and does not pass", async () => {
  await using box = new Sandbox();
  box.tools.standIn("bwrap", "exit 1");
  await trustedRepo(box, `--check=touch ${box.path("ran")}`);
  const { code, stdout } = await box.run(["overnight", "trust", "--rehearse"]);
  expect([code, stdout, box.exists("ran")]).toEqual([1, expect.stringContaining("Nothing was rehearsed"), false]);
});

test("trust changes only what it is given, refuses bad values, and rehearses a broken set-up", async () => {
  await using box = new Sandbox();
  await trustedRepo(box, "--check=true", "--allow-host=A.example", "--allow-host=*.b.example", "--allow-env=KEY");
  const trust = (...flags: string[]) => box.run(["overnight", "trust", ...flags]);
  for (const bad of [
    "--copy=../.claude",
    "--copy=gone",
    "--allow-host=*",
    "--allow-host=https://a.example",
    "--allow-read=~",
  ])
    expect([bad, (await trust("--check=lost", bad)).code]).toEqual([bad, 2]);
  const rehearsal = await trust("--setup=echo no such package; false", "--allow-env=none", "--rehearse");
  expect(rehearsal).toMatchObject({ code: 1, stdout: expect.stringContaining("set-up fails:\nno such package") });
  expect(readProfile(contextIn(box), { repo: box.project })).toMatchObject({
    check: "true",
    hosts: ["a.example", "*.b.example"],
    variables: [],
  });
  expect(await box.succeed(["ls", box.path(".overnight/clones")])).toBe("");
  box.writeJson(".overnight/profiles.json", { [box.project]: { chek: "true" } });
  expect((await trust()).stderr).toMatch(/profiles.json has a wrong key or value at .*chek/);
});

test("/queue in a repository says which kind of job it made", async () => {
  await using box = new Sandbox();
  await trustedRepo(box);
  const ctx = contextIn(box);
  const type = async (text: string) => (await queue(ctx, { text, words: splitWords(text), cwd: box.project })).answer;
  expect(await type("Why?")).toMatch(/a research job.*--repo \..*--read-only/s);
  expect(await type("--read-only Why?")).toContain("a read-only job from main");
  expect(await type("--repo . Fix it")).toContain("a coding job from main, for the branch overnight/fix-it");
});

test.each([
  ["No block.", undefined],
  ["```commit\nOld\n```\n```commit\r\nFix it\r\n```\r\n", "Fix it"],
  ["````commit\nFix it\n\n```\ncode\n```\n````", "Fix it\n\n```\ncode\n```"],
])("the commit message in %j", (answer, message) => expect(commitMessageIn(answer)).toBe(message));

test("the sandbox hides what lies beside a checkout that is outside the home folder", async () => {
  await using box = new Sandbox();
  const other = box.write("../code/other/.env", "made-up-secret");
  const cwd = box.write("../code/app/own", "").slice(0, -"/own".length);
  const commit = "git init -q && git add . && git -c user.name=Ada -c user.email=ada@example.com commit -qm Start";
  await box.succeed(["sh", "-c", commit], { cwd });
  const trust = ["overnight", "trust", `--check=ls own && ! cat ${other}`, "--rehearse"];
  expect(await box.succeed(trust, { cwd, env: { TMPDIR: box.path("../code/other") } })).toContain("The check passes");
});
