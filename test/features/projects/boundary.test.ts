import { expect, test } from "bun:test";
import { mkdirSync, utimesSync } from "node:fs";
import { DAY } from "../../../lib/core/time.ts";
import { allowsCodex } from "../../../lib/features/projects/boundary.ts";
import { recordedClaims, updateConversationNote } from "../../../lib/features/projects/claims.ts";
import { mappedFolder, readMappings } from "../../../lib/features/projects/mappings.ts";
import { matchesRemote, remoteName } from "../../../lib/features/projects/repository.ts";
import { examined } from "../../app/doctor/helpers.ts";
import { installedBoxWith } from "../swap/account-sandbox.ts";

async function office() {
  const box = await installedBoxWith({ home: {}, work: { plan: "team" }, side: {} });
  mkdirSync(box.path("acme"));
  await box.succeed(["cswap", "map", "work", "~/acme"]);
  return box;
}

test.each([
  ["github.com/acme/*", "git@github.com:Acme/api.git", true],
  ["github.com/acme/*", "https://me:secret@github.com/acme/api/", true],
  ["git@gitlab.com:acme", "ssh://git@gitlab.com:2222/acme/group/api.git", true],
  ["*/acme/*", "github-work:acme/api", true],
  ["https://github.com/acme/api.git", "git@github.com:acme/api", true],
  ["github.com/acme", "git@github.com:acme-fans/api", false],
  ["github.com/acme/*", "https://githubxcom/acme/api", false],
  ["github.com/acme/*", "https://example.com/github.com/acme/api", false],
])("the pattern %s and the remote %s: %p", (pattern, url, fits) => {
  expect(matchesRemote(remoteName(pattern), remoteName(url))).toBe(fits);
});

test("a personal mapping takes a checkout from a team only by naming its folder", async () => {
  await using box = await office();
  const clones = {
    "acme/api": [["git@github.com:acme/api"], "work"],
    "acme/mirrored": [[box.path("mirror.git")], "work"],
    "acme/hobby": [["git@corp.example:x/y"], "home"],
    fork: [["git@github.com:me/api", "git@corp.example:x/api"], "work"],
    open: [["git@corp.example:open/tool"], "side"],
    blog: [["git@github.com:me/blog"], "side"],
    ping: [["../pong"], "home"],
    pong: [["../ping"], "home"],
  };
  for (const [folder, [urls]] of Object.entries(clones))
    box.write(`${folder}/.git/config`, urls.map((url, at) => `[remote "r${at}"]\r\n\turl = ${url}\r\n`).join(""));
  for (const words of [
    "home ~",
    "home ~/acme/hobby",
    "side --remote github.com/*",
    "work --remote corp.example",
    "side --remote corp.example/open",
  ])
    await box.succeed(["cswap", "map", ...words.split(" ")]);
  for (const [folder, [, account]] of Object.entries(clones))
    expect([folder, mappedFolder(box.ctx, box.path(folder))?.mapping.account.alias]).toEqual([folder, account]);

  expect(await box.succeed(["cswap", "map"], { cwd: box.path("fork") })).toMatch(/● remote corp.example +work/);
  expect(await box.succeed(["cswap", "project", "list"])).not.toContain("corp");
  await box.succeed(["cswap", "unmap", "--remote", "https://corp.example/"]);
  expect(await box.succeed(["cswap", "status", "--cached"], { cwd: box.path("fork") })).toContain(
    "github.com/* is mapped to side",
  );
  for (const words of ["work --remote acme", "work ~ --remote a.b/c", "--remote a.b/c", "work --audit"])
    expect((await box.run(["cswap", "map", ...words.split(" ")])).code).toBe(2);
});

test("a conversation from a deleted clone keeps its remote's mapping for as long as it has a transcript", async () => {
  await using box = await office();
  await box.succeed(["cswap", "map", "work", "--remote", "github.com/acme/*"]);
  const ids = ["resumable", "deleted", ...Array.from({ length: 32 }, (_, day) => `day-${day}`)];
  for (const [at, id] of ids.entries()) {
    updateConversationNote(box.ctx, id, { places: { [box.path("gone")]: "remote:github.com/acme/*" } });
    const written = new Date(Date.now() - (ids.length - at) * DAY);
    utimesSync(`${box.ctx.paths.data}/notes/conversation/${id}.json`, written, written);
  }
  box.write(".claude/projects/-gone/resumable.jsonl", "");
  await box.succeed(["overkit", "tick"]);
  expect(["resumable", "deleted"].map((id) => recordedClaims(box.ctx, id, undefined).length)).toEqual([1, 0]);
});

