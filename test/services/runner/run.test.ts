import { expect, test } from "bun:test";
import { rmdirSync } from "node:fs";
import { loginState } from "../../../lib/accounts/logins/account.ts";
import { readUsage } from "../../../lib/accounts/usage/record.ts";
import { readProfileUses } from "../../../lib/accounts/usage/session-profile.ts";
import { within } from "../../../lib/core/wait.ts";
import { isRunning } from "../../../lib/os/processes.ts";
import type { ClientProcess, Job } from "../../../lib/services/runner/job.ts";
import { runHeadless } from "../../../lib/services/runner/run.ts";
import { bash } from "../../features/subagents/helpers.ts";
import { type Desk, deskWith, installedDeskWith } from "../../features/swap/account-sandbox.ts";
import { contextIn } from "../../support/context.ts";
import { expireAccessToken, readCredentials } from "../../support/logins.ts";
import { limitMidTask } from "../../support/task.ts";
import { waitFor } from "../../support/wait.ts";

function run<Name extends string>(desk: Desk<Name>, name: Name, job: Partial<Job> = {}, env = {}) {
  const news: string[] = [];
  const basics = { prompt: "Count the sheep.", cwd: desk.project, model: "sonnet", permissionMode: "manual" } as const;
  const whole = { ...basics, account: desk.account(name), onNotice: (line: string) => news.push(line), ...job };
  return runHeadless(contextIn(desk, { env }), whole).then((result) => ({ ...result, news: news.join("\n") }));
}

const failover = { pools: ["personal"] };

test("each run of a conversation is served by the account that it names", async () => {
  await using desk = await deskWith({ alice: {}, bob: {} });
  desk.seats.bob.setUsage({ fiveHour: 41 });
  desk.service.script = () => "You've hit your 5-hour limit is what the message would say.";
  const first = await run(
    desk,
    "bob",
    { flags: ["--setting-sources="] },
    { ANTHROPIC_API_KEY: desk.service.tokens.apiKey(desk.seats.alice) },
  );
  expect(first).toMatchObject({ outcome: "done", servedBy: [{ alias: "bob" }] });
  expect(first.news).toContain("ANTHROPIC_API_KEY is left out");
  expect(desk.turns()).toEqual(["bob 200"]);
  expect(readProfileUses(desk.ctx, first.sessionId)).toMatchObject([{ profile: { dir: desk.account("bob").home } }]);
  expect(readUsage(desk.ctx, desk.account("bob").id).windows).toContainEqual(expect.objectContaining({ percent: 41 }));

  desk.service.script = ({ toolResults }) => (toolResults.length > 0 ? "I could not." : bash("touch made"));
  const second = await run(desk, "alice", { sessionId: first.sessionId, prompt: "Now the goats." });
  expect(second).toMatchObject({ outcome: "denied", deniedTools: ["Bash"], answer: "I could not." });
  expect(desk.service.requests("turn").at(-1)?.text).toContain("Count the sheep.");
  expect(desk.exists("project/made")).toBe(false);
});

test("a key in any settings file stops a run before it starts, unless the user has opted in", async () => {
  await using desk = await deskWith({ alice: {} });
  const key = desk.service.tokens.apiKey(desk.seats.alice);
  const files = [
    [".claude/settings.json", { apiKeyHelper: `echo ${key}` }],
    ["project/.claude/settings.local.json", { env: { ANTHROPIC_API_KEY: key } }],
  ] as const;
  for (const [path, settings] of files) {
    desk.writeJson(".claude/settings.json", {});
    desk.writeJson(path, settings);
    const result = await run(desk, "alice");
    expect(result.outcome).toBe("blocked");
    expect(result.problem).toContain(path);
  }
  expect(desk.turns()).toEqual([]);
  desk.configure("[runner]\nallowSettingsKey = true");
  expect((await run(desk, "alice")).outcome).toBe("done");
  expect(desk.service.requests("turn")[0]?.token).toBe(key);
});

