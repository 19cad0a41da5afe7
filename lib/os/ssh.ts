// OpenSSH, as the user has configured it, but never asking a question and never forwarding anything.
import { join } from "node:path";
import type { Context, Environment } from "../core/context.ts";
import { KitError } from "../core/errors.ts";
import { makePrivateFolder } from "../core/files.ts";
import { findProgram, type RunOptions, type RunResult, run, runAttached } from "../core/subprocess.ts";
import { oneLine, shellQuote, shortHash, truncate } from "../core/text.ts";
import { SECOND } from "../core/time.ts";

export type SshFailure = "unknown-host-key" | "changed-host-key" | "no-key" | "unknown-name" | "unreachable";

const OPTIONS = [
  "BatchMode=yes",
  "PasswordAuthentication=no",
  "KbdInteractiveAuthentication=no",
  "StrictHostKeyChecking=yes",
  "ConnectTimeout=10",
  // A shared connection that the network has dropped would otherwise hang everyone who joins it.
  "ServerAliveInterval=5",
  "ServerAliveCountMax=3",
  "ClearAllForwardings=yes",
  "ForwardAgent=no",
  "ForwardX11=no",
  "PermitLocalCommand=no",
  "RemoteCommand=none",
].flatMap((option) => ["-o", option]);

const FAILURES: [RegExp, SshFailure][] = [
  [/HOST IDENTIFICATION HAS CHANGED/, "changed-host-key"],
  [/Host key verification failed/, "unknown-host-key"],
  [/Permission denied \(|Too many authentication failures/, "no-key"],
  [/Could not resolve hostname/, "unknown-name"],
];

const SSH_ITSELF_FAILED = 255;
// A socket's path has 104 bytes on macOS, and ssh adds 17 characters while it sets one up.
const LONGEST_SOCKET_PATH = 86;

/** ssh puts the name into a ProxyCommand, which a shell reads, so only plain names will do. */
export function checkHost(host: string): string {
  if (host.length <= 255 && /^(\w[\w.+-]*@)?\w[\w.:-]*$/.test(host)) return host;
  const fix = "Give [user@]name, in letters, digits, dots and dashes. A port or other options go in ~/.ssh/config.";
  throw new KitError("ValidationError", `"${truncate(oneLine(host), 80)}" is not a host name.`, fix);
}

/** The other machine's shell reads `command`, so it must be a constant. */
export async function runOverSsh(ctx: Context, host: string, command: string, options: RunOptions): Promise<RunResult> {
  // A jump host's ssh does not inherit BatchMode. With no terminal and no askpass it cannot ask either.
  const env = { ...ctx.env, SSH_ASKPASS_REQUIRE: "never" };
  return await run(ctx, [...ssh(ctx, host, ["-T"]), command], { ...options, env, cwd: ctx.paths.home, detached: true });
}

/** The same on the user's terminal. Returns the exit code. */
export async function attachOverSsh(ctx: Context, host: string, command: string): Promise<number> {
  // LogLevel=ERROR drops the "Connection closed" line. It also hides a lost connection, so that is reported here.
  const code = await runAttached(ctx, [...ssh(ctx, host, ["-t", "-o", "LogLevel=ERROR"]), command]);
  if (code !== SSH_ITSELF_FAILED) return code;
  throw new KitError("ProcessError", `The connection to ${host} was lost.`, `Check it with: ssh -t ${host} true`);
}

/** The variables with which git reaches the host on the same terms. Git adds the host's name, and quotes the path. */
export function gitOverSsh(ctx: Context, host: string): Environment {
  const command = ssh(ctx, host, ["-T"]).slice(0, -2).map(shellQuote).join(" ");
  return { GIT_SSH_COMMAND: command, GIT_SSH_VARIANT: "ssh", SSH_ASKPASS_REQUIRE: "never" };
}

export async function closeSharedConnection(ctx: Context, host: string): Promise<void> {
  if (socketPath(ctx, host)) await run(ctx, ssh(ctx, host, ["-O", "exit"]), { timeoutMs: 5 * SECOND });
}

/** Why ssh did not get as far as running the command, if it did not. */
export function sshFailure({ code, stderr }: RunResult): SshFailure | undefined {
  if (code !== SSH_ITSELF_FAILED) return undefined;
  return FAILURES.find(([pattern]) => pattern.test(stderr))?.[1] ?? "unreachable";
}

function ssh(ctx: Context, host: string, flags: string[]): string[] {
  const program = findProgram(ctx, "ssh");
  if (!program) throw new KitError("ProcessError", "ssh is not on PATH.", "Install the OpenSSH client.");
  const socket = socketPath(ctx, host);
  const sharing = socket ? ["-S", socket, "-o", "ControlMaster=auto", "-o", "ControlPersist=120"] : [];
  return [program, ...flags, ...OPTIONS, ...sharing, "--", checkHost(host)];
}

function socketPath(ctx: Context, host: string): string | undefined {
  const folder = join(ctx.paths.data, "ssh");
  const path = join(folder, shortHash(host, 12));
  // ssh expands % and $ in this path.
  if (Buffer.byteLength(path) > LONGEST_SOCKET_PATH || /[%$]/.test(path)) return undefined;
  makePrivateFolder(folder);
  return path;
}
