import { expect, test } from "bun:test";
import { Sandbox } from "../support/sandbox.ts";
import { register } from "./commands/cswap/setup.ts";

test("a setting takes only the models, accounts and segments that exist", async () => {
  await using box = new Sandbox();
  await register(box, "ann", "bob");
  const set = (key) => ["overkit", "config", "set", key];
  for (const [command, good, bad] of [
    [set("autoswitch.model"), "Fable, opus", "fabel"],
    [set("projects.model"), "all", "any"],
    [set("guards.topTier"), "claude-fable-5", "fible"],
    [set("overnight.run.model"), "sonnet[1m]", "sonet"],
    [["ccherd", "config", "model"], "gpt-5.5", "hiaku"],
    [set("pools.join"), "ann+2", "cat"],
    [set("statusline.hide"), "others git", "weak"],
  ]) {
    expect(await box.succeed([...command, good])).toContain(good);
    expect(await box.run([...command, bad])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`"${bad}" does not name`),
    });
    expect(await box.succeed(["overkit", "config", "--json"])).not.toContain(`"${bad}"`);
  }
});
