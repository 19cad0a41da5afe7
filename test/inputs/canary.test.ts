// One story with every kind of secret in it, traced, and then a search for each secret in all that it left behind.
import { expect, test } from "bun:test";
import { relative } from "node:path";
import { logInToCodex, setUpCodex } from "../support/codex.ts";
import { expireAccessToken, logIn, trustFolder } from "../support/logins.ts";
import { Sandbox } from "../support/sandbox.ts";

const LOGIN_STORES = /(^|\/)(\.credentials\.json|auth\.json)$|\/overkit\/tokens\/[^/]+\.token$/;
/** Where the client keeps an API key, and its own copies of that file. */
const KEY_STORES = /(^|\/)\.claude\.json(\.backup[.\d]*)?$/;
/** The client's own record of a conversation, which holds whatever the server said. */
const TRANSCRIPTS = /\.claude\/projects\/.*\.jsonl$/;

test.if(process.platform === "linux")(
  "no secret reaches an output, an argument list or a file but its store",
  async () => {
    await using box = new Sandbox({ env: { OVERKIT_SCHEDULER: "cron" } });
    const { service } = box;
    let calls = 0;
    const output: string[] = [];
    const run = async (line: string, stdin?: string, code = 0) => {
      const strace = ["strace", "-f", "--seccomp-bpf", "-s", "1000000", "-e", "trace=execve", "-e", "signal=none"];
      const result = await box.run([...strace, "-o", box.path(`../argv-${calls++}`), ...line.split(" ")], {
        stdin,
      });
      output.push(`$ ${line}\n${result.stdout}${result.stderr}`);
      expect(result.code, output.at(-1)).toBe(code);
      return result.stdout;
    };

    logInToCodex(box, setUpCodex(box), "carol");
    const codexSecrets = ["access_token", "refresh_token", "id_token"].map(
      (name) => box.readJson(".codex/auth.json").tokens[name],
    );
    await run("overkit install --policy --codex");
    const [bob, alice, robot] = ["bob", "alice", "robot"].map((name) => service.addAccount(name));
    for (const account of [bob, alice]) {
      logIn(box, account);
      await run(`cswap add --alias ${account.name}`);
    }
    trustFolder(box, "project");
    const [setupToken, apiKey] = [service.tokens.setupToken(robot), service.tokens.apiKey(robot)];
    await run("cswap add-token --alias ci", setupToken);
    await run("cswap add-token --alias key", apiKey);
    service.browserAccount = bob;
    await run("swap-guard token add bob --file");
    await run("swap-guard token run bob -- true");
    for (const name of ["key", "ci", "alice"]) await run(`cswap switch ${name}`);
    expireAccessToken(box);
    await run("claude -p hello");
    await run("cswap run ci -- -p hello");
    await run("swap-guard handoff save", "## Goal\nShip\n## Next steps\nTest");

    // A server that quotes the token it refuses.
    service.intercept = ({ kind, token, prompt }) => {
      const error = { type: "invalid_request_error", message: `Refused for ${token}` };
      return kind === "turn" && prompt.includes("doomed")
        ? Response.json({ type: "error", error }, { status: 400 })
        : undefined;
    };
    await run("ccherd spawn helper doomed --account bob");
    expect(await run("ccherd result helper --wait --json", "", 1)).toContain("Refused for");
    await run("overnight add doomed");
    await run("overnight run --force");
    expect(await run("overnight results")).toContain("Refused for");

    await run("cswap add-token", `${setupToken} ${apiKey}`, 1);
    await run("cswap import -", `{"version":1,"accounts":[{"number":"${setupToken}"`, 1);
    await run("swap-guard hook prompt", `{"${apiKey}`);
    await run("fleet serve", apiKey);
    expect(await run("fleet serve", '{"fleet":1,"request":"status","input":{"readings":[]}}')).toContain("alice");
    service.tokens.revoke(bob);
    await run("overkit tick");
    await run("overkit doctor --json", "", 1);
    await run("statusline", "{}");
    for (const line of ["ccherd log helper", "cswap list", "cswap menubar", "swap-guard spend --html spend.html"])
      await run(line);
    const listings = [
      "cswap list",
      "cswap status",
      "cswap history",
      "cswap unclaimed",
      "codex-swap list",
      "ccherd accounts",
      "ccherd agents",
      "overnight list",
      "swap-guard token list",
      "swap-guard spend",
    ];
    for (const line of listings) await run(`${line} --json`);

    box.write("../output", output.join("\n"));
    const holdersOf = async (secrets: string[]) => {
      // The end of a secret is also found where its start has been cut off or masked.
      const stdin = secrets.map((secret) => secret.slice(-24)).join("\n");
      const { stdout } = await box.run(["grep", "-rlF", "-D", "skip", "--exclude-dir=bin", "-f", "-", box.root], {
        stdin,
      });
      return stdout
        .split("\n")
        .filter(Boolean)
        .map((path) => relative(box.root, path));
    };
    const holders = await holdersOf([
      ...service.tokens.issued().filter((secret) => secret !== apiKey),
      ...codexSecrets,
    ]);
    expect(holders).toContain("home/.claude/.credentials.json");
    expect(holders.filter((path) => !LOGIN_STORES.test(path) && !TRANSCRIPTS.test(path))).toEqual([]);
    expect((await holdersOf([apiKey])).filter((path) => !KEY_STORES.test(path) && !LOGIN_STORES.test(path))).toEqual(
      [],
    );
    expect(await holdersOf(["--output-format"])).toContainEqual(expect.stringMatching(/^argv-/));
  },
);
