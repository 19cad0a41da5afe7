import { expect, test } from "bun:test";
import { lstatSync, readdirSync, rmSync } from "node:fs";
import { pinnedTo, register, registered } from "../../app/commands/cswap/setup.ts";
import { openClaude } from "../../support/claude.ts";
import { logInToCodex, setUpCodex } from "../../support/codex.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { waitFor } from "../../support/wait.ts";

const linksIn = (box, folder) =>
  readdirSync(box.path(folder)).filter((name) => lstatSync(box.path(folder, name)).isSymbolicLink());

test("a home shares whatever the user has, except what belongs to one account", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  const own = ["policy-limits.json", "remote-settings.json", "daemon.lock", "sessions/1.key", "backups/old", "jobs/a"];
  for (const name of [...own, "hooks/lint.sh", "notes.md"]) box.write(`.claude/${name}`, "{}");
  const home = (await box.succeed(["cswap", "dir", "bob"])).trim();
  expect(linksIn(box, home)).toEqual(expect.arrayContaining(["hooks", "notes.md", "file-history"]));
  expect(own.filter((name) => box.exists(`${home}/${name}`))).toEqual([]);
  expect(linksIn(box, home).filter((name) => name.startsWith("."))).toEqual([]);
  rmSync(box.path(".claude/notes.md"));
  await box.succeed(["cswap", "dir", "bob"]);
  expect(linksIn(box, home)).not.toContain("notes.md");
});

test("launches that race merge an older home without loss", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  const { home } = registered(box, "bob");
  for (const name of ["file-history", "plans"]) rmSync(`${home}/${name}`);
  const sessions = Array.from({ length: 200 }, (_, index) => `s${index}`);
  for (const session of sessions) box.write(`${home}/file-history/${session}/a@v1`, session);
  for (const [folder, text] of [
    [home, "own"],
    [".claude", "shared"],
  ]) {
    for (const name of ["history.jsonl", "plans/one.md"]) box.write(`${folder}/${name}`, `${text}\n`);
  }
  await Promise.all(Array.from({ length: 4 }, () => box.succeed(["cswap", "dir", "bob"])));
  expect(sessions.map((session) => box.read(`.claude/file-history/${session}/a@v1`))).toEqual(sessions);
  expect(box.read(`${home}/history.jsonl`)).toBe("shared\nown\n");
  expect(box.read(`${home}/plans/one.md`)).toBe("own\n");
  await box.run(["overkit", "doctor", "--fix"]);
  const backup = readdirSync(home).find((name) => name.startsWith("plans."));
  expect([box.read(`${home}/plans/one.md`), box.read(`${home}/${backup}/one.md`)]).toEqual(["shared\n", "own\n"]);
});

test("a pinned session's backups and typed prompts are there for the next account", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob", "cat");
  box.write(".claude/history.jsonl", "");
  const file_path = `${box.project}/notes.txt`;
  box.write(file_path, "one");
  const steps = [
    { tools: [{ name: "Read", input: { file_path } }] },
    { tools: [{ name: "Write", input: { file_path, content: "two" } }] },
  ];
  box.service.script = (request) => (request.kind === "turn" && steps.shift()) || "Edited it.";
  const first = await openClaude(box, { ...pinnedTo("bob"), args: ["--permission-mode", "acceptEdits"] });
  await first.submit("change the notes");
  await first.waitForScreen(/Edited it/);
  await first.waitUntilIdle();
  await first.exit();
  expect([box.read(file_path), box.read(".claude/history.jsonl")]).toEqual(["two", expect.stringContaining("notes")]);

  const second = await openClaude(box, { ...pinnedTo("cat"), args: ["--continue"] });
  await second.submit("/rewind");
  await second.waitForScreen(/Restore the code/);
  await second.press("up");
  await second.waitForScreen(/❯ change the notes[^❯]*\(current\)/);
  await second.press("enter");
  await second.waitForScreen(/1\. Restore code/);
  await second.press("enter");
  await waitFor(() => box.read(file_path) === "one");
});

test("a Codex profile applies on a second account, which keeps its own login and conversations", async () => {
  await using box = new Sandbox();
  const service = setUpCodex(box);
  logInToCodex(box, service, "ann");
  box.write(".codex/careful.config.toml", 'sandbox_mode = "read-only"\n');
  box.write(".codex/config.toml", `sandbox_mode = "danger-full-access"\n${box.read(".codex/config.toml")}`);
  const exec = (name) =>
    box.run(["codex-swap", "run", name, "--", "exec", "--skip-git-repo-check", "-p", "careful", "hi"]);
  await exec("primary");
  box.write(".codex/app-server-control/app-server-control.sock", "");
  logInToCodex(box, service, "bob", ".codex-accounts/work");
  box.write(".codex-accounts/work/prompts/mine.md", "mine");
  box.write(".codex-accounts/work/AGENTS.override.md", "only here");
  expect((await exec("work")).stderr).toContain("sandbox: read-only");
  expect(linksIn(box, ".codex-accounts/work").sort()).toEqual([
    "careful.config.toml",
    "config.toml",
    "prompts",
    "skills",
  ]);
  expect([box.read(".codex/prompts/mine.md"), box.exists(".codex/AGENTS.override.md")]).toEqual(["mine", false]);
  box.write(".codex-accounts/work/themes/dark", "dark");
  await box.succeed(["codex-swap", "use", "work"], { env: { CODEX_HOME: box.path("scratch") } });
  expect(box.exists("scratch/themes")).toBe(false);
});
