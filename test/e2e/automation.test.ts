import { expect, test } from "bun:test";
import { updateUsage } from "../../lib/accounts/usage/record.ts";
import { NO_USAGE, withSessionReading } from "../../lib/accounts/usage/usage.ts";
import { registered, registerNext } from "../app/commands/cswap/setup.ts";
import type { AccountOptions } from "../support/anthropic/account.ts";
import { Conversation } from "../support/claude.ts";
import { contextIn } from "../support/context.ts";
import { accountIn, expireAccessToken, readCredentials } from "../support/logins.ts";
import { killGroup } from "../support/process.ts";
import { Sandbox } from "../support/sandbox.ts";
import { waitFor } from "../support/wait.ts";

/** Registers the accounts in order, and leaves the last one live with no usage known. */
async function register(box: Sandbox, accounts: Record<string, AccountOptions>) {
  for (const [name, options] of Object.entries(accounts)) await registerNext(box, name, options);
}

function meter(box: Sandbox, alias: string, percent: number) {
  const account = box.service.accounts.find(({ name }) => name === alias);
  account?.setUsage({ fiveHour: percent });
  const limit = { kind: "five_hour", percent, resetsAt: account?.meters.fiveHour?.resetsAt } as const;
  const probe = { startedAt: Date.now(), succeededAt: Date.now(), failures: 0 };
  updateUsage(contextIn(box), registered(box, alias).id, () => ({
    ...withSessionReading(NO_USAGE, [limit], Date.now()),
    probe,
  }));
}

function notifications(box: Sandbox) {
  return ["notify-send", "osascript"].flatMap((name) => box.tools.calls(name)).map((call) => call.slice(-2).join(": "));
}

async function autoOnce(box: Sandbox, ...flags: string[]) {
  const { code, stdout } = await box.run(["cswap", "auto", "--once", "--json", ...flags]);
  const events = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  return { code, events, last: events.at(-1) };
}

test("a tick looks after parked, live and dead logins from cron's bare environment", async () => {
  await using box = new Sandbox({ env: { OVERKIT_SCHEDULER: "cron" } });
  await register(box, { gone: {}, parked: {}, live: {} });
  await box.succeed(["swap-guard", "keepalive", "off"]);
  await box.succeed(["overkit", "install"]);
  const dirs = [registered(box, "gone").home, registered(box, "parked").home, undefined];
  for (const dir of dirs) expireAccessToken(box, dir);
  const revoked = box.service.tokens.grantOf(readCredentials(box, dirs[0])?.claudeAiOauth.accessToken);
  if (revoked) revoked.isRevoked = true;
  const line = box.read(box.tools.crontab).replace("* * * * * ", "").replace(">/dev/null 2>&1 #", "#");
  const fromCron = (chores: string) =>
    box.succeed([
      "env",
      "-i",
      `HOME=${box.home}`,
      "PATH=/usr/bin:/bin",
      "sh",
      "-c",
      line.replace(" #", ` ${chores} #`),
    ]);

  expect(await fromCron("")).toContain("login-warnings: done");
  expect(await fromCron("")).not.toContain("login-warnings");
  expect(box.service.requests("refresh")).toEqual([]);

  await box.succeed(["swap-guard", "keepalive", "on"]);
  for (let times = 0; times < 2; times++) await fromCron("keepalive login-warnings");
  const renewed = box.service.requests((request) => request.kind === "refresh" && request.status === 200);
  expect(renewed.map(({ account }) => account).sort()).toEqual(["live", "parked"]);
  for (const dir of [registered(box, "parked").home, registered(box, "live").home, undefined]) {
    expect(box.service.tokens.works(readCredentials(box, dir)?.claudeAiOauth.accessToken)).toBe(true);
  }
  expect(box.service.requests("turn")).toEqual([]);
  await waitFor(() => notifications(box).length);
  expect(notifications(box)).toEqual([expect.stringMatching(/^gone needs a new login: .*swap-guard login gone$/)]);
});

test("a renewal is saved although the tick that started it is killed with its whole process group", async () => {
  await using box = new Sandbox();
  await register(box, { live: {} });
  expireAccessToken(box);
  using refresh = box.service.hold("refresh");
  const tick = box.start(["overkit", "tick", "keepalive"]);
  await refresh.reached();
  killGroup(tick.pid);
  expect((await tick.result()).code).toBe(137);
  refresh.release();
  await waitFor(() => box.service.tokens.works(readCredentials(box)?.claudeAiOauth.accessToken));
  expect(box.service.requests("refresh")).toHaveLength(1);
});

