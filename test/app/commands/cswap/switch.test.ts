import { expect, test } from "bun:test";
import { markRejected } from "../../../../lib/accounts/logins/roster.ts";
import { updateUsage } from "../../../../lib/accounts/usage/record.ts";
import { withBlock } from "../../../../lib/accounts/usage/usage.ts";
import { DAY, HOUR } from "../../../../lib/core/time.ts";
import { contextIn } from "../../../support/context.ts";
import { accountIn, issueLogin, logIn, writeCredentials } from "../../../support/logins.ts";
import { Sandbox } from "../../../support/sandbox.ts";
import { cswapJson, register, registered, seat } from "./setup.ts";

test("a strategy chooses from fresh figures", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob", "cat");
  seat(box, "ann").setUsage({ week: 60 });
  seat(box, "bob").cap("fiveHour", { resetsAt: Date.now() + 2.51 * HOUR });
  seat(box, "cat").setUsage({ Fable: 100 });
  expect(await cswapJson(box, "switch", "--strategy", "best", "--model", "fable", "--wait", "60")).toMatchObject({
    switched: false,
    reason: "already-best",
    models: ["fable"],
    modelSource: "cli",
  });
  const next = await cswapJson(box, "switch", "--strategy", "next-available");
  expect([next.to.number, next.warnings[0]]).toEqual([3, "Skipped bob: 5h at 100%."]);
  expect((await box.run(["cswap", "switch", "bob"])).stderr).toMatch(/bob is at its 5h limit until .*\(in 2h \d+m\)/);
  expect(await box.succeed(["cswap", "history", "-n", "2"])).toMatch(/^.*cat → bob.*\n.*ann → cat.*next-available\n$/);
});

test("an account whose request was turned down is passed over until it is forced or signed in again", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  markRejected(contextIn(box), registered(box, "bob"));
  expect((await cswapJson(box, "switch")).reason).toBe("no-valid-target");
  expect((await cswapJson(box, "switch", "bob")).error.message).toContain("swap-guard login bob");
  expect(accountIn(box)).toBe("ann");
  expect((await cswapJson(box, "switch", "bob", "--force")).warnings[0]).toContain("rejected");
  logIn(box, seat(box, "bob"));
  expect((await cswapJson(box, "status", "--cached")).active.loginState).toBe("ok");
});

test("a switch reports a login that is ending or has ended", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  const endIn = (ms: number) => {
    const { claudeAiOauth } = issueLogin(box, seat(box, "bob")).credentials;
    const credentials = { claudeAiOauth: { ...claudeAiOauth, refreshTokenExpiresAt: Date.now() + ms } };
    writeCredentials(box, credentials, registered(box, "bob").home);
  };
  endIn(-HOUR);
  expect((await box.run(["cswap", "switch", "bob"])).stderr).toContain("The login of bob has expired");
  endIn(2.5 * DAY);
  expect((await box.run(["cswap", "switch", "bob"])).stderr).toMatch(/ends in 2d.*swap-guard login bob/);
});

test("being out of credits is remembered until it is cleared by hand", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  const block = { kind: "credits" as const, at: Date.now() - 6 * HOUR };
  updateUsage(contextIn(box), registered(box, "bob").id, (usage) => withBlock(usage, block));
  const next = async () => (await cswapJson(box, "switch", "--strategy", "next-available", "--cached")).reason;
  expect(await next()).toBe("candidates-exhausted");
  expect(await box.succeed(["cswap", "list", "--cached"])).toMatch(/out of credits.*cswap unblock bob/);
  await box.succeed(["cswap", "unblock", "bob"]);
  expect(await next()).toBe("switched");
});

test("a switch names what overrides the login in this shell, and never its value", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  const env = { ANTHROPIC_API_KEY: "canary", CLAUDE_CONFIG_DIR: registered(box, "ann").home };
  const { stderr } = await box.run(["cswap", "switch", "bob"], { env });
  expect(stderr).toMatch(/unset ANTHROPIC_API_KEY\n.*pins this shell to ann/);
  expect(stderr).not.toContain("canary");
  expect([accountIn(box), accountIn(box, env.CLAUDE_CONFIG_DIR)]).toEqual(["bob", "ann"]);
});

test("a config that names the wrong account is repaired from the login", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  box.mergeJson(".claude.json", { oauthAccount: issueLogin(box, seat(box, "bob")).oauthAccount });
  expect((await cswapJson(box, "status", "--cached")).active.alias).toBe("ann");
  expect(box.readJson(".claude.json").oauthAccount.emailAddress).toBe("ann@example.com");
});

test("a switch never loses an unregistered live login", async () => {
  await using box = new Sandbox();
  await register(box, "ann");
  const { email } = box.service.addAccount("dan");
  logIn(box, seat(box, "dan"));
  expect((await cswapJson(box, "status")).active).toEqual({ email, managed: false });
  expect(await cswapJson(box, "switch")).toMatchObject({ reason: "unmanaged-account", to: { number: null, email } });
  expect((await cswapJson(box, "switch", "ann")).warnings).toEqual([`The login of ${email} was kept as account 2.`]);
  await box.succeed(["cswap", "switch", "DAN"]);
  expect(accountIn(box)).toBe("dan");
});
