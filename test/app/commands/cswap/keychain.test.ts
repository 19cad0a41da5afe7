// Claude Code for Linux reads no keychain, so a script stands in for the client here.
import { expect, test } from "bun:test";
import { accountIn, issueLogin, logIn, readCredentials } from "../../../support/logins.ts";
import { Sandbox } from "../../../support/sandbox.ts";
import { expectLoginsIntact } from "./expect-logins.ts";
import { cswapJson, register, registered, seat } from "./setup.ts";

const ITEM = `Claude Code-credentials-$(printf %s "$CLAUDE_CONFIG_DIR" | shasum -a 256 | cut -c1-8)`;

function signsInAs(box, account) {
  const { credentials, oauthAccount } = issueLogin(box, account);
  const hex = Buffer.from(JSON.stringify(credentials)).toString("hex");
  const config = box.writeJson("../next-config.json", { oauthAccount });
  box.tools.standIn(
    "claude",
    `echo "add-generic-password -a $USER -s \\"${ITEM}\\" -X ${hex}" | security -i
     cp "${config}" "$CLAUDE_CONFIG_DIR/.claude.json"`,
  );
  return credentials.claudeAiOauth.refreshToken;
}

const filesWithTokens = async (box) => (await box.run(["grep", "-rl", "sk-ant-", box.home])).stdout;

test("a login stays in the keychain from add until remove", async () => {
  await using box = new Sandbox({ keychain: true });
  await register(box, "ann");
  const items = box.keychain.services();
  signsInAs(box, box.service.addAccount("bob"));
  await box.succeed(["cswap", "add", "--login", "--alias", "bob"]);
  logIn(box, box.service.addAccount("cy"), ".claude-cy");
  await box.succeed(["cswap", "add", "--dir", "~/.claude-cy", "--alias", "cy"]);
  for (const name of ["bob", "cy", "ann"]) {
    await box.succeed(["cswap", "switch", name]);
    expect(expectLoginsIntact(box)).toBe(name);
  }
  const stdin = box.service.tokens.setupToken(box.service.addAccount("dee"));
  await box.succeed(["cswap", "add-token", "--alias", "dee"], { stdin });
  await box.succeed(["cswap", "switch", "dee"]);
  expect(accountIn(box)).toBe("dee");
  expect(await filesWithTokens(box)).toBe("");

  await box.succeed(["cswap", "switch", "ann"]);
  for (const name of ["bob", "cy", "dee"]) await box.succeed(["cswap", "remove", name, "--yes"]);
  expect(box.keychain.services()).toHaveLength(items.length + 1);
  expect(accountIn(box, ".claude-cy")).toBe("cy");
  expect(expectLoginsIntact(box)).toBe("ann");
});

test("a pinned client finds its item under the folder that it is given, whatever the account is called", async () => {
  await using box = new Sandbox({ keychain: true });
  await register(box, "ann", "bob");
  box.tools.standIn("claude", `security find-generic-password -a "$USER" -s "${ITEM}" -w`);
  const seenBy = async (name) => JSON.parse(await box.succeed(["cswap", "run", name])).claudeAiOauth;
  const before = await seenBy("bob");
  for (const line of ["alias bob work", "move work 5", "disable work", "enable work", "history"]) {
    await box.succeed(["cswap", ...line.split(" ")]);
  }
  expect(await seenBy("work")).toEqual(before);
  expect(box.service.tokens.works(before.refreshToken)).toBe(true);
  expect(await seenBy("ann")).not.toHaveProperty("refreshToken");
  expect(accountIn(box, (await box.succeed(["cswap", "dir", "work"])).trim())).toBe("bob");
});

test("a sign-in over the live account, a second sign-in and a lost database leave every login working", async () => {
  await using box = new Sandbox({ keychain: true });
  await register(box, "ann");
  logIn(box, box.service.addAccount("bob"));
  await box.succeed(["cswap", "add", "--alias", "bob"]);
  const renewed = signsInAs(box, seat(box, "bob"));
  await box.succeed(["cswap", "add", "--login"]);
  expect(readCredentials(box).claudeAiOauth.refreshToken).toBe(renewed);
  box.write(".local/share/overkit/state.db", "not a database ".repeat(500));
  expect((await cswapJson(box, "switch")).to.email).toBe(registered(box, "ann").email);
  expect(expectLoginsIntact(box)).toBe("ann");
  expect(await filesWithTokens(box)).toBe("");
});

test("while the keychain is locked, no verb takes an account for signed out or forgets it", async () => {
  await using box = new Sandbox({ keychain: true });
  await register(box, "ann", "bob");
  box.keychain.fault = "locked";
  const listed = await box.succeed(["cswap", "list", "--cached"]);
  expect(listed).toContain("bob");
  expect(listed).not.toMatch(/relogin|signed out/);
  const stdin = box.service.tokens.setupToken(box.service.addAccount("dee"));
  for (const line of ["add", "add-token", "remove bob --yes", "switch bob --force"]) {
    const { code, stderr } = await box.run(["cswap", ...line.split(" ")], { stdin });
    expect([line, code, stderr]).toEqual([line, 1, expect.stringContaining("security unlock-keychain")]);
  }
  box.keychain.fault = undefined;
  expect((await cswapJson(box, "list", "--cached")).accounts).toHaveLength(2);
  expect(expectLoginsIntact(box)).toBe("ann");
});
