import { expect, test } from "bun:test";
import { rmdirSync } from "node:fs";
import { loginState } from "../../../lib/accounts/logins/account.ts";
import { readUsage } from "../../../lib/accounts/usage/record.ts";
import { readProfileUses } from "../../../lib/accounts/usage/session-profile.ts";
import { within } from "../../../lib/core/wait.ts";
import { isRunning } from "../../../lib/os/processes.ts";
import type { ClientProcess, Job } from "../../../lib/services/runner/job.ts";
import { failOver } from "../../../lib/services/runner/placement.ts";
import { runHeadless } from "../../../lib/services/runner/run.ts";
import { bash } from "../../features/subagents/helpers.ts";
import { type AccountSandbox, boxWith, installedBoxWith } from "../../features/swap/account-sandbox.ts";
import { contextIn } from "../../support/context.ts";
import { expireAccessToken, readCredentials } from "../../support/logins.ts";
import { limitMidTask } from "../../support/task.ts";
import { waitFor } from "../../support/wait.ts";

function run<Name extends string>(box: AccountSandbox<Name>, name: Name, job: Partial<Job> = {}, env = {}) {
  const news: string[] = [];
  const basics = { prompt: "Count the sheep.", cwd: box.project, model: "sonnet", permissionMode: "manual" } as const;
  const whole = { ...basics, account: box.account(name), onNotice: (line: string) => news.push(line), ...job };
  return runHeadless(contextIn(box, { env }), whole).then((result) => ({ ...result, news: news.join("\n") }));
}

const failover = { pools: ["personal"] };

test("each run of a conversation is served by the account that it names", async () => {
  await using box = await boxWith({ alice: {}, bob: {} });
  box.seats.bob.setUsage({ fiveHour: 41 });
  box.service.script = () => "You've hit your 5-hour limit is what the message would say.";
  const first = await run(
    box,
    "bob",
    { flags: ["--setting-sources="] },
    { ANTHROPIC_API_KEY: box.service.tokens.apiKey(box.seats.alice) },
  );
  expect(first).toMatchObject({ outcome: "done", servedBy: [{ alias: "bob" }] });
  expect(first.news).toContain("ANTHROPIC_API_KEY is left out");
  expect(box.turns()).toEqual(["bob 200"]);
  expect(readProfileUses(box.ctx, first.sessionId)).toMatchObject([{ profile: { dir: box.account("bob").home } }]);
  expect(readUsage(box.ctx, box.account("bob").id).windows).toContainEqual(expect.objectContaining({ percent: 41 }));

  box.service.script = ({ toolResults }) => (toolResults.length > 0 ? "I could not." : bash("touch made"));
  const second = await run(box, "alice", { sessionId: first.sessionId, prompt: "Now the goats." });
  expect(second).toMatchObject({ outcome: "denied", deniedTools: ["Bash"], answer: "I could not." });
  expect(box.service.requests("turn").at(-1)?.text).toContain("Count the sheep.");
  expect(box.exists("project/made")).toBe(false);
});

test("a key in any settings file stops a run before it starts, unless the user has opted in", async () => {
  await using box = await boxWith({ alice: {} });
  const key = box.service.tokens.apiKey(box.seats.alice);
  const files = [
    [".claude/settings.json", { apiKeyHelper: `echo ${key}` }],
    ["project/.claude/settings.local.json", { env: { ANTHROPIC_API_KEY: key } }],
  ] as const;
  for (const [path, settings] of files) {
    box.writeJson(".claude/settings.json", {});
    box.writeJson(path, settings);
    const result = await run(box, "alice");
    expect(result.outcome).toBe("blocked");
    expect(result.problem).toContain(path);
  }
  expect(box.turns()).toEqual([]);
  box.configure("[runner]\nallowSettingsKey = true");
  expect((await run(box, "alice")).outcome).toBe("done");
  expect(box.service.requests("turn")[0]?.token).toBe(key);
});

