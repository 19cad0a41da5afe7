import { expect, test } from "bun:test";
import { addCurrentLogin } from "../../lib/accounts/logins/add.ts";
import { readMoves } from "../../lib/accounts/logins/moves.ts";
import { readUsage, withUsage } from "../../lib/accounts/usage/record.ts";
import { isProbeDue } from "../../lib/accounts/usage/refresh.ts";
import { MINUTE } from "../../lib/core/time.ts";
import { registered, seat } from "../app/commands/cswap/setup.ts";
import { installedBoxWith } from "../features/swap/account-sandbox.ts";
import { openClaude } from "../support/claude.ts";
import { contextIn } from "../support/context.ts";
import { accountIn, logIn, readCredentials } from "../support/logins.ts";
import { otherMachine, SshClient } from "../support/ssh.ts";
import { limitMidTask } from "../support/task.ts";
import { waitFor } from "../support/wait.ts";

/** A machine in the fleet with logins of its own to these accounts, of which the last is live. */
async function joined(ssh: SshClient, host: string, names: string[]) {
  const { box } = await otherMachine(ssh, host);
  for (const alias of names) {
    logIn(box, seat(box, alias));
    await addCurrentLogin(contextIn(box), { alias });
  }
  await ssh.box.succeed(["fleet", "add", host]);
  return box;
}

test("a limit here moves each other machine to its own best account", async () => {
  await using box = await installedBoxWith({
    one: {},
    two: {},
    three: { usage: { week: 30 } },
    four: { usage: { week: 70 } },
  });
  box.configure("[fleet]\ndeadlineSeconds = 60\n");
  const ssh = new SshClient(box);
  const [mini, studio] = await Promise.all([
    joined(ssh, "mini", ["four", "three", "one"]),
    joined(ssh, "studio", ["two", "one"]),
  ]);
  studio.write(".config/overkit/config.toml", "[swap]\ninstant = false\n");
  const [shared] = withUsage(contextIn(mini), [registered(mini, "four")]);
  expect(shared?.usage.windows).toContainEqual(expect.objectContaining({ kind: "weekly", percent: 70 }));
  expect(shared && isProbeDue(shared, 10 * MINUTE, Date.now())).toBe(false);

  const claude = await openClaude(box);
  const task = limitMidTask(box.service, box.seats.one, "week");
  await claude.submit(task.prompt);
  await claude.waitForScreen(task.report);
  expect(task.route()).toEqual(["one 200", "one 429", "two 200", "two 200"]);
  await waitFor(() => readMoves(contextIn(mini))[0]?.trigger === "fleet");
  expect(accountIn(mini)).toBe("three");
  await waitFor(() => readUsage(contextIn(studio), box.account("one").id).blocks[0]);
  expect(accountIn(studio)).toBe("one");

  await claude.waitUntilIdle();
  await claude.submit("/swap fleet swap");
  const plan = await claude.waitForScreen("/swap fleet swap yes");
  expect(plan).toMatch(/mini +stays on three/);
  expect(plan).toMatch(/studio +one → two/);
  expect(accountIn(studio)).toBe("one");
  await claude.submit("/swap fleet swap yes");
  await claude.waitForScreen("switched to two");
  expect(accountIn(studio)).toBe("two");
  expect(readCredentials(studio)?.claudeAiOauth.refreshToken).not.toBe(
    readCredentials(box)?.claudeAiOauth.refreshToken,
  );

  const unasked = await box.run(["fleet", "swap", "three"]);
  expect(unasked).toMatchObject({ code: 2, stdout: expect.stringContaining("three → four") });
  expect(accountIn(mini)).toBe("three");
  await box.succeed(["fleet", "swap", "three", "--yes"]);
  expect([accountIn(mini), accountIn(studio), accountIn(box)]).toEqual(["four", "two", "two"]);

  const job = limitMidTask(box.service, box.seats.four, "week");
  await box.succeed(["overnight", "add", job.prompt, "--account", "four"]);
  await box.succeed(["overnight", "run", "--force"]);
  await waitFor(() => accountIn(mini) === "three");
});
