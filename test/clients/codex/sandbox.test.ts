import { expect, test } from "bun:test";
import { barCommands } from "../../../lib/clients/codex/sandbox.ts";
import { Sandbox } from "../../support/sandbox.ts";

test.each(["bash", "zsh"])("in %s, a rule about a builtin bars only the uses that it names", async (shell) => {
  await using box = new Sandbox({ kit: false });
  const env = barCommands(["cd /etc*", "echo secret"], box.project);
  const { stdout, stderr } = await box.run([shell, "-c", "cd /usr; cd /etc; echo secret; echo $PWD"], { env });
  expect(stdout).toBe("/usr\n");
  expect(stderr.match(/Permission denied/g)).toHaveLength(2);
});