test("a capped run waits for the reset only when allowed to", async () => {
  await using box = await installedBoxWith({ alice: {}, work: { plan: "team" } });
  const first = limitMidTask(box.service, box.seats.alice, "week");
  const capped = await run(box, "alice", { prompt: first.prompt, failover });
  const freesAt = box.seats.alice.meters.week?.resetsAt;
  expect(capped).toMatchObject({ outcome: "capped", servedBy: [{ alias: "alice" }], freesAt });
  expect(box.blocks("alice")).toMatchObject([{ kind: "weekly" }]);
  expect([box.turns(), box.switches(), box.notifications()]).toEqual([["alice 200", "alice 429"], [], []]);

  const { prompt, report } = limitMidTask(box.service, box.seats.work);
  const ctx = contextIn(box);
  const waited = await runHeadless(ctx, {
    ...{ prompt, cwd: box.project, model: "sonnet", permissionMode: "manual", account: box.account("work") },
    failover: { pools: [box.seats.work.organizationUuid], maxWaitMs: 4 * 3_600_000 },
    onWait: (until) => {
      box.seats.work.setUsage({ fiveHour: 0 });
      ctx.setNow(until + 60_000);
    },
  });
  expect(waited).toMatchObject({ outcome: "done", answer: report });
  expect(box.turns().slice(2)).toEqual(["work 200", "work 429", "work 200", "work 200"]);
});

test("an account whose limit has reset since it stopped a run gets that run again", async () => {
  await using box = await boxWith({ alice: {} });
  const job = { failover: { ...failover, maxWaitMs: 60_000 }, onWait: (until) => box.ctx.setNow(until + 60_000) };
  const state = { waitedMs: 0, refusedOn: [], tried: new Map() };
  const next = await failOver(box.ctx, job, { outcome: "capped", account: box.account("alice") }, state);
  expect([next?.alias, state.waitedMs > 0]).toEqual(["alice", true]);
});

test("a run that starts to bill extra usage moves on at its next tool call", async () => {
  await using box = await boxWith({ alice: {}, bob: {} });
  box.seats.alice.extraUsage = { used: 0, limit: null };
  box.seats.alice.cap();
  box.service.script = ({ account }) => (account === "alice" ? bash("sleep 600") : "Finished.");
  const result = await run(box, "alice", { failover, flags: ["--allowedTools=Bash(sleep *)"] });
  expect(result).toMatchObject({ outcome: "done", usedExtraUsage: true, account: { alias: "bob" } });
  expect(box.turns()).toEqual(["alice 200", "bob 200"]);
});

test("a stale loan is told apart from a dead login", async () => {
  await using box = await boxWith({ alice: {}, bob: {} });
  box.service.script = ({ toolResults }) => {
    if (toolResults.length > 0 || box.turns().length > 1) return "Finished.";
    expireAccessToken(box);
    box.ageProbe("alice");
    return bash("true");
  };
  expect(await run(box, "alice", { flags: ["--allowedTools=Bash"] })).toMatchObject({
    outcome: "done",
    answer: "Finished.",
  });
  expect(box.turns()).toContain("alice 401");
  expect(box.service.tokens.works(readCredentials(box)?.claudeAiOauth.refreshToken ?? "")).toBe(true);

  box.service.tokens.revoke(box.seats.bob);
  const dead = await run(box, "bob");
  expect(dead.outcome).toBe("logged-out");
  expect(dead.problem).toContain("swap-guard login bob");
  expect(loginState(box.account("bob"), Date.now())).not.toBe("ok");
});

test("stopping a run ends the commands that it has started, even those that ignore the signal", async () => {
  await using box = await boxWith({ alice: {} });
  box.service.script = () => bash("sh -c 'trap \"\" TERM; echo $$ > pid; exec sleep 600'");
  const stop = new AbortController();
  const clients: ClientProcess[] = [];
  const onStart = (client: ClientProcess) => clients.push(client);
  const running = run(box, "alice", { flags: ["--allowedTools=Bash"], signal: stop.signal, onStart });
  const pid = await waitFor(() => box.exists("project/pid") && Number(box.read("project/pid")));
  stop.abort();
  expect((await running).outcome).toBe("stopped");
  await waitFor(() => !isRunning(pid));
  expect(clients.map(({ group }) => isRunning(group.id))).toEqual([false]);
});

