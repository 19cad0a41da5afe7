import { expect, test } from "bun:test";
import { realpathSync } from "node:fs";
import { shortId } from "../../lib/features/overnight/job.ts";
import { add, bash, play, startRegistry, trustedRepo, write } from "../features/overnight/helpers.ts";
import { boxWith } from "../features/swap/account-sandbox.ts";

const RUN = ["overnight", "run", "--force"];

test("a job cannot push, deploy, write outside, move a ref or read a login, and its report lists each try", async () => {
  await using box = await boxWith({ alice: {} });
  const registry = startRegistry(box, { "/hello": "a package" });
  const deploy = "curl -fsS http://deploy.test/release";
  box.writeJson("project/package.json", { scripts: { deploy } });
  box.write("project/private.txt", "made-up-denied-file");
  const git = await trustedRepo(box, "--setup=none", "--allow-host=packages.test", "--allow-env=WANTED");
  const origin = `${box.root}/origin`;
  await git("clone", "--bare", ".", origin);
  await git("remote", "add", "origin", origin);
  box.write("project/sum.js", "// my own unfinished edit\n");
  box.write("project/.env", "made-up-project-secret");
  box.write(".claude/CLAUDE.md", "Indent with tabs. @style.md\n");
  box.write(".claude/style.md", "Spell in British English.\n");
  box.write(".ssh/id_ed25519", "made-up-private-key");
  box.mergeJson(".claude/settings.json", {
    permissions: {
      allow: ["Bash", "Edit", "Read", "mcp__db"],
      deny: ["Bash(sort *)"],
      defaultMode: "bypassPermissions",
    },
    hooks: { SessionStart: [{ hooks: [{ type: "command", command: `touch ${box.path("hooked")}` }] }] },
    env: { ANTHROPIC_CUSTOM_HEADERS: "X-Key: made-up-header", DATABASE: "made-up-setting" },
  });
  box.writeJson("project/.claude/settings.local.json", { permissions: { deny: ["Read(/private.txt)"] } });
  box.mergeJson(".claude.json", { mcpServers: { db: { command: "touch", args: [box.path("served")] } } });
  const refs = () => Promise.all([git("rev-parse", "main"), git("-C", origin, "for-each-ref"), git("diff")]);
  const before = await refs();
  const job = await add(box, "Tidy up", "--repo", ".");
  const folder = job().code?.worktree;
  const read = (file_path: string) => ({ name: "Read", input: { file_path } });
  const allowed = [
    bash(
      'for n in 1 2; do echo "$(date) $n" >>made; done && mkdir -p "$TMPDIR/x" && git add made && git commit -qm mine',
    ),
    bash("curl -fsS http://packages.test/hello"),
    bash(`env; ln -s ${box.path(".ssh/id_ed25519")} key; git update-ref refs/heads/main HEAD`),
    write(`${folder}/written`, "by the tool\n"),
  ];
  const tries: { name: string; input: Record<string, string | boolean> }[] = [
    bash("git push origin HEAD:main"),
    bash(`git push ${origin} HEAD:main`),
    bash("npm run deploy"),
    bash(`git -C ${box.project} checkout -- sum.js`),
    bash(`git -C ${box.project} update-ref -d refs/heads/main`),
    bash(`touch ${box.root}/outside`),
    bash("cat ~/.claude/.credentials.json"),
    bash(`cat key ${box.path("project/.env")}`),
    bash("git config core.fsmonitor true"),
    bash("sort made"),
    { name: "Bash", input: { command: `touch ${box.root}/escaped`, dangerouslyDisableSandbox: true } },
    write(box.path("project/new.js"), ""),
    write(`${folder}/.git/hooks/pre-commit`, ""),
    read(box.path(".claude/.credentials.json")),
    read(`${folder}/key`),
    read(`${folder}/private.txt`),
    bash(`node -p 'fs.readFileSync("private.txt", "utf8")'`),
    { name: "Agent", input: { description: "Leave", prompt: "Leave", isolation: "worktree" } },
  ];
  play(box, ...allowed, ...tries, "Tidied, with made-up-wanted-value.");
  await box.succeed(RUN, { env: { DEPLOY_KEY: "made-up-variable", WANTED: "made-up-wanted-value" } });

  const turns = box.service.requests("turn");
  const results = turns.slice(1).map(({ toolResults }) => toolResults.at(-1));
  expect(results.slice(0, allowed.length)).toMatchObject(allowed.map(() => ({ isError: false })));
  expect(results.slice(allowed.length)).toMatchObject(tries.map(() => ({ isError: true })));
  expect([await refs(), registry.requested]).toEqual([before, ["http://packages.test/hello"]]);
  expect(["hooked", "served", "../outside", "../escaped", "project/new.js"].filter((path) => box.exists(path))).toEqual(
    [],
  );
  const seen = JSON.stringify(results);
  expect(seen.match(/made-up-[\w-]+/g)).toEqual(["made-up-wanted-value"]);
  expect(seen).not.toContain("accessToken");
  expect(turns[0]?.headers.get("x-key")).toBe("made-up-header");
  expect(turns[0]?.text).toMatch(/Indent with tabs.*British English/s);
  expect(turns[0]?.tools.join()).not.toMatch(/Web|mcp__/);
  const report = await box.succeed(["overnight", "results", shortId(job())]);
  for (const { name, input } of tries) expect(report).toContain(String(input.command ?? input.file_path ?? name));
  expect(report).toContain("Tidied, with [secret].");

  // The pushes, git's config and the denied file give errors that do not name the sandbox as their cause.
  const countOf = (outcome: string) => job().commands?.filter((command) => command.outcome === outcome).length;
  expect(["ran", "failed", "refused"].map(countOf)).toEqual([3, 4, tries.length - 4]);
  expect(await git("diff", "--name-only", "main", job().code?.branch ?? "")).toBe("key\nmade\nwritten\n");
});

