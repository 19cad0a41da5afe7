import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { postMessage } from "../../lib/clients/claude/inbox.ts";
import { installedBoxWith } from "../features/swap/account-sandbox.ts";
import { openClaude } from "../support/claude.ts";
import { accountIn, readCredentials } from "../support/logins.ts";
import { waitFor } from "../support/wait.ts";

const BLOCKED = "blocked by hook";

test.each(["function hook", "skill"])(
  "by the %s route, /swap leaves a capped account with no model request",
  async (route) => {
    await using box = await installedBoxWith({ work: {}, personal: {} });
    if (route === "skill") rmSync(box.path(".claude/skills/overkit-commands"), { recursive: true });
    box.seats.work.cap();
    box.recordUsage("work");
    const claude = await openClaude(box, { rows: 60 });
    await box.service.waitForRequest("aside");
    const modelRequests = () => box.service.requests(({ kind }) => kind === "turn" || kind === "aside").length;
    const atStart = modelRequests();

    await claude.submit("/swap");
    expect(await claude.waitForScreen("this one")).toMatch(/● 1 work[\s\S]*100%[\s\S]*○ 2 personal/);
    await claude.submit("/swap it's$(id)");
    await claude.waitForScreen(`There is no account "it's$(id)"`);
    await claude.submit("/swap personal");
    const screen = await claude.waitForScreen("Switched to personal.");
    expect(screen.includes(BLOCKED)).toBe(route === "skill");
    expect(box.switches()).toEqual(["manual: work > personal"]);
    expect(modelRequests()).toBe(atStart);

    box.seats.work.setUsage({ fiveHour: 0 });
    const entry = box.readJson(`.claude/sessions/${claude.pid}.json`);
    await postMessage(box.ctx, entry, { from: "peer", text: "/swap work" });
    await claude.waitForScreen("Reply from personal.");
    await claude.waitUntilIdle();
    const bare = await Bun.connect({ unix: entry.messagingSocketPath, socket: { data() {} } });
    bare.end(`${JSON.stringify({ type: "user", message: { role: "user", content: "/swap work" } })}\n`);
    await waitFor(() => box.turns()[1] === "personal 200");
    expect(accountIn(box)).toBe("personal");
  },
);

test("a session in mid-task blocks a switch until it is forced", async () => {
  await using box = await installedBoxWith({ work: {}, personal: {} });
  const [mine, other] = await Promise.all([openClaude(box), openClaude(box, { args: ["-n", "refactor"] })]);
  using hold = box.service.hold(({ prompt }) => prompt.includes("long job"));
  await other.submit("long job");
  await hold.reached();
  await mine.submit("/swap personal");
  expect(await mine.waitForScreen("/swap personal force")).toMatch(/refactor +busy +work/);
  expect(accountIn(box)).toBe("work");
  await mine.submit("/swap FORCE pers");
  await mine.waitForScreen("Switched to personal.");
  hold.release();
  await other.waitForScreen("Reply from work.");
  await other.waitUntilIdle();

  box.mergeJson(".claude/settings.json", { permissions: { allow: ["Skill"] } });
  const asker = await openClaude(box);
  box.service.script = ({ prompt, toolResults }) => {
    const swap = /`(\S+ swap switch) <account>`/.exec(prompt)?.[1];
    if (swap) return { tools: [{ name: "Bash", input: { command: `${swap} work` } }] };
    return toolResults[0]?.text ?? { tools: [{ name: "Skill", input: { skill: "overkit:swap", args: "work" } }] };
  };
  await asker.submit("Please put me on my work account");
  await asker.waitForScreen("● Switched to work.");
  expect(accountIn(box)).toBe("work");
});

test("/swap add and /swap relogin sign in with no model and no terminal", async () => {
  await using box = await installedBoxWith({ work: {}, personal: {} });
  const claude = await openClaude(box, { rows: 60 });
  const live = readCredentials(box);
  const signIn = async (account, command, news) => {
    box.service.browserAccount = account;
    await claude.submit(command);
    await box.notified(news);
    await claude.waitUntil(() => /(sign-in|Added|Signed in|discarded|how it went)[^❯]*─\n❯/.test(claude.screen()));
  };
  const client = box.service.addAccount("client", { email: "personal@example.com", organization: "Client Co" });
  await signIn(client, "/swap relogin personal", /in Client Co, but personal is .* It was discarded/);
  await signIn(client, "/swap add client", /Added client, account 3/);
  box.service.tokens.revoke(box.seats.personal);
  await signIn(box.seats.personal, "/swap personal relogin", /Signed in again to personal/);
  const { claudeAiOauth } = readCredentials(box, box.account("personal").home) ?? {};
  expect(box.service.tokens.works(claudeAiOauth?.accessToken)).toBe(true);
  expect(readCredentials(box)).toEqual(live);
  expect(box.turns()).toEqual([]);
  expect(box.service.requests("revoke")).toEqual([]);
});

test("swap-guard login replaces the live account's login, asking first if the organization differs", async () => {
  await using box = await installedBoxWith({ work: {}, personal: {} });
  const parked = readCredentials(box, box.account("personal").home);
  box.service.tokens.revoke(box.seats.work);
  box.service.browserAccount = box.seats.work;
  expect(await box.succeed(["swap-guard", "login", "work"])).toContain("Signed in again to work");
  expect(box.service.tokens.works(readCredentials(box)?.claudeAiOauth.accessToken)).toBe(true);

  box.service.browserAccount = box.service.addAccount("acme", { email: "work@example.com", organization: "Acme" });
  expect((await box.run(["swap-guard", "login", "work"])).stderr).toMatch(/in Acme, but work is .* Pass --yes/);
  const terminal = box.terminal(["swap-guard", "login", "work"]);
  await terminal.waitForScreen("of its own?");
  terminal.type("y");
  await terminal.waitForScreen("account 3. work is as it was.");
  expect(accountIn(box)).toBe("work");
  expect(readCredentials(box, box.account("personal").home)).toEqual(parked);
});

test("what a prompt hook and a typed command add for the model reaches its request", async () => {
  await using box = await installedBoxWith({ work: { usage: { fiveHour: 92 } }, personal: {} });
  const claude = await openClaude(box);
  expect((await claude.ask("hello")).prompt).toContain("has used 92% of its 5-hour limit");
  await claude.submit("/swap personal handoff");
  const request = await box.service.waitForRequest(
    ({ kind, prompt }) => kind === "turn" && prompt.includes("personal handoff"),
  );
  expect(request.prompt).toContain("The user has asked for a handoff.");
});
