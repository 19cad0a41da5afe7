import { expect, test } from "bun:test";
import { realpathSync, statSync } from "node:fs";
import { DAY } from "../../../lib/core/time.ts";
import { findToken, readToken, storeToken, tokenFindings } from "../../../lib/features/tokens/store.ts";
import { register, registered, seat } from "../../app/commands/cswap/setup.ts";
import { contextIn } from "../../support/context.ts";
import { Keyring } from "../../support/keyring.ts";
import { Sandbox, type SandboxOptions } from "../../support/sandbox.ts";

const onLinux = test.if(process.platform === "linux");

async function machine(options: SandboxOptions = {}) {
  const box = new Sandbox(options);
  await register(box, "work", "personal");
  box.service.browserAccount = seat(box, "personal");
  return box;
}

const token = (box: Sandbox, ...args: string[]) => box.run(["swap-guard", "token", ...args]);
const newestToken = (box: Sandbox) => box.service.tokens.issued().findLast((one) => one.includes("-oat")) ?? "";
const filesWith = async (box: Sandbox, secret: string) =>
  (await box.run(["grep", "-rlF", "-D", "skip", "-f", "-", box.root], { stdin: secret.slice(-40) })).stdout;

onLinux("a token goes through the Secret Service to one command, and leaves no trace anywhere else", async () => {
  await using box = await machine();
  const keyring = new Keyring(box);
  await keyring.start();
  // Every argument of every call of the client lands in a file, where the search would find a token.
  box.tools.standIn("claude", `exec ${realpathSync(box.tools.path("claude"))} "$@"`);
  const terminal = box.terminal(["swap-guard", "token", "add", "personal"], { columns: 200 });
  expect(await terminal.exitCode()).toBe(0);
  expect(terminal.history()).toContain("The token of personal is in the Secret Service");
  const secret = newestToken(box);
  expect(await keyring.secrets()).toEqual([secret]);
  expect(box.service.log.filter((request) => request.token === secret && request.model)).toHaveLength(1);

  const ask = ["run", "personal", "--", "claude", "-p", "hello"];
  const results = [await box.run(["swap-guard", "token", ...ask], { env: { ANTHROPIC_API_KEY: "sk-made-up" } })];
  expect(box.service.requests("turn").at(-1)).toMatchObject({ token: secret, account: "personal", status: 200 });
  results.push(
    await token(box, "list"),
    await token(box, "list", "--json"),
    await token(box, "run", "2", "--", "false"),
  );
  expect(results.map(({ code }) => code)).toEqual([0, 0, 0, 1]);
  expect(JSON.stringify([terminal.history(), results])).not.toContain("sk-ant-");
  expect(await filesWith(box, secret)).toBe("");

  await keyring.lock();
  expect((await token(box, ...ask)).stderr).toContain("If that is locked, unlock it");
  expect((await token(box, "remove", "personal")).stderr).toContain("The token of personal was not deleted");
  expect((await box.run(["overkit", "uninstall", "--purge", "--yes"])).code).toBe(1);
  await keyring.start();
  expect(await keyring.secrets()).toEqual([secret]);
  const purge = await box.run(["overkit", "uninstall", "--purge", "--yes"]);
  expect(purge).toMatchObject({ code: 0, stderr: expect.stringContaining("the long-lived token of personal") });
  expect(await keyring.secrets()).toEqual([]);
});

onLinux("with no keyring, or a silent one, it refuses before the sign-in, unless asked for a file", async () => {
  await using box = await machine();
  expect(await token(box, "add", "personal")).toMatchObject({ code: 1, stderr: expect.stringContaining("--file") });
  using _silentBus = Bun.listen({ unix: box.path("../tmp/bus"), socket: { data() {} } });
  box.write(".config/overkit/config.toml", "[tokens]\nkeyringSeconds = 1\n");
  expect((await token(box, "add", "personal")).stderr).toContain("no answer in 1 s");
  expect(box.tools.calls("browser")).toEqual([]);

  expect((await token(box, "add", "personal", "--file")).code).toBe(0);
  const secret = newestToken(box);
  expect(statSync((await filesWith(box, secret)).trim()).mode & 0o777).toBe(0o600);
  await box.succeed(["cswap", "remove", "personal", "--yes"]);
  expect((await token(box, "remove", "personal")).stdout).toContain("Deleted");
  expect(await filesWith(box, secret)).toBe("");
});

test("a pasted code finishes the sign-in when the browser is on another machine", async () => {
  await using box = await machine({ keychain: true });
  box.tools.standIn("browser", "");
  seat(box, "personal").cap("fiveHour");
  const signIn = async (answer: (callback: URLSearchParams) => string) => {
    const terminal = box.terminal(["swap-guard", "token", "add", "personal"], { columns: 200 });
    await terminal.waitForScreen("/oauth/authorize?");
    const page = new URL(box.tools.calls("browser").at(-1)?.[0] ?? "");
    const route = { proxy: box.env.HTTPS_PROXY, tls: { ca: box.service.authority }, redirect: "manual" } as const;
    const redirect = (await fetch(page, route)).headers.get("location") ?? "";
    terminal.type("cut-short\r");
    await terminal.waitForScreen("That doesn't look like the full code. Copy all of it");
    terminal.type(`${answer(new URL(redirect).searchParams)}\r`);
    return { code: await terminal.exitCode(), shown: terminal.history() };
  };
  expect(await signIn(() => "wrong#code")).toMatchObject({ code: 1, shown: expect.stringContaining("OAuth error") });
  const { code, shown } = await signIn((callback) => `\r${callback.get("code")}#${callback.get("state")}`);
  expect(code).toBe(0);
  expect(shown).not.toMatch(/sk-ant-|Welcome/);
  expect(shown).toContain("does not say whose seat it is");
  const item = box.keychain.services().find((name) => name.startsWith("overkit-token-")) ?? "";
  expect(box.keychain.read(item)).toBe(newestToken(box));
  await token(box, "remove", "personal");
  expect(box.keychain.read(item)).toBeUndefined();
});

test("a token that the server turns down is not stored", async () => {
  await using box = await machine();
  box.service.intercept = ({ model }) => (model ? new Response("{}", { status: 403 }) : undefined);
  expect((await token(box, "add", "personal", "--file")).stderr).toContain("does not work");
  expect(await filesWith(box, newestToken(box))).toBe("");
});

test("a new token is checked against the named account's organization", async () => {
  await using box = await machine();
  expect((await token(box, "add", "work", "--file")).stderr).toContain("The new token is for personal, not work");
  expect(await filesWith(box, newestToken(box))).toBe("");
  box.service.browserAccount = box.service.addAccount("stranger");
  expect((await token(box, "add", "work", "--file")).stderr).toContain("another organization than that of work");
});

test("a token's expiry is enforced after 30 days of warnings", async () => {
  await using box = await machine();
  const ctx = contextIn(box);
  ctx.advance(0);
  await storeToken(ctx, registered(box, "work"), "file", "made-up");
  ctx.advance(334 * DAY);
  expect(tokenFindings(ctx)).toEqual([]);
  ctx.advance(DAY);
  const fix = "swap-guard token add work --file";
  expect(tokenFindings(ctx)).toEqual([{ problem: "The long-lived token of work expires in 30d.", fix }]);
  ctx.advance(30 * DAY);
  await expect(readToken(ctx, findToken(ctx, "work"))).rejects.toThrow("expired");
});