test("a silent client, a slow one and one that dies are told apart", async () => {
  await using box = await boxWith({ alice: {} });
  box.tools.standIn("claude", "exec sleep 600");
  expect((await run(box, "alice", { startupMs: 50 })).outcome).toBe("hung");
  expect((await run(box, "alice", { timeoutMs: 50 })).outcome).toBe("timed-out");
  box.tools.standIn("claude", "echo 'bad key sk-ant-oat01-canarycanary' >&2; exit 3");
  expect(await run(box, "alice")).toMatchObject({ outcome: "crashed", problem: "bad key [secret]" });
});

test("a refusal to change account is reported with the reset to wait for", async () => {
  await using box = await boxWith({ alice: {}, bob: {} });
  const { prompt } = limitMidTask(box.service, box.seats.alice);
  const { sessionId } = await run(box, "alice", { prompt });
  box.tools.standIn("claude", "echo 'This session was started with another account.' >&2; exit 1");
  const refused = await run(box, "bob", { sessionId, failover });
  expect(refused).toMatchObject({ outcome: "refused", freesAt: box.seats.alice.meters.fiveHour?.resetsAt });
  expect(refused.problem).toMatch(/started with another account.*runner.allowAccountSwitch.*alice frees at/);
  box.configure("[runner]\nallowAccountSwitch = true");
  await run(box, "bob", { sessionId });
  expect(box.tools.calls("claude").map((args) => args.includes("--allow-account-switch"))).toEqual([false, true]);
});

test("a turn that a background task starts after the answer does not replace it", async () => {
  await using box = await boxWith({ alice: {} });
  const turn = (result: string) => [
    { type: "system", subtype: "init" },
    { type: "result", subtype: "success", result },
  ];
  const lines = [...turn("The report."), ...turn("The build has ended.")].map((line) => JSON.stringify(line));
  box.tools.standIn("claude", `echo '${lines.join("\n")}'`);
  expect((await run(box, "alice")).answer).toBe("The report.\n\nThe build has ended.");
});

test("stopping a run does not lose a login that is being renewed", async () => {
  await using box = await boxWith({ alice: {}, bob: {} });
  box.service.script = () => bash("sleep 600");
  const onReading = () => "Over the budget.";
  const halted = await run(box, "bob", { flags: ["--allowedTools=Bash"], onReading });
  expect(halted).toMatchObject({ outcome: "stopped", problem: "Over the budget." });

  const { home } = box.account("bob");
  expireAccessToken(box, home);
  const refresh = box.service.hold("refresh");
  const stop = new AbortController();
  const running = run(box, "bob", { signal: stop.signal });
  await refresh.reached();
  stop.abort();
  expect(await within(running, 500)).toBeUndefined();
  refresh.release();
  expect((await running).outcome).toBe("stopped");
  expect(box.service.tokens.works(readCredentials(box, home)?.claudeAiOauth.refreshToken ?? "")).toBe(true);
});

test("a client that holds the renewal lock is not even asked to end until it lets go", async () => {
  await using box = await boxWith({ alice: {}, bob: {} });
  const lock = `${box.account("bob").home}/.oauth_refresh.lock`;
  box.tools.standIn("claude", `mkdir '${lock}'; exec sleep 600`);
  const stop = new AbortController();
  const clients: ClientProcess[] = [];
  const running = run(box, "bob", { signal: stop.signal, onStart: (client) => clients.push(client) });
  await waitFor(() => clients[0] && box.exists(lock));
  stop.abort();
  await within(running, 300);
  expect(clients.map(({ group }) => isRunning(group.id))).toEqual([true]);
  rmdirSync(lock);
  expect((await running).outcome).toBe("stopped");
});

test("a client gets its prompt only after onStart has stored it", async () => {
  await using box = await boxWith({ alice: {} });
  box.tools.standIn("claude", `bash -c 'read -t 1 early; echo "$early"' >~/early; touch ~/looked; cat >~/late`);
  const onStart = () => {
    while (!box.exists("looked")) Bun.sleepSync(10);
  };
  await run(box, "alice", { onStart });
  expect([box.read("early"), box.read("late")]).toEqual(["\n", "Count the sheep."]);
});