test("a capped run waits for the reset only when allowed to", async () => {
  await using desk = await installedDeskWith({ alice: {}, work: { plan: "team" } });
  const first = limitMidTask(desk.service, desk.seats.alice, "week");
  const capped = await run(desk, "alice", { prompt: first.prompt, failover });
  const freesAt = desk.seats.alice.meters.week?.resetsAt;
  expect(capped).toMatchObject({ outcome: "capped", servedBy: [{ alias: "alice" }], freesAt });
  expect(desk.blocks("alice")).toMatchObject([{ kind: "weekly" }]);
  expect([desk.turns(), desk.switches(), desk.notifications()]).toEqual([["alice 200", "alice 429"], [], []]);

  const { prompt, report } = limitMidTask(desk.service, desk.seats.work);
  const ctx = contextIn(desk);
  const waited = await runHeadless(ctx, {
    ...{ prompt, cwd: desk.project, model: "sonnet", permissionMode: "manual", account: desk.account("work") },
    failover: { pools: [desk.seats.work.organizationUuid], maxWaitMs: 4 * 3_600_000 },
    onWait: (until) => {
      desk.seats.work.setUsage({ fiveHour: 0 });
      ctx.setNow(until + 60_000);
    },
  });
  expect(waited).toMatchObject({ outcome: "done", answer: report });
  expect(desk.turns().slice(2)).toEqual(["work 200", "work 429", "work 200", "work 200"]);
});

test("a run that starts to bill extra usage moves on at its next tool call", async () => {
  await using desk = await deskWith({ alice: {}, bob: {} });
  desk.seats.alice.extraUsage = { used: 0, limit: null };
  desk.seats.alice.cap();
  desk.service.script = ({ account }) => (account === "alice" ? bash("sleep 600") : "Finished.");
  const result = await run(desk, "alice", { failover, flags: ["--allowedTools=Bash(sleep *)"] });
  expect(result).toMatchObject({ outcome: "done", usedExtraUsage: true, account: { alias: "bob" } });
  expect(desk.turns()).toEqual(["alice 200", "bob 200"]);
});

test("a stale loan is told apart from a dead login", async () => {
  await using desk = await deskWith({ alice: {}, bob: {} });
  desk.service.script = ({ toolResults }) => {
    if (toolResults.length > 0 || desk.turns().length > 1) return "Finished.";
    expireAccessToken(desk);
    desk.ageProbe("alice");
    return bash("true");
  };
  expect(await run(desk, "alice", { flags: ["--allowedTools=Bash"] })).toMatchObject({
    outcome: "done",
    answer: "Finished.",
  });
  expect(desk.turns()).toContain("alice 401");
  expect(desk.service.tokens.works(readCredentials(desk)?.claudeAiOauth.refreshToken ?? "")).toBe(true);

  desk.service.tokens.revoke(desk.seats.bob);
  const dead = await run(desk, "bob");
  expect(dead.outcome).toBe("logged-out");
  expect(dead.problem).toContain("swap-guard login bob");
  expect(loginState(desk.account("bob"), Date.now())).not.toBe("ok");
});

test("stopping a run ends the commands that it has started, even those that ignore the signal", async () => {
  await using desk = await deskWith({ alice: {} });
  desk.service.script = () => bash("sh -c 'trap \"\" TERM; echo $$ > pid; exec sleep 600'");
  const stop = new AbortController();
  const clients: ClientProcess[] = [];
  const onStart = (client: ClientProcess) => clients.push(client);
  const running = run(desk, "alice", { flags: ["--allowedTools=Bash"], signal: stop.signal, onStart });
  const pid = await waitFor(() => desk.exists("project/pid") && Number(desk.read("project/pid")));
  stop.abort();
  expect((await running).outcome).toBe("stopped");
  await waitFor(() => !isRunning(pid));
  expect(clients.map(({ group }) => isRunning(group.id))).toEqual([false]);
});

