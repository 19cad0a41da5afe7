import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Environment } from "../../lib/core/context.ts";
import { AnthropicService } from "./anthropic/service.ts";
import { compiledKit } from "./build.ts";
import { itemAccount, Keychain, SANDBOX_USER } from "./keychain.ts";
import { simulateMac } from "./mac.ts";
import { type Launch, type Result, RunningProcess } from "./process.ts";
import { type Size, Terminal } from "./terminal.ts";
import { Tools } from "./tools.ts";

export type SandboxOptions = {
  /** Whether the compiled executables are on the PATH, behind ~/.local/bin. Default: yes. */
  kit?: boolean;
  /** Whether logins live in the stand-in keychain. Always so on macOS; Claude Code for Linux reads only the file. */
  keychain?: boolean;
  /** Whether this is a Mac as far as Linux can be one, with a keychain that the real client uses. See mac.ts. */
  mac?: boolean;
  /** Another sandbox's service, for several machines that share accounts. */
  service?: AnthropicService;
  env?: Environment;
};

/** `env` is laid over the sandbox's, and `undefined` unsets. `cwd` is the project unless given. */
export type StartOptions = { env?: Environment; cwd?: string };
export type RunOptions = StartOptions & { stdin?: string | Uint8Array; timeoutMs?: number };

/** What a sandbox's path starts with. Codex refuses to set up under /tmp, and socket paths must stay short. */
export const SCRATCH = process.env.TEST_SCRATCH ?? "/var/tmp/ok-";

const created = new Set<Sandbox>();

/** A throwaway machine: a home, a project, a whole environment and a stand-in service. Paths count from the home. */
export class Sandbox implements AsyncDisposable {
  readonly root = realpathSync(mkdtempSync(SCRATCH));
  readonly home = join(this.root, "home");
  readonly project = join(this.home, "project");
  readonly tools = new Tools(join(this.root, "tools"), join(this.root, "state"));
  readonly keychain: Keychain;
  readonly platform: NodeJS.Platform;
  readonly usesKeychain: boolean;
  readonly service: AnthropicService;
  readonly env: Record<string, string | undefined>;
  private readonly owned = new AsyncDisposableStack();

  constructor(options: SandboxOptions = {}) {
    created.add(this);
    const temporary = join(this.root, "tmp");
    for (const folder of [this.project, temporary]) mkdirSync(folder, { recursive: true, mode: 0o700 });
    this.owned.defer(() => this.bury());
    this.platform = options.mac ? "darwin" : process.platform;
    this.usesKeychain = this.platform === "darwin" || options.keychain === true;
    this.keychain = new Keychain(join(this.root, "state/keychain"), itemAccount(options.env?.USER));
    this.service = options.service ?? this.owned.use(new AnthropicService());
    // Macs get bytecode.
    const kit = options.kit === false ? [] : [compiledKit(options.mac ? "bytecode" : undefined)];
    this.env = {
      HOME: this.home,
      USER: SANDBOX_USER,
      LOGNAME: SANDBOX_USER,
      SHELL: "/bin/bash",
      LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
      TERM: "xterm-256color",
      TZ: "UTC",
      PATH: [this.path(".local/bin"), this.tools.folder, ...kit, "/usr/bin", "/bin"].join(":"),
      TMPDIR: temporary,
      XDG_RUNTIME_DIR: temporary,
      CLAUDE_CODE_TMPDIR: temporary,
      BROWSER: this.tools.path("browser"),
      OVERKIT_SECURITY: this.usesKeychain ? this.tools.path("security") : undefined,
      DISABLE_AUTOUPDATER: "1",
      CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
      CLAUDE_CODE_MAX_RETRIES: "1",
      GIT_CONFIG_NOSYSTEM: "1",
      ...this.service.proxyEnvironment(),
      NODE_EXTRA_CA_CERTS: this.write("../state/authority.pem", this.service.authority),
      ...(this.platform !== process.platform && simulateMac(this, options.env)),
      ...options.env,
    };
  }

  path(...parts: string[]): string {
    return resolve(this.home, ...parts);
  }

  exists(path: string): boolean {
    return existsSync(this.path(path));
  }

  read(path: string): string {
    return readFileSync(this.path(path), "utf8");
  }

  readJson(path: string): ReturnType<typeof JSON.parse> {
    return JSON.parse(this.read(path));
  }

  /** Writes a file and the folders above it, and returns its absolute path. */
  write(path: string, content: string | Uint8Array, mode?: number): string {
    const target = this.path(path);
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, content);
    if (mode !== undefined) chmodSync(target, mode);
    return target;
  }

  writeJson(path: string, value: unknown, mode?: number): string {
    return this.write(path, JSON.stringify(value, null, 2), mode);
  }

  /** Sets top-level keys of a JSON file, which need not exist yet. */
  mergeJson(path: string, keys: object): string {
    return this.writeJson(path, { ...(this.exists(path) ? this.readJson(path) : {}), ...keys });
  }

  /** Runs a program to its end. Never use a synchronous spawn instead: the service answers from this process. */
  run(argv: string[], options: RunOptions = {}): Promise<Result> {
    const running = this.start(argv, options);
    if (options.stdin) running.write(options.stdin);
    running.closeInput();
    return running.result(options.timeoutMs);
  }

  /** Runs a program that has to succeed, and returns its stdout. */
  async succeed(argv: string[], options: RunOptions = {}): Promise<string> {
    const { code, stdout, stderr } = await this.run(argv, options);
    if (code !== 0) throw new Error(`${argv.join(" ")} ended with ${code}\n${stdout}${stderr}`);
    return stdout;
  }

  /** Starts a program on pipes, with its input left open. It ends with the sandbox at the latest. */
  start(argv: string[], options: StartOptions = {}): RunningProcess {
    return this.own(new RunningProcess(argv, this.launch(options)));
  }

  /** Starts a program in a terminal. It ends with the sandbox at the latest. */
  terminal(argv: string[], options: StartOptions & Size = {}): Terminal {
    return this.own(new Terminal(argv, this.launch(options), options));
  }

  launch({ env, cwd = this.project }: StartOptions = {}): Launch {
    const entries = Object.entries({ ...this.env, ...env }).filter(([, value]) => value !== undefined);
    return { env: Object.fromEntries(entries), cwd: this.path(cwd) };
  }

  /** Ends `resource` with the sandbox. */
  own<T extends AsyncDisposable | Disposable>(resource: T): T {
    return this.owned.use(resource);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.owned.disposeAsync();
  }

  // Detached work, such as a usage probe, outlives its test by a moment. A file in the folder's place keeps it from
  // making the folder again.
  private bury(): void {
    try {
      rmSync(this.root, { recursive: true, force: true });
      writeFileSync(this.root, "");
    } catch {
      // It was writing just then. `removeSandboxes` clears up after it.
    }
  }
}

/** Ends every sandbox that this process made, and removes the last traces of them. */
export async function removeSandboxes(): Promise<void> {
  for (const box of created) {
    await box[Symbol.asyncDispose]();
    rmSync(box.root, { recursive: true, force: true, maxRetries: 5 });
  }
  created.clear();
}
