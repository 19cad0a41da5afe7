import { expect, test } from "bun:test";
import { readAgents } from "../../lib/features/subagents/store.ts";
import { isRunning } from "../../lib/os/processes.ts";
import { agentsOf, bash, isSubagent, resultOf } from "../features/subagents/helpers.ts";
import { deskWith, installedDeskWith } from "../features/swap/account-sandbox.ts";
import { Conversation, openClaude } from "../support/claude.ts";
import { expireAccessToken, readCredentials } from "../support/logins.ts";
import { MODES } from "../support/mac.ts";
import { waitFor } from "../support/wait.ts";

const expiringIn = (hours: number) => ({ usage: { week: { percent: 20, resetsAt: Date.now() + hours * 3_600_000 } } });

test.each(MODES)(
  "$mode: a session's subagent works on another account within the session's permissions",
  async ({ mac }) => {
    await using desk = await installedDeskWith(
      {
        alice: {},
        bob: expiringIn(10),
        work: { plan: "team", ...expiringIn(2) },
      },
      { mac },
    );
    desk.service.script = (request) => {
      if (isSubagent(request)) {
        if (request.prompt.includes("goats"))
          return `Goats: 3. ${request.text.includes("Sheep: 7") ? "I remember." : ""}`;
        const write = { name: "Write", input: { file_path: `${desk.project}/count.txt`, content: "7" } };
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
    const claude = await openClaude(desk, { args });
    const parentHears = (text: string) =>
      waitFor(
        () => desk.service.requests("turn").find((request) => !isSubagent(request) && request.prompt.includes(text)),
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
    expect([desk.exists("project/count.txt"), desk.exists("outside")]).toEqual([true, false]);

    await type("ccherd send counter 'And the goats?'", "Resumed counter on bob");
    await parentHears("Goats: 3. I remember.");
    const requests = desk.service.requests("turn").filter(isSubagent);
    expect(requests.map(({ account }) => account)).toEqual(["bob", "bob", "bob"]);
    expect(requests.flatMap(({ tools }) => tools)).not.toContain("WebFetch");

    await type("ccherd spawn wide x --permission-mode bypassPermissions", "wider than this session's acceptEdits");
    await type("ccherd spawn away x --account work", "work is in another pool than alice");

    const { sessions } = JSON.parse(await desk.succeed(["ccherd", "sessions", "--json"]));
    expect(sessions).toMatchObject([{ account: { alias: "alice" }, address: expect.stringMatching(/^uds:\//) }]);
    await desk.succeed(["ccherd", "send", String(sessions[0].pid), "The gate is open"]);
    await parentHears("The gate is open");
    await claude.waitUntilIdle();
    await claude.exit();
    expect(await desk.succeed(["ccherd", "result", "COUNTER"])).toBe("Sheep: 7.\n\n---\n\nGoats: 3. I remember.\n");
    expect(await desk.succeed(["ccherd", "log", "counter"])).toMatch(
      /Count the sheep.*Write: .*Sheep: 7.*And the goats/s,
    );
  },
);

test("a session whose mode is unknown gets the narrowest, even with its environment cleared", async () => {
  await using desk = await deskWith({ alice: {} });
  const command = "env -u CLAUDE_PID -u CLAUDECODE ccherd spawn quiet 'Look around'";
  desk.service.script = (request) =>
    request.prompt.includes("Go.") && request.toolResults.length === 0 ? bash(command) : "Seen.";
  await new Conversation(desk, { args: ["--allowedTools", "Bash"] }).ask("Go.");
  expect(await resultOf(desk, "quiet")).toMatchObject({ state: "done", permissionMode: "plan" });
});

test("a script that calls ccherd never inherits the mode of an earlier command", async () => {
  await using desk = await installedDeskWith({ alice: {} });
  desk.write("project/start.sh", 'sh -c "ccherd spawn $1 Look"');
  desk.service.script = ({ prompt, toolResults }) => {
    const command = /RUN (.*)/.exec(prompt)?.[1];
    return command && toolResults.length === 0 ? bash(command) : "Seen.";
  };
  const session = desk.own(
    new Conversation(desk, { args: ["--allowedTools", "Bash", "--permission-mode", "acceptEdits"] }),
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
    await desk.service.waitForRequest(({ prompt }) => prompt.includes(`Subagent ${name} has finished`));
    await waitFor(async () =>
      JSON.parse(await desk.succeed(["swap-guard", "sessions"])).every(({ status }) => status === "idle"),
    );
    expect(await resultOf(desk, name)).toMatchObject({ permissionMode });
  }
});

test.each(MODES)("$mode: a subagent that is capped in mid-task finishes on the next account", async ({ mac }) => {
  await using desk = await deskWith({ alice: {}, bob: expiringIn(10), carol: expiringIn(20) }, { mac });
  desk.write("project/flock.txt", "seven sheep");
  const { promise: isSent, resolve: sent } = Promise.withResolvers<void>();
  desk.service.script = async ({ account, text, prompt }) => {
    if (prompt.includes("goats")) return "No goats.";
    if (account === "carol") return text.includes("seven sheep") ? "Seven." : "I have lost the thread.";
    await isSent;
    desk.seats.bob.cap();
    return { tools: [{ name: "Read", input: { file_path: `${desk.project}/flock.txt` } }] };
  };
  await desk.succeed(["ccherd", "spawn", "counter", "-"], { stdin: "/swap alice" });
  await waitFor(() => desk.turns().length > 0);
  expect(await desk.succeed(["ccherd", "send", "counter", "Any goats?"])).toContain("is at work");
  sent();
  const servedBy = [{ alias: "bob" }, { alias: "carol" }];
  expect(await resultOf(desk, "counter")).toMatchObject({ state: "done", answer: "No goats.", servedBy });
  expect(desk.turns()).toEqual(["bob 200", "bob 429", "carol 200", "carol 200"]);
  expect(await desk.succeed(["ccherd", "log", "counter"])).toMatch(
    /5-hour limit.*Continuing on carol.*counter: Seven\./s,
  );
  expect(await desk.succeed(["cswap", "history"])).toContain("subagent counter");
});

test("ten subagents at once survive swaps and renewals", async () => {
  await using desk = await installedDeskWith({ alice: {}, bob: {}, carol: {} });
  desk.write("project/flock.txt", "sheep");
  const names = Array.from({ length: 10 }, (_, index) => `worker${index}`);
  const seats = ["alice", "bob", "carol"] as const;
  const { promise: gate, resolve: open } = Promise.withResolvers<void>();
  let isSwapping = true;
  desk.service.script = async ({ text }) => {
    await gate;
    if (!isSwapping) return `Done by ${/I am (worker\d)/.exec(text)?.[1]}.`;
    await Bun.sleep(200);
    return { tools: [{ name: "Read", input: { file_path: `${desk.project}/flock.txt` } }] };
  };
  await Promise.all(names.map((name) => desk.succeed(["ccherd", "spawn", name, `I am ${name}`])));
  const placed = Map.groupBy(await agentsOf(desk), (agent: { account: { alias: string } }) => agent.account.alias);
  expect([...placed.values()].map(({ length }) => length).sort()).toEqual([3, 3, 4]);
  await waitFor(() => desk.turns().length >= 10);
  open();
  for (const [index, name] of ["bob", "carol", "alice", "carol"].entries()) {
    await desk.succeed(["cswap", "switch", name]);
    // The parked account's subagents renew its login, and the live one's borrow a token that another process renews.
    if (index === 0) expireAccessToken(desk, desk.account("alice").home);
    if (index === 1) {
      expireAccessToken(desk);
      desk.ageProbe("carol");
    }
    const seen = desk.turns().length;
    await waitFor(() => desk.turns().length >= seen + 10);
  }
  isSwapping = false;
  const results = [];
  for (const name of names) results.push(await resultOf(desk, name));
  expect(results).toMatchObject(names.map((name) => ({ state: "done", answer: `Done by ${name}.` })));
  expect(
    desk.service
      .requests("refresh")
      .map(({ account, status }) => `${account} ${status}`)
      .sort(),
  ).toEqual(["alice 200", "carol 200"]);
  const stores = [undefined, ...seats.map((name) => desk.account(name).home)];
  const tokens = stores.flatMap((dir) => readCredentials(desk, dir)?.claudeAiOauth.refreshToken ?? []);
  expect(tokens.map((token) => desk.service.tokens.works(token))).toEqual([true, true, true]);
  expect(new Set(tokens).size).toBe(3);
});

test.each(MODES)("$mode: kill ends a subagent's commands even after its worker has died", async ({ mac }) => {
  await using desk = await deskWith({ alice: {} }, { mac });
  desk.writeJson(".claude/settings.json", { permissions: { allow: ["Bash"] } });
  desk.service.script = ({ prompt }) => {
    const file = /Sleep in (\w+)/.exec(prompt)?.[1];
    return file ? bash(`sh -c 'echo $$ > ${file}; exec sleep 600'`) : "Awake.";
  };
  const sleeper = (file: string) =>
    waitFor(() => desk.exists(`project/${file}`) && Number(desk.read(`project/${file}`)));
  await desk.succeed(["ccherd", "spawn", "sleepy", "Sleep in first"]);
  const first = await sleeper("first");
  expect((await desk.run(["ccherd", "result", "sleepy"])).code).toBe(1);
  await desk.succeed(["ccherd", "kill", "sleepy"]);
  await waitFor(() => !isRunning(first));
  expect(await agentsOf(desk)).toMatchObject([{ state: "stopped" }]);

  await desk.succeed(["ccherd", "send", "sleepy", "Sleep in second"]);
  const second = await sleeper("second");
  process.kill(readAgents(desk.ctx)[0]?.worker?.id as number, "SIGKILL");
  expect(await resultOf(desk, "sleepy")).toMatchObject({ state: "crashed", answer: null });
  await desk.succeed(["ccherd", "kill", "sleepy"]);
  await waitFor(() => !isRunning(second));

  await desk.succeed(["ccherd", "send", "sleepy", "Wake up"]);
  expect(await resultOf(desk, "sleepy")).toMatchObject({ state: "done", answer: "Awake." });
});
