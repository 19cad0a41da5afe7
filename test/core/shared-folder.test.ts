import { expect, test } from "bun:test";
import { register, registered } from "../app/commands/cswap/setup.ts";
import { Sandbox } from "../support/sandbox.ts";

test("a folder that is mounted in a home keeps its files", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  const { home } = registered(box, "ann");
  box.write(".claude/projects/one.jsonl", "a conversation");
  const mounts = ["--dev-bind", "/", "/", "--bind", box.path(".claude/projects"), `${home}/projects`];
  await box.succeed(["rm", "-f", `${home}/projects`, `${home}/plans`]);
  const script = `echo mine > "$0/plans/one.md"; cswap dir ann >&2; cat "$0/plans/one.md"`;
  expect(await box.succeed(["bwrap", ...mounts, "--tmpfs", `${home}/plans`, "sh", "-c", script, home])).toBe("mine\n");
  expect(box.read(".claude/projects/one.jsonl")).toBe("a conversation");
});

test("a copy of a login that the user left in a home stays there", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  await box.succeed(["codex-swap", "add", "work"]);
  box.write(`${registered(box, "ann").home}/credentials-old.json`, "{}");
  box.write(".codex-accounts/work/old_auth.json", "{}");
  box.write(".codex-accounts/work/author.config.toml", "");
  await box.succeed(["cswap", "dir", "ann"]);
  await box.succeed(["codex-swap", "run", "work", "--", "--version"]);
  const shared = [".claude/credentials-old.json", ".codex/old_auth.json", ".codex/author.config.toml"];
  expect(shared.map((path) => box.exists(path))).toEqual([false, false, true]);
});