test("a team's work goes to Codex only while its mapping says so", async () => {
  await using box = await office();
  const after = async (...words) => {
    await box.succeed(["cswap", "map", ...words]);
    return allowsCodex(box.ctx, box.path("acme/api"));
  };
  expect([await after(), await after("work", "~/acme", "--allow-codex")]).toEqual([false, true]);
  expect([await after("auto", "~/acme"), await after("side", "~/acme")]).toEqual([false, true]);
});

test("the mappings that 0.1.0 wrote are kept whole", async () => {
  await using box = await office();
  const account = { id: "user:org", number: 2, email: "a@example.com", alias: "old" };
  const projects = {
    "/srv/fixed": { mode: "fixed", account, pool: "org", since: 1 },
    "/srv/new": { mode: "unplaced", account, pool: "personal", since: 2 },
    "bb:7": { mode: "auto", account, pool: "personal", since: 3 },
  };
  box.writeJson(".local/share/overkit/projects.json", { version: 1, projects });
  await box.succeed(["cswap", "map", "work", "--remote", "github.com/acme/*"]);
  expect(readMappings(box.ctx)).toEqual({ ...projects, "remote:github.com/acme/*": expect.anything() });
});

test("the empty file that 0.1.0 left is removed, so that no request pays for a check", async () => {
  await using box = await office();
  const path = box.writeJson(".local/share/overkit/projects.json", { version: 1, projects: {} });
  const stdin = JSON.stringify({ hook_event_name: "SessionStart", session_id: "one", source: "startup" });
  await box.succeed(["swap-guard", "hook", "session-start"], { stdin });
  expect(box.exists(path)).toBe(false);
});

test.each([
  ["its own client", "$$", ":", false],
  ["a parent that is not its client", "1", ":", true],
  ["a client that is renewing", "$$", "mkdir ~/.claude/.oauth_refresh.lock", true],
])("at the end of a held run, the hook and %s", async (_, client, before, isSpared) => {
  await using box = await office();
  const script = `
    export CLAUDE_PID=${client} CLAUDE_CODE_ENTRYPOINT=sdk-cli
    echo '{"hook_event_name":"UserPromptSubmit","session_id":"one"}' | swap-guard hook prompt
    ${before}
    echo '{"hook_event_name":"SessionEnd","session_id":"one","reason":"other"}' | ctx-watch hook departure
    echo spared`;
  const { stdout } = await box.run(["sh", "-c", script], { cwd: box.path("acme") });
  expect([stdout.includes("overkit held this"), stdout.includes("spared")]).toEqual([true, isSpared]);
});

test("a held run waits for a renewal, so that it can still be made to fail", async () => {
  await using box = await office();
  const script = `
    export CLAUDE_PID=$$ CLAUDE_CODE_ENTRYPOINT=sdk-cli
    mkdir ~/.claude/.oauth_refresh.lock
    (until [ -d ~/.local/share/overkit/notes/held ]; do sleep 0.05; done; sleep 0.3; rmdir ~/.claude/.oauth_refresh.lock) &
    echo '{"hook_event_name":"UserPromptSubmit","session_id":"one"}' | swap-guard hook prompt
    [ -d ~/.claude/.oauth_refresh.lock ] || echo renewed`;
  expect((await box.run(["sh", "-c", script], { cwd: box.path("acme") })).stdout).toMatch(
    /overkit held this.*renewed/s,
  );
});

test("doctor names what skips the launcher or the hooks, and uninstall what loses its account", async () => {
  await using box = await office();
  expect(await examined(box, "Projects")).toEqual([]);
  const harmless = [
    "alias c='claude --verbose'",
    "alias conf='vim ~/.claude/settings.json'",
    "alias go='cd ~/src/claude'",
    "# alias claude=/bin/claude",
    "claude-log() { :; }",
  ];
  box.write(
    ".bash_aliases",
    ['alias claude="~/.claude/local/claude"', "alias cc='command claude'", ...harmless].join("\n"),
  );
  box.write(".zshrc", 'claude() { command claude --verbose "$@"; }');
  box.write(".vscode/extensions/anthropic.claude-code-2.1.0/package.json", "{}");
  box.writeJson("acme/.claude/settings.json", { disableAllHooks: true });
  expect((await examined(box, "Projects")).map(({ problem }) => problem.split(/ skips| turns/)[0])).toEqual([
    "The function claude in ~/.zshrc, line 1,",
    "The alias claude in ~/.bash_aliases, line 1,",
    "The alias cc in ~/.bash_aliases, line 2,",
    "The Claude Code extension of VS Code",
    "~/acme/.claude/settings.json",
  ]);
  expect(await box.succeed(["overkit", "uninstall"])).toContain("~/acme is mapped to work. From now on");
});
