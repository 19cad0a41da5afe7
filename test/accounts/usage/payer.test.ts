import { expect, test } from "bun:test";
import { readRoster } from "../../../lib/accounts/logins/roster.ts";
import { whoPays } from "../../../lib/accounts/usage/payer.ts";
import { boxWith } from "../../features/swap/account-sandbox.ts";
import { askOnce, openClaude } from "../../support/claude.ts";
import { contextIn } from "../../support/context.ts";
import { logIn } from "../../support/logins.ts";

const payer = (box, env) => {
  const ctx = contextIn(box, { env: { ...box.env, CLAUDE_PROJECT_DIR: box.project, ...env } });
  const { source, account, otherName } = whoPays(ctx, readRoster(ctx));
  return `${source} ${account?.alias ?? otherName}`;
};

test("a provider's switch counts for the same values as in Claude Code", async () => {
  await using box = await boxWith({ alice: {} }, { kit: false });
  const switches = [
    ...["0", "2", "off", "1", "TRUE", " yes "].map((value) => ["BEDROCK", value]),
    ...["VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD"].map((name) => [name, "on"]),
  ];
  for (const [name, value] of switches) {
    const env = { [`CLAUDE_CODE_USE_${name}`]: value };
    const { authMethod } = JSON.parse(await box.succeed(["claude", "auth", "status"], { env }));
    expect([env, payer(box, env) === "live alice"]).toEqual([env, authMethod === "claude.ai"]);
  }
});

test("an API key or a key helper pays exactly when Claude Code sends it", async () => {
  await using box = await boxWith({ alice: {} }, { kit: false });
  const key = box.service.tokens.apiKey(box.service.addAccount("metered"));
  const agree = async (entrypoint, variables, expected) => {
    const env = { ...variables, CLAUDE_CODE_ENTRYPOINT: entrypoint };
    if (entrypoint === "cli") {
      const claude = await openClaude(box, { env });
      await claude.ask("hello");
      await claude.exit();
    } else await askOnce(box, "hello", { env });
    expect([box.service.requests("turn").at(-1)?.account, payer(box, env)]).toEqual(expected);
  };
  const [byLogin, byKey] = [
    ["alice", "live alice"],
    ["metered", "override API key"],
  ];
  const withKey = { ANTHROPIC_API_KEY: key };
  await agree("claude-vscode", withKey, byLogin);
  box.mergeJson(".claude.json", { customApiKeyResponses: { approved: [], rejected: [key.slice(-20)] } });
  await agree("cli", withKey, byLogin);
  await agree("sdk-cli", withKey, byKey);
  box.mergeJson(".claude.json", { customApiKeyResponses: { approved: [key.slice(-20)], rejected: [] } });
  await agree("cli", withKey, byKey);
  box.writeJson(".claude/settings.json", { apiKeyHelper: `echo ${key}` });
  await agree("sdk-cli", {}, byKey);
  box.writeJson("project/.claude/settings.local.json", { apiKeyHelper: "" });
  box.write("project/.claude/settings.json/a-folder", "");
  await agree("sdk-cli", {}, byLogin);
});

test("a config folder is the live one however it is spelled, unless logins are in a keychain", async () => {
  await using box = await boxWith({ alice: {}, bob: {} }, { kit: false });
  const inFolder = (dir, env = {}) => payer(box, { CLAUDE_CONFIG_DIR: dir, ...env });
  await box.succeed(["ln", "-s", box.path(".claude"), box.path("link")]);
  for (const dir of [".claude", ".claude/", "link"]) expect(inFolder(`${box.home}/${dir}`)).toBe("live alice");
  expect(inFolder(box.path(".claude"), { OVERKIT_SECURITY: "security" })).toStartWith("folder");
  expect(inFolder(box.account("bob").home)).toBe("home bob");
  logIn(box, box.seats.bob, "other");
  expect(inFolder(box.path("other"))).toBe("folder bob");
});
