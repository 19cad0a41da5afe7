import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { postMessage } from "../../lib/clients/claude/inbox.ts";
import { installedDeskWith } from "../features/swap/account-sandbox.ts";
import { openClaude } from "../support/claude.ts";
import { accountIn, readCredentials } from "../support/logins.ts";
import { waitFor } from "../support/wait.ts";

const BLOCKED = "blocked by hook";

test.each(["function hook", "skill"])(
  "by the %s route, /swap leaves a capped account with no model request",
  async (route) => {
    await using desk = await installedDeskWith({ work: {}, personal: {} });
    if (route === "skill") rmSync(desk.path(".claude/skills/overkit-commands"), { recursive: true });
    desk.seats.work.cap();
    desk.recordUsage("work");
    const claude = await openClaude(desk, { rows: 60 });
    await desk.service.waitForRequest("aside");
    const modelRequests = () => desk.service.requests(({ kind }) => kind === "turn" || kind === "aside").length;
    const atStart = modelRequests();

    await claude.submit("/swap");
    expect(await claude.waitForScreen("this one")).toMatch(/● 1 work[\s\S]*100%[\s\S]*○ 2 personal/);
    await claude.submit("/swap it's$(id)");
    await claude.waitForScreen(`There is no account "it's$(id)"`);
    await claude.submit("/swap personal");
    const screen = await claude.waitForScreen("Switched to personal.");
    expect(screen.includes(BLOCKED)).toBe(route === "skill");
    expect(desk.switches()).toEqual(["manual: work > personal"]);
    expect(modelRequests()).toBe(atStart);

    desk.seats.work.setUsage({ fiveHour: 0 });
    const entry = desk.readJson(`.claude/sessions/${claude.pid}.json`);
    await postMessage(desk.ctx, entry, { from: "peer", text: "/swap work" });
    await claude.waitForScreen("Reply from personal.");
    await claude.waitUntilIdle();
    const bare = await Bun.connect({ unix: entry.messagingSocketPath, socket: { data() {} } });
    bare.end(`${JSON.stringify({ type: "user", message: { role: "user", content: "/swap work" } })}\n`);
    await waitFor(() => desk.turns()[1] === "personal 200");
    expect(accountIn(desk)).toBe("personal");
  },
);

test("a session in mid-task blocks a switch until it is forced", async () => {
  await using desk = await installedDeskWith({ work: {}, personal: {} });
  const [mine, other] = await Promise.all([openClaude(desk), openClaude(desk, { args: ["-n", "refactor"] })]);
  using hold = desk.service.hold(({ prompt }) => prompt.includes("long job"));
  await other.submit("long job");
  await hold.reached();
  await mine.submit("/swap personal");
  expect(await mine.waitForScreen("/swap personal force")).toMatch(/refactor +busy +work/);
  expect(accountIn(desk)).toBe("work");
  await mine.submit("/swap FORCE pers");
  await mine.waitForScreen("Switched to personal.");
  hold.release();
  await other.waitForScreen("Reply from work.");
  await other.waitUntilIdle();

  desk.mergeJson(".claude/settings.json", { permissions: { allow: ["Skill"] } });
  const asker = await openClaude(desk);
  desk.service.script = ({ prompt, toolResults }) => {
    const swap = /`(\S+ swap switch) <account>`/.exec(prompt)?.[1];
    if (swap) return { tools: [{ name: "Bash", input: { command: `${swap} work` } }] };
    return toolResults[0]?.text ?? { tools: [{ name: "Skill", input: { skill: "overkit:swap", args: "work" } }] };
  };
  await asker.submit("Please put me on my work account");
  await asker.waitForScreen("● Switched to work.");
  expect(accountIn(desk)).toBe("work");
});

test("/swap add and /swap relogin sign in with no model and no terminal", async () => {
  await using desk = await installedDeskWith({ work: {}, personal: {} });
  const claude = await openClaude(desk, { rows: 60 });
  const live = readCredentials(desk);
  const signIn = async (account, command, news) => {
    desk.service.browserAccount = account;
    await claude.submit(command);
    await desk.notified(news);
    await claude.waitUntil(() => /(sign-in|Added|Signed in|discarded|how it went)[^❯]*─\n❯/.test(claude.screen()));
  };
  const client = desk.service.addAccount("client", { email: "personal@example.com", organization: "Client Co" });
  await signIn(client, "/swap relogin personal", /in Client Co, but personal is .* It was discarded/);
  await signIn(client, "/swap add client", /Added client, account 3/);
  desk.service.tokens.revoke(desk.seats.personal);
  await signIn(desk.seats.personal, "/swap personal relogin", /Signed in again to personal/);
  const { claudeAiOauth } = readCredentials(desk, desk.account("personal").home) ?? {};
  expect(desk.service.tokens.works(claudeAiOauth?.accessToken)).toBe(true);
  expect(readCredentials(desk)).toEqual(live);
  expect(desk.turns()).toEqual([]);
  expect(desk.service.requests("revoke")).toEqual([]);
});

test("swap-guard login replaces the live account's login, asking first if the organization differs", async () => {
  await using desk = await installedDeskWith({ work: {}, personal: {} });
  const parked = readCredentials(desk, desk.account("personal").home);
  desk.service.tokens.revoke(desk.seats.work);
  desk.service.browserAccount = desk.seats.work;
  expect(await desk.succeed(["swap-guard", "login", "work"])).toContain("Signed in again to work");
  expect(desk.service.tokens.works(readCredentials(desk)?.claudeAiOauth.accessToken)).toBe(true);

  desk.service.browserAccount = desk.service.addAccount("acme", { email: "work@example.com", organization: "Acme" });
  expect((await desk.run(["swap-guard", "login", "work"])).stderr).toMatch(/in Acme, but work is .* Pass --yes/);
  const terminal = desk.terminal(["swap-guard", "login", "work"]);
  await terminal.waitForScreen("of its own?");
  terminal.type("y");
  await terminal.waitForScreen("account 3. work is as it was.");
  expect(accountIn(desk)).toBe("work");
  expect(readCredentials(desk, desk.account("personal").home)).toEqual(parked);
});

test("what a prompt hook and a typed command add for the model reaches its request", async () => {
  await using desk = await installedDeskWith({ work: { usage: { fiveHour: 92 } }, personal: {} });
  const claude = await openClaude(desk);
  expect((await claude.ask("hello")).prompt).toContain("has used 92% of its 5-hour limit");
  await claude.submit("/swap personal handoff");
  const request = await desk.service.waitForRequest(
    ({ kind, prompt }) => kind === "turn" && prompt.includes("personal handoff"),
  );
  expect(request.prompt).toContain("The user has asked for a handoff.");
});
