// Real ssh and sshd between sandboxes. Both take the home folder from the password database and not from HOME, so
// every file that either would look for there is named in a config of the sandbox's own.
// Without root, sshd can give out a terminal only where /dev/pts is mounted with the tty group, as is usual.
import { randomInt } from "node:crypto";
import { userInfo } from "node:os";
import { join } from "node:path";
import { errorCode } from "../../lib/core/errors.ts";
import { listFolder, readText } from "../../lib/core/files.ts";
import { shellQuote } from "../../lib/core/text.ts";
import type { RunningProcess } from "./process.ts";
import { Sandbox, type SandboxOptions } from "./sandbox.ts";

const SSH = Bun.which("ssh", { PATH: "/usr/bin:/bin" }) ?? "ssh";
const SSHD = Bun.which("sshd", { PATH: `/usr/sbin:${process.env.PATH}` }) ?? "sshd";

/** An sshd on a loopback port that runs commands in `box`, as that machine's login shell would. */
export class SshServer {
  port = 0;
  private daemon?: RunningProcess;

  constructor(readonly box: Sandbox) {}

  /** The command lines that sshd has been asked to run. */
  commands(): string[] {
    return (readText(this.box.path("../sshd/commands")) ?? "").split("\0").slice(0, -1);
  }

  /** overkit is not on this shell's PATH. */
  useShell(shell: "sh" | "bash" | "zsh" | "fish", PATH = `${this.box.tools.folder}:/usr/bin:/bin`): void {
    const { env } = this.box.launch({ env: { PATH } });
    const variables = Object.entries(env).map(([name, value]) => shellQuote(`${name}=${value}`));
    this.runInstead(
      `exec env -i SSH_CONNECTION="$SSH_CONNECTION" ${variables.join(" ")} ${shell} -c "$SSH_ORIGINAL_COMMAND"`,
    );
  }

  /** Answers every command with this sh script, until `useShell`. */
  runInstead(script: string): void {
    const record = `printf '%s\\0' "$SSH_ORIGINAL_COMMAND" >>${this.box.path("../sshd/commands")}`;
    this.box.write("../sshd/session", `${record}\ncd ${this.box.home} || exit\n${script}\n`);
  }

  async start(): Promise<void> {
    const { box } = this;
    this.useShell("sh");
    await makeKey(box, "../sshd/key");
    this.port ||= freePort();
    const config = [
      `ListenAddress 127.0.0.1:${this.port}`,
      `HostKey ${box.path("../sshd/key")}`,
      `AuthorizedKeysFile ${box.path("../sshd/authorized_keys")}`,
      // The account's real shell reads this line. With these two set, it finds none of its own start-up files.
      `SetEnv HOME=${box.path("../sshd")} SHLVL=9`,
      `ForceCommand /bin/sh ${box.path("../sshd/session")}`,
      "PidFile none",
      ...["StrictModes", "UsePAM", "PermitUserRC", "PrintMotd", "PrintLastLog"].map((name) => `${name} no`),
      ...["PasswordAuthentication", "KbdInteractiveAuthentication"].map((name) => `${name} no`),
      "DisableForwarding yes",
    ];
    const daemon = box.start([SSHD, "-D", "-e", "-f", box.write("../sshd/config", `${config.join("\n")}\n`)]);
    this.daemon = daemon;
    await daemon.waitUntil(() => daemon.stderr.includes("Server listening"), "sshd to listen");
  }

  /** Refuses new connections. Those that are open stay so until `SshClient.disconnect`. */
  async stop(): Promise<void> {
    await this.daemon?.[Symbol.asyncDispose]();
  }
}

/** Puts an `ssh` on the sandbox's PATH that knows only the servers introduced to it. */
export class SshClient implements AsyncDisposable {
  private readonly hosts = new Map<string, string>();
  private readonly knownKeys = new Map<string, string>();

  constructor(readonly box: Sandbox) {
    this.writeConfig();
    box.tools.standIn("ssh", `exec ${SSH} -F ${box.path("../ssh/config")} "$@"`);
    box.own(this);
  }

  /** Makes `ssh <name>` reach the server. By default each side has the other's key. */
  async introduce(name: string, server: SshServer, { knowsHost = true, hasKey = true } = {}): Promise<void> {
    const ownKey = await makeKey(this.box, "../ssh/key");
    server.box.write("../sshd/authorized_keys", hasKey ? ownKey : "");
    this.hosts.set(name, `Host ${name}\n  HostName 127.0.0.1\n  Port ${server.port}\n  HostKeyAlias ${name}\n`);
    this.knownKeys.set(name, knowsHost ? `${name} ${server.box.read("../sshd/key.pub")}` : "");
    this.writeConfig();
  }

  /** Closes the connections that overkit shares, which would otherwise outlive the test. */
  async disconnect(): Promise<void> {
    const folder = this.box.path(".local/share/overkit/ssh");
    const closings = listFolder(folder).map((socket) => {
      const command = [SSH, "-F", "/dev/null", "-S", join(folder, socket), "-O", "exit", "127.0.0.1"];
      return Bun.spawn(command, { ...this.box.launch({ cwd: "/" }), stdio: ["ignore", "ignore", "ignore"] }).exited;
    });
    await Promise.all(closings);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.disconnect();
  }

  private writeConfig(): void {
    const { box } = this;
    const everyHost = [
      "Host *",
      `User ${userInfo().username}`,
      `IdentityFile ${box.path("../ssh/key")}`,
      "IdentitiesOnly yes",
      "IdentityAgent none",
      `UserKnownHostsFile ${box.write("../ssh/known_hosts", [...this.knownKeys.values()].join(""))}`,
      "GlobalKnownHostsFile /dev/null",
      "ControlPath none",
      // The default exchange takes a tenth of a second on each side.
      "KexAlgorithms curve25519-sha256",
    ];
    // Any other name fails here, and is never looked up or dialled.
    const strangers = `Host * ${[...this.hosts.keys()].map((name) => `!${name}`).join(" ")}\n  ProxyCommand false\n`;
    box.write("../ssh/config", `${[...this.hosts.values()].join("")}${strangers}${everyHost.join("\n  ")}\n`);
  }
}

/**
 * Another machine with overkit installed, which shares the client's service, answers to `name` and ends with the
 * client's sandbox. It is not yet in the fleet: run `fleet add <name>`.
 */
export async function otherMachine(client: SshClient, name: string, options: SandboxOptions = {}): Promise<SshServer> {
  const server = new SshServer(client.box.own(new Sandbox({ ...options, service: client.box.service })));
  await Promise.all([server.start(), server.box.succeed(["overkit", "install"])]);
  await client.introduce(name, server);
  return server;
}

const keys = new Map<string, Promise<string>>();

/** The public half of the key at this path, which is made once. */
function makeKey(box: Sandbox, path: string): Promise<string> {
  const make = async (): Promise<string> => {
    box.write(`${path}.pub`, "");
    await box.succeed(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "test", "-f", box.path(path)]);
    return box.read(`${path}.pub`);
  };
  const key = keys.get(box.path(path)) ?? make();
  keys.set(box.path(path), key);
  return key;
}

// sshd cannot be told to pick a port. One that the system hands out by itself could go to another test before sshd has
// bound it, so this one lies below that range.
function freePort(): number {
  for (;;) {
    const port = randomInt(10_000, 32_000);
    try {
      Bun.listen({ hostname: "127.0.0.1", port, socket: { data() {} } }).stop(true);
      return port;
    } catch (error) {
      if (errorCode(error) !== "EADDRINUSE") throw error;
    }
  }
}
