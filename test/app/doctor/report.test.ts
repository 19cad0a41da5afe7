import { expect, test } from "bun:test";
import { logFailure } from "../../../lib/core/failures.ts";
import { changeMachines } from "../../../lib/services/remote/machines.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { commandOf, doctor, named } from "./helpers.ts";

test("the JSON holds no webhook, key, or machine's name or address, however it got into a message", async () => {
  await using box = new Sandbox();
  const ctx = contextIn(box);
  box.write(".codex/auth.json", "{}");
  box.write(ctx.paths.settings, '[notify]\nwebhook = "ntfy.example/canary"\n');
  const refusal = "ssh: connect to host tower (192.0.2.7, 2001:db8::7) port 22: Connection refused";
  box.tools.standIn("ssh", `echo '${refusal}' >&2; exit 255`);
  await changeMachines(ctx, () => ["ann@tower"]);
  await logFailure(ctx, "update", new Error("cannot fetch https://ann:canary@git/kit.git"));

  const { problems, text } = await doctor(box, [], { env: { CODEX_API_KEY: "canary" } });
  expect(named(problems, /^notify\.webhook/).fix).toBe("Run: overkit config unset notify.webhook");
  expect(named(problems, /^CODEX_API_KEY is set/).fix).toEndWith("unset CODEX_API_KEY");
  expect(named(problems, /cannot be reached/).problem).toContain("host [machine 1] ([address], [address]) port 22");
  expect(named(problems, /^update failed/).problem).toEndWith("cannot fetch [address]");
  expect(text).not.toMatch(/canary|tower/);

  const script = `${commandOf(named(problems, /^CODEX_API_KEY is set/))}\noverkit doctor`;
  const { stdout } = await box.run(["bash", "-c", script], { env: { CODEX_API_KEY: "canary" } });
  expect(stdout).toContain("notify.webhook");
  expect(stdout).not.toContain("CODEX_API_KEY");
});
