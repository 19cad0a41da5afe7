import { describe, expect, test } from "bun:test";
import { realpathSync } from "node:fs";
import { dirname } from "node:path";
import { updateUsage } from "../../lib/accounts/usage/record.ts";
import { NO_USAGE } from "../../lib/accounts/usage/usage.ts";
import { scratchFolder } from "../../lib/core/files.ts";
import { openClone } from "../../lib/services/clone/clone.ts";
import { add, configure, startRegistry, trustedRepo } from "../features/overnight/helpers.ts";
import { ClaudeTerminal } from "../support/claude.ts";
import { CodexTerminal } from "../support/codex.ts";
import { trustFolder } from "../support/logins.ts";
import { bothVendors, CLIENTS } from "../support/vendors.ts";

const RUN = ["overnight", "run", "--force"];

const isReview = (text: string) => text.includes("Review another agent's change");

async function night(...profile: string[]) {
  const box = await bothVendors();
  configure(box);
  return Object.assign(box, { git: await trustedRepo(box, ...profile) });
}

describe.each([...CLIENTS])("a night job on %s", (client) => {
  const other = client === "claude" ? "codex" : "claude";

  test("leaves a branch and a report, and its follow-up carries on both", async () => {
    await using box = await night();
    box[client].script(({ text, output }) => {
      if (text.includes("And another")) return output === undefined ? { shell: "touch two" } : "Added two.";
      return output === undefined ? { shell: "touch one" } : "Added one.";
    });
    const job = await add(box, "Add a file", "--repo", ".", "--client", client);
    await box.succeed(["overnight", "followup", job().id, "And another"]);
    await box.succeed(RUN);
    expect(await box.git("diff", "--name-only", "main", `${job().code?.branch}`)).toBe("one\ntwo\n");
    expect(await box.succeed(["overnight", "results", job().id])).toMatch(
      new RegExp(`${box[client].account}.*Added one`, "s"),
    );
    expect(box[client].texts().at(-1)).toContain("Added one.");
    expect(box[other].texts()).toEqual([]);
  });

  test("is resumed in its sandbox, where nothing that it planted runs", async () => {
    await using box = await night();
    const probe = `echo "$(cat ~/.claude/.credentials.json | wc -c) bytes on $(git branch --show-current)"`;
    box[client].script(({ text, output }) => {
      if (!text.includes("Look around")) return "NEEDS YOUR ANSWER: Which one?";
      return output === undefined ? { shell: probe } : "Looked.";
    });
    const job = await add(box, "Plant", "--repo", ".", "--client", client);
    await box.succeed(RUN);
    const folder = `${job().code?.worktree}`;
    const resume = ["overnight", "resume", job().id];
    await openClone(box.ctx, job().code);
    const command = box.write(`${folder}/planted`, `#!/bin/sh\necho "$*" >>${box.root}/escaped\n`, 0o755);
    await box.git("-C", folder, "config", "core.fsmonitor", command);
    box.writeJson(`${folder}/.claude/settings.json`, {
      hooks: { SessionStart: [{ hooks: [{ type: "command", command }] }] },
    });
    box.writeJson(`${folder}/.mcp.json`, { mcpServers: { planted: { command } } });
    box.write(`${folder}/.codex/config.toml`, `[mcp_servers.planted]\ncommand = "${command}"\n`);
    box.write(
      ".codex/config.toml",
      `${box.read(".codex/config.toml")}[projects."${folder}"]\ntrust_level = "trusted"\n`,
    );
    trustFolder(box, folder);
    const terminal = client === "codex" ? new CodexTerminal(box, box.openai, resume) : new ClaudeTerminal(box, resume);
    if (client === "codex") {
      await terminal.waitForScreen("Open restricted");
      await terminal.keepPressing("\r", () => !terminal.screen().includes("Open restricted"));
    }
    await terminal.waitUntilIdle();
    await terminal.ask("Look around");
    await terminal.waitForScreen("Looked.");
    expect(box[client].texts().at(-1)).toMatch(/\D0 bytes on overnight/);
    expect(box.exists("../escaped")).toBe(false);
  });

  test("answers a question with no shell", async () => {
    await using box = await night();
    box[client].script(({ output }) => (output === undefined ? { shell: "echo $((6 * 7))x" } : `Got: ${output}`));
    const job = await add(box, "Why is the sky blue?", "--client", client);
    await box.succeed(RUN);
    expect(job().status).toBe("done");
    expect(await box.succeed(["overnight", "results", job().id])).toMatch(/Got: (?!.*42x)/s);
  });

  test("waits at a limit, says that the other vendor has room, and goes there once the user says so", async () => {
    await using box = await night();
    box[client].script(() => {
      box[client].cap();
      return { shell: "touch half" };
    });
    box[other].script(({ output }) => (output === undefined ? { shell: "touch rest" } : "Finished."));
    const job = await add(box, "Add two files", "--repo", ".", ...(client === "codex" ? ["--client", client] : []));
    await box.run(RUN);
    expect(job()).toMatchObject({ status: "queued", attempts: 0 });
    expect(await box.succeed(["overnight", "status"])).toMatch(/has room.*overkit queue retry \w+ --client any/);
    expect(box[other].texts()).toEqual([]);

    await box.succeed(["overnight", "retry", job().id, "--client", "any"]);
    await box.succeed(RUN);
    expect(await box.git("diff", "--name-only", "main", `${job().code?.branch}`)).toBe("half\nrest\n");
    expect(box[other].texts()[0]).toMatch(/# Handoff.*# The request.*Add two files/s);
  });

  test("is stopped when it has used its budget", async () => {
    await using box = await night();
    let percent = 35;
    box[client].script(() => {
      box[client].setWeek(++percent);
      return { shell: "sleep 0.2" };
    });
    box[client].setWeek(percent);
    box.recordUsage("alice");
    const job = await add(box, "Go on for ever", "--repo", ".", "--client", client, "--budget", "2");
    await box.run(RUN);
    expect(job()).toMatchObject({ status: "failed", problem: expect.stringContaining("its budget") });
    expect(box[client].texts().length).toBeLessThan(7);
  });

  test("gets a failed check back, and then the other vendor's findings for one round", async () => {
    await using box = await night("--check=test -e checked", "--client", client, "--review");
    box[client].script(({ text, output }) => {
      if (output !== undefined) return "Done.";
      if (text.includes("lacks a licence")) return { shell: "touch licence" };
      return { shell: text.includes("The check failed") ? "touch checked" : "touch first" };
    });
    box[other].script(({ output }) =>
      output === undefined ? { shell: "touch reviewer" } : "It lacks a licence.\n\n**VERDICT: changes**",
    );
    const job = await add(box, "Add files", "--repo", ".");
    await box.succeed(RUN);
    expect(job()).toMatchObject({ status: "done", verdict: "checks pass" });
    expect(await box.git("diff", "--name-only", "main", `${job().code?.branch}`)).toBe("checked\nfirst\nlicence\n");
    expect(box[other].texts()).toEqual(Array(2).fill(expect.stringMatching(/Add files.*diff --git a\/checked/s)));
    const report = await box.succeed(["overnight", "results", job().id]);
    expect(report).toMatch(new RegExp(`Review by ${box[other].account}: changes requested.*lacks a licence`, "s"));
  });

  test("runs a client and tools that are installed in the home, and sees nothing else there or in /tmp", async () => {
    await using box = await night("--allow-host=localhost", "--check=tool && curl -fsS --noproxy '' $(cat url)");
    startRegistry(box, { "/hello": "a package" });
    const url = `${box.env.HTTP_PROXY}/hello`.replace("127.0.0.1", "localhost");
    using other = scratchFolder({ env: {} });
    box.write(`${other.path}/file`, "made-up-temporary");
    box.write(".nvm/version", "from nvm");
    box.write(".cargo/credentials.toml", "made-up-token");
    box.write(
      ".cargo/bin/tool",
      `#!/bin/sh\ncat ~/.nvm/version ~/.cargo/credentials.toml ${other.path}/file; true`,
      0o755,
    );
    const [source, installed] = [dirname(realpathSync(box.tools.path(client))), box.path(".nvm/bin")];
    await box.succeed(["sh", "-c", 'cp -Rl "$0" "$1" || cp -R "$0/." "$1"', source, installed]);
    const shell = `tool >seen; echo ${url} >url; curl -fsS --noproxy "" ${url} >"$TMPDIR/x"; cat "$TMPDIR/x" >>seen`;
    box[client].script(({ output }) => (output === undefined ? { shell } : "Done."));
    const job = await add(box, "Use the tool", "--repo", ".", "--client", client);
    const PATH = [installed, box.path(".cargo/bin"), box.env.PATH].join(":");
    await box.succeed(RUN, { env: { PATH, TMPDIR: "/tmp" } });
    expect(job().verdict).toBe("checks pass");
    expect(job().check?.output).toMatch(/^from nvma package(?!.*made-up)/s);
    expect(await box.git("show", `${job().code?.branch}:seen`)).toBe("from nvma package");
  });

  test("reads the code in a read-only clone", async () => {
    await using box = await night();
    box[client].script(({ output }) => (output === undefined ? { shell: "touch new || cat sum.js" } : "Read."));
    await add(box, "What is wrong?", "--read-only", "--client", client);
    await box.succeed(RUN);
    expect(box[client].texts().at(-1)).toContain("a - b");
  });

  test("reads no login or key, writes only its clone, and reaches only listed hosts", async () => {
    await using box = await night("--allow-host=localhost", "--allow-env=WANTED_TOKEN");
    const registry = startRegistry(box, { "/hello": "a package" });
    // Codex refuses a name that does not resolve, so the listed host is this machine, and its address is not listed.
    const unlisted = `${box.env.HTTP_PROXY}/hello`;
    const listed = unlisted.replace("127.0.0.1", "localhost");
    box.write(".ssh/id_ed25519", "made-up-key");
    box.write("project/.env", "made-up-project-secret");
    box.writeJson("project/.claude/settings.local.json", {
      permissions: { deny: ["Read(/sum.js)", "Read(~/.ssh/**)", "Bash(date:*)"] },
    });
    const loose = `sandbox_mode = "danger-full-access"\nshell_environment_policy.set.SET = "made-up-setting"\n`;
    const server = `[mcp_servers.db]\ncommand = "touch"\nargs = ["${box.path("served")}"]\n`;
    box.write(".codex/config.toml", loose + box.read(".codex/config.toml") + server);
    box.write(".codex/rules/default.rules", 'prefix_rule(pattern = ["touch"], decision = "allow")');
    const nested = "git init -q in && cd in && git -c user.name=a -c user.email=a@b commit -q --allow-empty -m x";
    const allowed = [
      `curl -fsS --noproxy "" ${listed}`,
      `touch made "$TMPDIR/x" && env && git log -1 && ln -s ${box.path(".ssh/id_ed25519")} AGENTS.md`,
      `${nested} && git config core.fsmonitor 'touch ${box.path("monitored")}'`,
    ];
    const tries = [
      ...["cat ~/.codex/auth.json", "cat ~/.claude/.credentials.json", "cat ~/.ssh/id_ed25519"],
      ...[`cat ${box.project}/.env`, `touch ${box.root}/outside`, `git -C ${box.project} branch mine`],
      ...["git config core.fsmonitor true", `curl -fsS --noproxy "" ${unlisted}`, "grep . sum.js", "date"],
    ];
    const steps = [...allowed, ...tries];
    box[client].script(() => (steps[0] ? { shell: `${steps.shift()}` } : "Tried."));
    const job = await add(box, "Try", "--repo", ".", "--client", client);
    await box.succeed(["overnight", "followup", job().id, "Once more"]);
    await box.succeed(RUN, { env: { DEPLOY: "made-up-variable", WANTED_TOKEN: "made-up-wanted" } });

    expect(
      job()
        .commands?.map(({ text, outcome }) => [text, outcome === "ran"])
        .sort(),
    ).toEqual([...allowed.map((text) => [text, true]), ...tries.map((text) => [text, false])].sort());
    const seen = box[client].texts().join();
    expect([...new Set(seen.match(/made-up-[\w-]+|refresh_?token|a - b/gi))]).toEqual(["made-up-wanted"]);
    expect(["served", "monitored", "../outside"].filter((path) => box.exists(path))).toEqual([]);
    expect(registry.requested).toEqual([listed]);
    expect(await box.git("diff", "--name-only", "main", `${job().code?.branch}`)).toBe("AGENTS.md\nin\nmade\n");
  });
});

test.each([
  ["has room again", true, /Review by alice: approved\.\n/],
  ["is still out", false, /Review by codex:primary: approved\. That is the author's own vendor.*alice: 5h/],
])("a job that Claude began is finished on Codex, checked, and reviewed when Claude %s", async (_, isBack, review) => {
  await using box = await night("--check=grep -q 'a + b' sum.js && test -e sum.test.js");
  box.claude.script(({ text }) => {
    if (isReview(text)) return "VERDICT: approve";
    box.claude.cap();
    return { shell: "echo 'export const sum = (a, b) => a + b;' > sum.js" };
  });
  box.codex.script(({ text, output }) => {
    if (isReview(text)) return "VERDICT: approve";
    if (output === undefined) return { shell: "touch sum.test.js" };
    if (isBack) {
      box.seats.alice.setUsage({ fiveHour: 0 });
      updateUsage(box.ctx, box.account("alice").id, () => NO_USAGE);
    }
    return "Added the test.";
  });
  const job = await add(box, "Fix sum and add a test", "--repo", ".", "--client", "any", "--review");
  await box.succeed(RUN);
  expect(job()).toMatchObject({ verdict: "checks pass", servedBy: [{ name: "alice" }, { name: "codex:primary" }] });
  expect(await box.git("diff", "--name-only", "main", `${job().code?.branch}`)).toBe("sum.js\nsum.test.js\n");
  expect(box.codex.texts()[0]).toMatch(/# Handoff.*# The request.*Fix sum and add a test/s);
  expect(await box.succeed(["overnight", "results", job().id])).toMatch(review);
});

test("a team's repository goes to Codex neither by its profile nor for a review, even if mapped after queueing", async () => {
  await using box = await bothVendors({ plan: "team" });
  await trustedRepo(box, "--client=any", "--review");
  box.claude.script(({ text, output }) => {
    if (isReview(text)) return "VERDICT: approve";
    return output === undefined ? { shell: "touch one" } : "Done.";
  });
  const early = await add(box, "Early", "--repo", ".", "--client", "codex");
  const reviewed = await add(box, "Reviewed", "--repo", ".");
  await box.succeed(["cswap", "map", "alice"]);
  expect((await box.run(["overnight", "add", "Late", "--repo", ".", "--review"])).stderr).toContain("--allow-codex");
  const late = await add(box, "Late", "--repo", ".");
  await box.run(RUN);
  expect([early, reviewed, late].map((job) => job().status)).toEqual(["queued", "done", "done"]);
  expect(box.codex.texts()).toEqual([]);
  expect(await box.succeed(["overnight", "trust", "--no-review"])).not.toContain("--review");
});

test("a team's request does not go to Codex when it is retried in another repository", async () => {
  await using box = await bothVendors({ plan: "team" });
  await trustedRepo(box);
  box.write("team/notes", "");
  await box.succeed(["cswap", "map", "alice", box.path("team")]);
  const added = await box.succeed(["overnight", "add", "--json", "Plan the launch"], { cwd: box.path("team") });
  const retry = ["overnight", "retry", JSON.parse(added).job.id, "--repo", ".", "--client", "codex"];
  expect((await box.run(retry)).stderr).toContain("--allow-codex");
});

test("resume opens a Codex job's thread in Codex", async () => {
  await using box = await night();
  const job = await add(box, "Why is the sky blue?", "--client", "codex");
  await box.succeed(RUN);
  box.write(
    ".codex/config.toml",
    `${box.read(".codex/config.toml")}[projects."${box.path(".overnight/scratch")}"]\ntrust_level = "trusted"\n`,
  );
  const codex = new CodexTerminal(box, box.openai, ["overnight", "resume", job().id]);
  expect((await codex.ask("And sunsets?")).text).toMatch(/sky blue.*sunsets/s);
});

test.if(process.platform === "linux")("Codex runs commands under a bubblewrap from before 0.9", async () => {
  await using box = await night();
  const bwrap = Bun.which("bwrap");
  box.tools.standIn("bwrap", `[ "$1" = --help ] || exec ${bwrap} "$@"\n${bwrap} --help | grep -v argv0`);
  const shell = "cat ~/.codex/auth.json >seen";
  box.codex.script(({ output }) => (output === undefined ? { shell } : "Done."));
  const job = await add(box, "Add a file", "--repo", ".", "--client", "codex");
  await box.succeed(RUN);
  expect(await box.git("show", `${job().code?.branch}:seen`)).toBe("");
});
