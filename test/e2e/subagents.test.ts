import { expect, test } from "bun:test";
import { readAgents } from "../../lib/features/subagents/store.ts";
import { isRunning } from "../../lib/os/processes.ts";
import { agentsOf, bash, isSubagent, resultOf } from "../features/subagents/helpers.ts";
import { boxWith, installedBoxWith } from "../features/swap/account-sandbox.ts";
import { Conversation, openClaude } from "../support/claude.ts";
import { expireAccessToken, readCredentials } from "../support/logins.ts";
import { MODES } from "../support/mac.ts";
import { waitFor } from "../support/wait.ts";

const expiringIn = (hours: number) => ({ usage: { week: { percent: 20, resetsAt: Date.now() + hours * 3_600_000 } } });

test.each(MODES)(
  "$mode: a session's subagent works on another account within the session's permissions",
  async ({ mac }) => {
    await using box = await installedBoxWith(
      {
        alice: {},
        bob: expiringIn(10),
        work: { plan: "team", ...expiringIn(2) },
      },
      { mac },
    );
    box.service.script = (request) => {
      if (isSubagent(request)) {
        if (request.prompt.includes("goats"))
          return `Goats: 3. ${request.text.includes("Sheep: 7") ? "I remember." : ""}`;
        const write = { name: "Write", input: { file_path: `${box.project}/count.txt`, content: "7" } };
        return request.toolResults.length > 0 ? "Sheep: 7." : { tools: [write, ...bash("touch ../outside").tools] };
      }
      const command = /RUN (.*)/.exec(request.prompt)?.[1];
      return command && request.toolResults.length === 0 ? bash(command) : "Noted.";
    };
    const args = [
      "--permission-mode",
      "acceptEdits",
      "--allowedTools",
      "Bash(ccherd *)",
      "--disallowedTools",
      "WebFetch",
    ];
    const claude = await openClaude(box, { args });
    const parentHears = (text: string) =>
      waitFor(
        () => box.service.requests("turn").find((request) => !isSubagent(request) && request.prompt.includes(text)),
        text,
      );
    const type = async (command: string, expected: string) => {
      await claude.waitUntilIdle();
      await claude.submit(`RUN ${command}`);
      return await parentHears(expected);
    };

    await type("ccherd spawn counter 'Count the sheep'", "Started counter on bob");
    const report = await parentHears("Subagent counter has finished on bob");
    expect(report.account).toBe("alice");
    expect(report.prompt).toContain("Sheep: 7.");
    expect(report.prompt).toContain("Permission was refused for Bash");
    expect([box.exists("project/count.txt"), box.exists("outside")]).toEqual([true, false]);

    await type("ccherd send counter 'And the goats?'", "Resumed counter on bob");
    await parentHears("Goats: 3. I remember.");
    const requests = box.service.requests("turn").filter(isSubagent);
    expect(requests.map(({ account }) => account)).toEqual(["bob", "bob", "bob"]);
    expect(requests.flatMap(({ tools }) => tools)).not.toContain("WebFetch");

    await type("ccherd spawn wide x --permission-mode bypassPermissions", "wider than this session's acceptEdits");
    await type("ccherd spawn away x --account work", "work is in another pool than alice");

    const { sessions } = JSON.parse(await box.succeed(["ccherd", "sessions", "--json"]));
    expect(sessions).toMatchObject([{ account: { alias: "alice" }, address: expect.stringMatching(/^uds:\//) }]);
    await box.succeed(["ccherd", "send", String(sessions[0].pid), "The gate is open"]);
    await parentHears("The gate is open");
    await claude.waitUntilIdle();
    await claude.exit();
    expect(await box.succeed(["ccherd", "result", "COUNTER"])).toBe("Sheep: 7.\n\n---\n\nGoats: 3. I remember.\n");
    expect(await box.succeed(["ccherd", "log", "counter"])).toMatch(
      /Count the sheep.*Write: .*Sheep: 7.*And the goats/s,
    );
  },
);

test("a session whose mode is unknown gets the narrowest, even with its environment cleared", async () => {
  await using box = await boxWith({ alice: {} });
  const command = "env -u CLAUDE_PID -u CLAUDECODE ccherd spawn quiet 'Look around'";
  box.service.script = (request) =>
    request.prompt.includes("Go.") && request.toolResults.length === 0 ? bash(command) : "Seen.";
  await new Conversation(box, { args: ["--allowedTools", "Bash"] }).ask("Go.");
  expect(await resultOf(box, "quiet")).toMatchObject({ state: "done", permissionMode: "plan" });
});

test("a script that calls ccherd never inherits the mode of an earlier command", async () => {
  await using box = await installedBoxWith({ alice: {} });
  box.write("project/start.sh", 'sh -c "ccherd spawn $1 Look"');
  box.service.script = ({ prompt, toolResults }) => {
    const command = /RUN (.*)/.exec(prompt)?.[1];
    return command && toolResults.length === 0 ? bash(command) : "Seen.";
  };
  const session = box.own(
    new Conversation(box, { args: ["--allowedTools", "Bash", "--permission-mode", "acceptEdits"] }),
  );
  const commands = [
    ["direct", "ccherd spawn direct Look | cat", "acceptEdits"],
    ["front", "overkit spawn front Look", "acceptEdits"],
    ["hidden", "sh start.sh hidden # calls ccherd", "plan"],
    ["named", "command -v ccherd && sh start.sh named", "acceptEdits"],
  ];
  for (const [name, command, permissionMode] of commands) {
    // The subagent's report starts a turn, which must end before the next command is typed.
    await session.ask(`RUN ${command}`);
    await box.service.waitForRequest(({ prompt }) => prompt.includes(`Subagent ${name} has finished`));
    await waitFor(async () =>
      JSON.parse(await box.succeed(["swap-guard", "sessions"])).every(({ status }) => status === "idle"),
    );
    expect(await resultOf(box, name)).toMatchObject({ permissionMode });
  }
});

test.each(MODES)("$mode: a subagent that is capped in mid-task finishes on the next account", async ({ mac }) => {
  await using box = await boxWith({ alice: {}, bob: expiringIn(10), carol: expiringIn(20) }, { mac });
  box.write("project/flock.txt", "seven sheep");
  const { promise: isSent, resolve: sent } = Promise.withResolvers<void>();
  box.service.script = async ({ account, text, prompt }) => {
    if (prompt.includes("goats")) return "No goats.";
    if (account === "carol") return text.includes("seven sheep") ? "Seven." : "I have lost the thread.";
    await isSent;
    box.seats.bob.cap();
    return { tools: [{ name: "Read", input: { file_path: `${box.project}/flock.txt` } }] };
  };
  await box.succeed(["ccherd", "spawn", "counter", "-"], { stdin: "/swap alice" });
  await waitFor(() => box.turns().length > 0);
  expect(await box.succeed(["ccherd", "send", "counter", "Any goats?"])).toContain("is at work");
  sent();
  const servedBy = [{ alias: "bob" }, { alias: "carol" }];
  expect(await resultOf(box, "counter")).toMatchObject({ state: "done", answer: "No goats.", servedBy });
  expect(box.turns()).toEqual(["bob 200", "bob 429", "carol 200", "carol 200"]);
  expect(await box.succeed(["ccherd", "log", "counter"])).toMatch(
    /5-hour limit.*Continuing on carol.*counter: Seven\./s,
  );
  expect(await box.succeed(["cswap", "history"])).toContain("subagent counter");
});

test("ten subagents at once survive swaps and renewals", async () => {
  await using box = await installedBoxWith({ alice: {}, bob: {}, carol: {} });
  box.write("project/flock.txt", "sheep");
  const names = Array.from({ length: 10 }, (_, index) => `worker${index}`);
  const seats = ["alice", "bob", "carol"] as const;
  const { promise: gate, resolve: open } = Promise.withResolvers<void>();
  let isSwapping = true;
  box.service.script = async ({ text }) => {
    await gate;
    if (!isSwapping) return `Done by ${/I am (worker\d)/.exec(text)?.[1]}.`;
    await Bun.sleep(200);
    return { tools: [{ name: "Read", input: { file_path: `${box.project}/flock.txt` } }] };
  };
  await Promise.all(names.map((name) => box.succeed(["ccherd", "spawn", name, `I am ${name}`])));
  const placed = Map.groupBy(await agentsOf(box), (agent: { account: { alias: string } }) => agent.account.alias);
  expect([...placed.values()].map(({ length }) => length).sort()).toEqual([3, 3, 4]);
  await waitFor(() => box.turns().length >= 10);
  open();
  for (const [index, name] of ["bob", "carol", "alice", "carol"].entries()) {
    await box.succeed(["cswap", "switch", name]);
    // The parked account's subagents renew its login, and the live one's borrow a token that another process renews.
    if (index === 0) expireAccessToken(box, box.account("alice").home);
    if (index === 1) {
      expireAccessToken(box);
      box.ageProbe("carol");
    }
    const seen = box.turns().length;
    await waitFor(() => box.turns().length >= seen + 10);
  }
  isSwapping = false;
  const results = [];
  for (const name of names) results.push(await resultOf(box, name));
  expect(results).toMatchObject(names.map((name) => ({ state: "done", answer: `Done by ${name}.` })));
  expect(
    box.service
      .requests("refresh")
      .map(({ account, status }) => `${account} ${status}`)
      .sort(),
  ).toEqual(["alice 200", "carol 200"]);
  const stores = [undefined, ...seats.map((name) => box.account(name).home)];
  const tokens = stores.flatMap((dir) => readCredentials(box, dir)?.claudeAiOauth.refreshToken ?? []);
  expect(tokens.map((token) => box.service.tokens.works(token))).toEqual([true, true, true]);
  expect(new Set(tokens).size).toBe(3);
});

test.each(MODES)("$mode: kill ends a subagent's commands even after its worker has died", async ({ mac }) => {
  await using box = await boxWith({ alice: {} }, { mac });
  box.writeJson(".claude/settings.json", { permissions: { allow: ["Bash"] } });
  box.service.script = ({ prompt }) => {
    const file = /Sleep in (\w+)/.exec(prompt)?.[1];
    return file ? bash(`sh -c 'echo $$ > ${file}; exec sleep 600'`) : "Awake.";
  };
  const sleeper = (file: string) => waitFor(() => box.exists(`project/${file}`) && Number(box.read(`project/${file}`)));
  await box.succeed(["ccherd", "spawn", "sleepy", "Sleep in first"]);
  const first = await sleeper("first");
  expect((await box.run(["ccherd", "result", "sleepy"])).code).toBe(1);
  await box.succeed(["ccherd", "kill", "sleepy"]);
  await waitFor(() => !isRunning(first));
  expect(await agentsOf(box)).toMatchObject([{ state: "stopped" }]);

  await box.succeed(["ccherd", "send", "sleepy", "Sleep in second"]);
  const second = await sleeper("second");
  process.kill(readAgents(box.ctx)[0]?.worker?.id as number, "SIGKILL");
  expect(await resultOf(box, "sleepy")).toMatchObject({ state: "crashed", answer: null });
  await box.succeed(["ccherd", "kill", "sleepy"]);
  await waitFor(() => !isRunning(second));

  await box.succeed(["ccherd", "send", "sleepy", "Wake up"]);
  expect(await resultOf(box, "sleepy")).toMatchObject({ state: "done", answer: "Awake." });
});