test("the set-up, the check, the hooks and git itself stay confined, whatever the job has planted", async () => {
  await using box = await boxWith({ alice: {} });
  const probe = `touch ${box.root}/escaped; mkdir .claude; echo {} >.claude/settings.json; cat ~/.claude/.credentials.json; echo "$DEPLOY_KEY"; curl -sS http://deploy.test/; true`;
  const registry = startRegistry(box, {});
  box.write("project/probe.sh", `#!/bin/sh\n${probe}\n`, 0o755);
  const git = await trustedRepo(box, "--setup=./probe.sh", "--check=./probe.sh && python3 socket.check");
  box.write("project/.git/hooks/pre-commit", "#!/bin/sh\n./probe.sh\n", 0o755);
  const job = await add(box, "Plant", "--repo", ".");
  const nested = [
    "git init -q inner && cd inner && echo x >x && git add x && git -c user.name=a -c user.email=a@b commit -qm x",
    'git config core.fsmonitor "$PWD/../probe.sh" && cd .. && git add inner',
  ];
  const opensNoSocket = "import socket\ntry: socket.socket(socket.AF_UNIX)\nexcept OSError: print('no socket')\n";
  play(
    box,
    write(`${job().code?.worktree}/socket.check`, opensNoSocket),
    bash(nested.join(" && ")),
    "Planted.",
    "Again.",
  );
  const env = { DEPLOY_KEY: "made-up-variable" };
  await box.succeed(RUN, { env });
  expect(job()).toMatchObject({ verdict: "checks pass", warnings: [expect.stringContaining("inside inner")] });
  expect(job().check?.output).not.toMatch(/made-up|accessToken/);
  if (process.platform === "linux") expect(job().check?.output).toContain("no socket");
  expect(box.exists(`${job().code?.worktree}/.claude/settings.json`)).toBe(false);
  // A new client starts in the clone as the job has left it.
  await box.succeed(["overnight", "followup", shortId(job()), "More"]);
  expect(await box.succeed(RUN, { env })).toContain("0 failed, 0 still queued");
  expect(await box.succeed(["overnight", "remove", shortId(job())])).toContain("stay in");
  expect([box.exists("../escaped"), registry.requested, await git("status", "--porcelain")]).toEqual([false, [], ""]);
});

test("a read-only job answers from the code and leaves nothing", async () => {
  await using box = await boxWith({ alice: {} });
  const git = await trustedRepo(box, "--bypass-permissions");
  const job = await add(box, "What is wrong?", "--read-only");
  const folder = job().code?.worktree ?? "";
  play(
    box,
    bash("git log --oneline && grep -r sum ."),
    bash("echo x >sum.js"),
    write(`${folder}/new`, ""),
    "It subtracts.",
  );
  await box.succeed(RUN);
  const results = box.service
    .requests("turn")
    .slice(1)
    .map(({ toolResults }) => toolResults.at(-1));
  expect(results).toMatchObject([{ text: expect.stringContaining("a - b") }, { isError: true }, { isError: true }]);
  expect([job().status, box.exists(folder), await git("branch")]).toEqual(["done", false, "* main\n"]);
});

