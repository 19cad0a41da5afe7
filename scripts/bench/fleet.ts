// Ten machines, each a real sshd on a loopback port with a home of its own, against `ssh true` to all of them at once.
import { register } from "../../test/app/commands/cswap/setup.ts";
import { removeSandboxes, Sandbox } from "../../test/support/sandbox.ts";
import { otherMachine, SshClient } from "../../test/support/ssh.ts";
import { compare, measure } from "./measure.ts";
import type { Result } from "./suite.ts";

const HOSTS = Array.from({ length: 10 }, (_, index) => `machine${index}`);
const ROUNDS = 15;

export default async function fleet(): Promise<Result[]> {
  try {
    return await timeFleet(new Sandbox());
  } finally {
    await removeSandboxes();
  }
}

async function timeFleet(box: Sandbox): Promise<Result[]> {
  const ssh = new SshClient(box);
  for (const host of HOSTS) {
    await register((await otherMachine(ssh, host)).box, `${host}-work`, `${host}-personal`);
    await box.succeed(["fleet", "add", host]);
  }
  const env = box.launch().env as Record<string, string>;
  const list = { command: ["fleet", "--json"], env, expect: /(?:"online": true.*?){10}/s };
  const script = 'for host; do ssh "$host" true && echo ok & done; wait';
  const plain = { command: ["sh", "-c", script, "sh", ...HOSTS], env, expect: /^(?:ok\n){10}$/ };
  const cold = await measure({ fleet: { ...list, prepare: () => ssh.disconnect() }, "ssh true": plain }, ROUNDS);
  const warm = await measure({ fleet: list, "ssh true": plain }, ROUNDS);
  return [
    compare("10 machines, new connections", "ms wall", cold.fleet, cold["ssh true"], 2),
    compare("10 machines, shared connections", "ms wall", warm.fleet, warm["ssh true"], 2),
  ];
}