test("cswap auto follows claude-swap's events and exit codes", async () => {
  await using box = new Sandbox();
  await register(box, {
    team: { plan: "team", usage: { fiveHour: 0, week: 0 } },
    spare: {},
    main: { usage: { fiveHour: 80 } },
  });
  const [main, spare] = [
    { number: 3, email: "main@example.com" },
    { number: 2, email: "spare@example.com" },
  ];
  const calm = await autoOnce(box, "--model", "Fabel");
  expect(calm).toMatchObject({ code: 2, last: { schemaVersion: 1, event: "no-switch", reason: "below-threshold" } });
  expect(calm.events[0]).toMatchObject({
    event: "poll",
    active: main,
    threshold: 90,
    headroomPct: { 1: 100, 2: 80, 3: 20 },
  });
  expect(calm.events[0].windowsPct[3]).toEqual({ "5h": 80, "7d": 20 });
  expect(calm.events[1]).toMatchObject({ event: "config-warning", message: expect.stringContaining("Fabel") });

  const rehearsal = await autoOnce(box, "--threshold", "75", "--dry-run");
  expect([rehearsal.code, rehearsal.last.dryRun, accountIn(box)]).toEqual([0, true, "main"]);
  expect((await box.run(["cswap", "config", "set", "autoswitch.threshold", "101"])).code).toBe(1);
  await box.succeed(["cswap", "config", "set", "autoswitch.threshold", "75"]);
  expect(await autoOnce(box)).toMatchObject({
    code: 0,
    last: { event: "switch", trigger: "proactive", from: main, to: spare },
  });
  expect(accountIn(box)).toBe("spare");

  await box.succeed(["cswap", "switch", "main"]);
  expect(await autoOnce(box)).toMatchObject({ code: 2, last: { reason: "manual-choice" } });
  for (const alias of ["main", "spare"]) meter(box, alias, 100);
  await box.succeed(["cswap", "add-token", "-"], { stdin: box.service.tokens.apiKey(box.service.addAccount("key")) });
  expect((await autoOnce(box, "--dry-run", "--include-api-key-accounts")).last.to.number).toBe(4);
  await box.succeed(["cswap", "config", "set", "autoswitch.includeApiKeyAccounts", "true"]);
  expect((await autoOnce(box, "--dry-run")).code).toBe(0);
  expect((await autoOnce(box, "--dry-run", "--no-include-api-key-accounts")).code).toBe(3);
  await box.succeed(["cswap", "config", "unset", "autoswitch.includeApiKeyAccounts"]);
  expect(await autoOnce(box)).toMatchObject({
    code: 3,
    last: { event: "all-exhausted", earliestResetAt: expect.any(String) },
  });

  const loop = box.start(["cswap", "auto", "--json"]);
  await loop.waitUntil(() => loop.stdout.includes('"event":"sleep"'), "a sleep event");
  loop.kill("SIGINT");
  expect([(await loop.result()).code, accountIn(box)]).toEqual([130, "main"]);
});

test("a conversation is told once of each change in its account's usage level", async () => {
  await using box = new Sandbox();
  await register(box, { spare: {}, main: {} });
  await box.succeed(["overkit", "install"]);
  meter(box, "spare", 10);
  const conversation = new Conversation(box);
  const turnAt = async (percent: number) => {
    meter(box, "main", percent);
    await conversation.ask("Go on.");
    const request = box.service.requests("turn").at(-1);
    return [request?.account, ...(request?.prompt.match(/\[overkit usage\] The.*/g) ?? [])].join(" ");
  };
  expect(await turnAt(50)).toBe("main");
  expect(await turnAt(91)).toMatch(
    /^main \[overkit usage\] The account main has used 91% of its 5-hour limit .* spare has 90% left[^[]*$/,
  );
  expect(await turnAt(93)).toBe("main");

  await box.succeed(["overkit", "config", "set", "autoswitch.enabled", "true"]);
  using turn = box.service.hold("turn");
  const answer = turnAt(94);
  await turn.reached();
  expect((await autoOnce(box)).last.reason).toBe("sessions-busy");
  turn.release();
  expect(await answer).toBe("main");
  expect(await waitFor(() => notifications(box)[0])).toStartWith("Switched to spare: main was near a limit.");
  expect(await turnAt(94)).toMatch(/^spare \[overkit usage\] The account spare is clear[^[]*$/);
  expect(await turnAt(94)).toBe("spare");
  expect(
    box.service
      .requests("turn")
      .at(-1)
      ?.text.match(/\[overkit usage\] The/g),
  ).toHaveLength(2);
});

test("the usage line is sent only when the model needs it", async () => {
  await using box = new Sandbox();
  await register(box, { spare: {}, main: {} });
  for (const alias of ["main", "spare"]) meter(box, alias, 100);
  const hook = (name: string, input: object) =>
    box.succeed(["swap-guard", "hook", name], { stdin: JSON.stringify({ session_id: "s", ...input }) });
  const lineFor = async (prompt: string) => {
    const reply = await hook("prompt", { hook_event_name: "UserPromptSubmit", prompt });
    return JSON.parse(reply || "{}").hookSpecificOutput?.additionalContext;
  };
  const compact = () => hook("session-start", { hook_event_name: "SessionStart", source: "compact" });
  expect(await lineFor("/swap")).toBeUndefined();
  expect(await lineFor("Go on.")).toMatch(/100% of its 5-hour limit.*No Claude account has room.*frees first/);
  expect(await lineFor("Go on.")).toBeUndefined();
  await compact();
  expect(await lineFor("Go on.")).toContain("100% of its 5-hour limit");
  await compact();
  await box.succeed(["overkit", "config", "set", "usage.tellModel", "off"]);
  expect(await lineFor("Go on.")).toBeUndefined();
});