test("a silent client, a slow one and one that dies are told apart", async () => {
  await using desk = await deskWith({ alice: {} });
  desk.tools.standIn("claude", "exec sleep 600");
  expect((await run(desk, "alice", { startupMs: 50 })).outcome).toBe("hung");
  expect((await run(desk, "alice", { timeoutMs: 50 })).outcome).toBe("timed-out");
  desk.tools.standIn("claude", "echo 'bad key sk-ant-oat01-canarycanary' >&2; exit 3");
  expect(await run(desk, "alice")).toMatchObject({ outcome: "crashed", problem: "bad key [secret]" });
});

test("a refusal to change account is reported with the reset to wait for", async () => {
  await using desk = await deskWith({ alice: {}, bob: {} });
  const { prompt } = limitMidTask(desk.service, desk.seats.alice);
  const { sessionId } = await run(desk, "alice", { prompt });
  desk.tools.standIn("claude", "echo 'This session was started with another account.' >&2; exit 1");
  const refused = await run(desk, "bob", { sessionId, failover });
  expect(refused).toMatchObject({ outcome: "refused", freesAt: desk.seats.alice.meters.fiveHour?.resetsAt });
  expect(refused.problem).toMatch(/started with another account.*runner.allowAccountSwitch.*alice frees at/);
  desk.configure("[runner]\nallowAccountSwitch = true");
  await run(desk, "bob", { sessionId });
  expect(desk.tools.calls("claude").map((args) => args.includes("--allow-account-switch"))).toEqual([false, true]);
});

test("a turn that a background task starts after the answer does not replace it", async () => {
  await using desk = await deskWith({ alice: {} });
  const turn = (result: string) => [
    { type: "system", subtype: "init" },
    { type: "result", subtype: "success", result },
  ];
  const lines = [...turn("The report."), ...turn("The build has ended.")].map((line) => JSON.stringify(line));
  desk.tools.standIn("claude", `echo '${lines.join("\n")}'`);
  expect((await run(desk, "alice")).answer).toBe("The report.\n\nThe build has ended.");
});

test("stopping a run does not lose a login that is being renewed", async () => {
  await using desk = await deskWith({ alice: {}, bob: {} });
  desk.service.script = () => bash("sleep 600");
  const onReading = () => "Over the budget.";
  const halted = await run(desk, "bob", { flags: ["--allowedTools=Bash"], onReading });
  expect(halted).toMatchObject({ outcome: "stopped", problem: "Over the budget." });

  const { home } = desk.account("bob");
  expireAccessToken(desk, home);
  const refresh = desk.service.hold("refresh");
  const stop = new AbortController();
  const running = run(desk, "bob", { signal: stop.signal });
  await refresh.reached();
  stop.abort();
  expect(await within(running, 500)).toBeUndefined();
  refresh.release();
  expect((await running).outcome).toBe("stopped");
  expect(desk.service.tokens.works(readCredentials(desk, home)?.claudeAiOauth.refreshToken ?? "")).toBe(true);
});

test("a client that holds the renewal lock is not even asked to end until it lets go", async () => {
  await using desk = await deskWith({ alice: {}, bob: {} });
  const lock = `${desk.account("bob").home}/.oauth_refresh.lock`;
  desk.tools.standIn("claude", `mkdir '${lock}'; exec sleep 600`);
  const stop = new AbortController();
  const clients: ClientProcess[] = [];
  const running = run(desk, "bob", { signal: stop.signal, onStart: (client) => clients.push(client) });
  await waitFor(() => clients[0] && desk.exists(lock));
  stop.abort();
  await within(running, 300);
  expect(clients.map(({ group }) => isRunning(group.id))).toEqual([true]);
  rmdirSync(lock);
  expect((await running).outcome).toBe("stopped");
});

test("a client gets its prompt only after onStart has stored it", async () => {
  await using desk = await deskWith({ alice: {} });
  desk.tools.standIn("claude", `bash -c 'read -t 1 early; echo "$early"' >~/early; touch ~/looked; cat >~/late`);
  const onStart = () => {
    while (!desk.exists("looked")) Bun.sleepSync(10);
  };
  await run(desk, "alice", { onStart });
  expect([desk.read("early"), desk.read("late")]).toEqual(["\n", "Count the sheep."]);
});