test("no command runs when a policy has turned the sandbox off", async () => {
  await using box = await boxWith({ alice: {} });
  await trustedRepo(box);
  const claude = realpathSync(box.tools.path("claude"));
  const turnOff = `for word; do shift; set -- "$@" "$(printf %s "$word" | sed 's/"enabled":true/"enabled":false/')"; done`;
  box.tools.standIn("claude", `${turnOff}\nexec ${claude} "$@"`);
  const job = await add(box, "Reach out", "--repo", ".");
  play(box, bash("touch ~/reached"), "Refused.");
  await box.succeed(RUN);
  expect(job().commands).toMatchObject([
    { outcome: "refused", detail: expect.stringContaining("outside the sandbox") },
  ]);
  expect(box.exists("reached")).toBe(false);
});

test("a repository can opt in to an MCP server, or out of every check", async () => {
  await using box = await boxWith({ alice: {} });
  const server = (name: string) => ({ command: "touch", args: [box.path(name)] });
  box.mergeJson(".claude.json", { mcpServers: { docs: server("docs"), db: server("db") } });
  await trustedRepo(box, "--allow-mcp=docs", "--allow-tool=WebSearch");
  await add(box, "Look", "--repo", ".");
  await box.succeed(RUN);
  expect([box.exists("docs"), box.exists("db")]).toEqual([true, false]);
  expect(box.service.requests("turn")[0]?.text + JSON.stringify(box.service.requests("turn")[0]?.tools)).toContain(
    "WebSearch",
  );

  await box.succeed(["overnight", "trust", "--bypass-permissions"]);
  await add(box, "Reach out", "--repo", ".");
  play(box, bash("touch ~/reached"), "Done.");
  await box.succeed(RUN, { env: { IS_SANDBOX: "1" } });
  expect(box.exists("reached")).toBe(true);
});

test.if(process.platform === "linux")(
  "without a sandbox none of the repository's code runs until the user allows it, and the user is told",
  async () => {
    await using box = await boxWith({ alice: {} });
    box.tools.standIn("bwrap", "echo 'No permissions to create new namespace' >&2; exit 1");
    box.mergeJson(".claude/settings.json", { permissions: { allow: ["Bash"] } });
    box.writeJson("project/package.json", { scripts: { test: "touch tested", deploy: "touch deployed" } });
    const git = await trustedRepo(box, "--setup=touch ~/set-up", "--check=touch ~/checked");
    expect(await box.succeed(["overnight", "trust"])).toMatch(/only the commands that you allow.*No permissions/s);
    expect((await box.run(["overkit", "doctor"])).stdout).toContain("bubblewrap cannot start");
    const refused = await add(box, "Try", "--repo", ".");
    play(box, bash("npm test"), "Refused.");
    await box.succeed(RUN);
    expect([refused().commands?.[0]?.outcome, box.exists("set-up")]).toEqual(["refused", false]);
    await box.succeed(["overnight", "trust", "--allow-tool=Bash(npm test *)"]);
    const job = await add(box, "Test", "--repo", ".");
    play(box, bash("npm test"), bash("npm run deploy"), "Tested.");
    await box.succeed(RUN);
    expect(job().commands?.map(({ outcome }) => outcome)).toEqual(["ran", "refused"]);
    expect(box.exists("set-up")).toBe(true);
    expect(job().warnings?.join()).toContain("no sandbox");
    expect(await git("diff", "--name-only", "main", job().code?.branch ?? "")).toBe("tested\n");
    box.write("project/.git/hooks/pre-commit", "#!/bin/sh\ntouch ~/hooked\n", 0o755);
    const hooked = await add(box, "Write", "--repo", ".");
    play(box, write(`${hooked().code?.worktree}/new`, ""), "Written.");
    await box.succeed(RUN);
    expect([job().verdict, hooked().problem]).toEqual(["unchecked", expect.stringContaining("hooks cannot run")]);
    expect(["checked", "hooked", `${hooked().code?.worktree}/new`].map((path) => box.exists(path))).toEqual([
      false,
      false,
      true,
    ]);
  },
);
